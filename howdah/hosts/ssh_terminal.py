"""Joins this process's stdin, stdout and stderr to a shell on a host."""

import contextlib
import os
import select
import signal
import termios
import threading
import tty
from collections.abc import Callable, Iterator

import paramiko

from howdah.hosts.ssh_pipe import ChannelPipe
from howdah.hosts.ssh_transport import LOST

_BROKEN_PIPE = 128 + signal.SIGPIPE


def attach(channel: paramiko.Channel, command: str | None) -> int:
    """The exit status, or -1 if there was none. Bytes pass unchanged unless a terminal is used."""
    interactive = all(os.isatty(descriptor) for descriptor in (0, 1, 2))
    if interactive:
        channel.get_pty(os.environ.get("TERM", "xterm"), *os.get_terminal_size(1))
    if command is None:
        channel.invoke_shell()
    else:
        channel.exec_command(os.fsencode(command))
    pipe, over = ChannelPipe(channel), threading.Event()
    typing = threading.Thread(target=_forward_input, args=(pipe, over), daemon=True)
    errors = threading.Thread(target=_copy, args=(channel.recv_stderr, 2), daemon=True)
    try:
        with _raw_terminal(channel) if interactive else contextlib.nullcontext():
            typing.start()
            errors.start()
            if not _copy(channel.recv, 1):
                return _BROKEN_PIPE
            errors.join()
            return channel.recv_exit_status()
    finally:
        over.set()
        pipe.close()


def _copy(receive: Callable[[int], bytes], descriptor: int) -> bool:
    """False if the reader went away first, as `head` does."""
    while True:
        try:
            data = memoryview(receive(1 << 20))
        except TimeoutError:
            continue
        except LOST:
            return True
        if not data:
            return True
        try:
            while data:
                select.select([], [descriptor], [])
                data = data[os.write(descriptor, data) :]
        except BrokenPipeError:
            return False


def _forward_input(pipe: ChannelPipe, over: threading.Event) -> None:
    with contextlib.suppress(OSError):
        while not over.is_set():
            if select.select([0], [], [], 0.2)[0] and not over.is_set():
                if not (data := os.read(0, 1 << 18)):
                    break
                pipe.send(data)
    pipe.end_input()


@contextlib.contextmanager
def _raw_terminal(channel: paramiko.Channel) -> Iterator[None]:
    """Every key, Ctrl-C included, goes to the host, and so does the window's size."""

    def resize() -> None:
        with contextlib.suppress(*LOST):
            channel.resize_pty(*os.get_terminal_size(1))

    settings = termios.tcgetattr(0)
    # In a thread, since the signal may arrive while this one holds the channel's lock.
    before = signal.signal(signal.SIGWINCH, lambda *_: threading.Thread(target=resize).start())
    try:
        tty.setraw(0, termios.TCSADRAIN)
        yield
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, settings)
        signal.signal(signal.SIGWINCH, before)
