import json
import os
import select
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah import places
from howdah.cli.display import Console
from howdah.cli.lines import LINES_PER_SECOND, PlainLines, Step
from howdah.cli.text import harmless
from howdah.cluster.model import Ssh
from howdah.errors import RequestError


def test_only_the_result_goes_to_stdout_and_its_bytes_are_untouched(capsysbinary):
    console = Console()
    console.update("a.txt", "uploading", 512, 2048)
    console.finish("a.txt", "done")
    console.note("\x1b]0;title\x07[red]x")
    console.out(b"\xff\x1b")
    console.out("é")
    assert capsysbinary.readouterr() == (
        b"\xff\x1b\xc3\xa9",
        b"a.txt: uploading (512 B of 2.0 KB)\na.txt: done\n\\x1b]0;title\\x07[red]x\n",
    )


@given(st.text(st.characters(max_codepoint=0xFF)))
def test_no_control_character_reaches_the_terminal(text):
    assert {each for each in harmless(text) if unicodedata.category(each) == "Cc"} <= {"\n", "\t"}


def test_a_log_gets_new_steps_at_once_and_moving_numbers_now_and_then(capsys):
    steps = {0: "map 1%", 1: "map 2%", 6: "map 3%", 7: "reduce 1%", 60: "reduce 1%"}
    lines = PlainLines(iter(steps).__next__)
    for text in steps.values():
        lines.update("job", Step(text))
    assert capsys.readouterr().err == "job: map 1%\njob: map 3%\njob: reduce 1%\n"


def test_hundreds_of_hosts_do_not_flood_a_log(capsys):
    lines = PlainLines(lambda: 0)
    for number in range(500):
        lines.update(f"node{number}", Step("connecting"))
    assert capsys.readouterr().err.count("\n") == LINES_PER_SECOND


def test_a_table_lines_up_wide_letters_and_keeps_each_row_on_one_line(capsys):
    Console().table(["NAME", "N"], [["日本語", 1], ["a\nb", None]])
    assert capsys.readouterr().out == "NAME    N\n日本語  1\na\\nb\n"


def test_json_takes_dataclasses_paths_and_sets(capsys):
    Console().json([Ssh("a", key=Path("/k")), frozenset("ba")])
    login, letters = json.loads(capsys.readouterr().out)
    assert (login["host"], login["key"], letters) == ("a", "/k", ["a", "b"])


def test_a_script_must_say_yes_in_advance():
    Console(yes=True).confirm("Delete?")
    with pytest.raises(RequestError, match="--yes"):
        Console().confirm("Delete?")


def python(script, **options):
    return subprocess.Popen(
        [sys.executable, "-c", f"from howdah.cli.display import Console\n{script}"],
        cwd=places.PACKAGE.parent,
        start_new_session=True,
        **options,
    )


def test_piped_input_is_never_taken_for_a_password():
    process = python("Console().secret('Password')", stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    assert b"Nobody answered" in process.communicate(b"data\n")[1]


ON_A_TERMINAL = """
import fcntl, termios
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
with Console() as console:
    for number in range(300):
        console.update(f"node{number}", "[bold]installing", 1, 2)
    console.note("a note")
    console.out(console.secret("Password")[::-1] + "\\n")
    console.update("node0", "starting")
    console.confirm("Go on?")
    console.out("agreed\\n")
"""


def test_a_terminal_gets_a_screenful_of_live_lines_that_make_way_for_questions():
    ours, theirs = os.openpty()
    environment = {**os.environ, "TERM": "xterm", "LINES": "24", "COLUMNS": "80"}
    process = python(ON_A_TERMINAL, stdin=theirs, stdout=theirs, stderr=theirs, env=environment)
    screen = b""
    try:
        for prompt, answer in ((b"Password: ", b"hunter2\n"), (b"[y/N]", b"y\n"), (b"agreed", b"")):
            while prompt not in screen:
                assert select.select([ours], [], [], 30)[0], screen
                screen += os.read(ours, 65536)
            os.write(ours, answer)
        assert process.wait() == 0
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
    assert b"and 280 more: 280 [bold]installing" in screen
    assert b"2retnuh" in screen
    assert b"hunter2" not in screen
    assert screen.rindex(b"\x1b[?25h") > screen.rindex(b"\x1b[?25l"), "the cursor stayed hidden"
