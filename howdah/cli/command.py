"""Typed functions as Invoke tasks that behave alike under `invoke`, `./inv` and `howdah`.

    @command(help={"job": "A bundled job or a folder."}, yes=True)
    def run_job(console: Console, job: str = "", *, input: list[str], json: bool = False) -> None:
        '''One line for the list of tasks.'''

`arguments` says how parameters map to the command line.
"""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from invoke.context import Context
from invoke.parser.argument import Argument
from invoke.tasks import Task

from howdah.cli.arguments import Grammar, grammar, parse
from howdah.cli.display import Console, OutputClosedError
from howdah.cli.usage import program_name, task_help
from howdah.errors import HowdahError, RequestError
from howdah.spelling import suggest

INTERRUPTED = 130
OUTPUT_CLOSED = 141  # What a shell reports for `cat big | head`.

Body = Callable[..., int | None]


def command(
    *,
    help: Mapping[str, str] | None = None,
    name: str | None = None,
    yes: bool = False,
    rest: str | None = None,
) -> Callable[[Body], "Command"]:
    """Make a task of a function that takes a Console first and may return an exit code.

    `help` describes parameters by name. `yes` adds `--yes`, which answers `console.confirm`.
    `rest` names the `list[str]` parameter that receives the words after `--`.
    """
    return lambda body: Command(body, name, help or {}, yes, rest)


class Command(Task[Body]):
    """A task that reads its own words.

    Invoke's parser runs a stray word as a second task, keeps `--dry` and whatever follows `--`
    for itself, and knows no optional or repeated positionals. So Invoke only finds and calls the
    task, and never sees the rest of the line.
    """

    def __init__(
        self, body: Body, name: str | None, help: Mapping[str, str], yes: bool, rest: str | None
    ) -> None:
        super().__init__(body, name=name or body.__name__.strip("_").replace("_", "-"))
        self.grammar: Grammar = grammar(self.name, body, help, yes=yes, rest=rest)
        self.words: list[str] | None = None

    def run(self, words: Sequence[str]) -> int:
        """Run with the words that follow the task's name, and return the exit code."""
        console = Console()

        def work() -> int | None:
            values = parse(self.grammar, words)
            if values is None:
                console.out(task_help(self.grammar, self.__doc__ or ""))
                return None
            console.debug = values.pop("debug")
            console.yes = values.pop("yes", False)
            code: int | None = self.body(console, **values)
            return code

        return guarded(console, work)

    def get_arguments(self, ignore_unknown_help: bool | None = None) -> list[Argument]:
        """Invoke asks every task for this just before it parses, the last moment to step in."""
        if self.words is None:
            self.words = _take_words(self)
        return [  # Only tab completion reads these.
            Argument(flag.spelling[2:], kind=bool if flag.is_switch else str)
            for flag in self.grammar.flags
        ]

    def __call__(self, context: Context, /, **ignored: Any) -> Any:
        if self.words is None:
            sys.exit(_refuse(RequestError(f"`{self.name}` must be the only task on the line.")))
        sys.exit(self.run(self.words))


def _take_words(task: Command) -> list[str] | None:
    """If the running Invoke was asked for `task`, remove its words from Invoke's sight."""
    program = getattr(sys.modules.get("invoke.main"), "program", None)
    if program is None or not program.argv:
        return None
    core, unparsed = program.args, program.core.unparsed
    if core.help.value == task.name:
        core.help.set_value(False, cast=False)
        unparsed[:] = [task.name]
        return ["--help"]
    if unparsed and unparsed[0] not in program.collection.task_names:
        sys.exit(_refuse(no_such_task(unparsed[0], program.collection.task_names)))
    if unparsed[:1] != [task.name]:
        return None
    early = [f"--{name}" for name in ("dry", "debug") if core[name].value]
    remainder = program.argv[program.argv.index("--") :] if "--" in program.argv else []
    words = [*early, *unparsed[1:], *remainder]
    del unparsed[1:]
    return words


def no_such_task(word: str, names: Iterable[str]) -> RequestError:
    program = program_name()
    if word.startswith("-"):
        return RequestError(f"The task comes before {word}.", f"Run `{program} TASK {word}`.")
    return RequestError(
        f"There is no task named {word!r}.{suggest(word, names)}",
        f"`{program} --list` shows them all.",
    )


def _refuse(error: RequestError) -> int:
    Console().error(error.message, error.cure)
    return error.exit_code


def guarded(console: Console, work: Callable[[], int | None]) -> int:
    """Do the work, and turn however it ends into a message and an exit code."""
    try:
        with console:
            return work() or 0
    except OutputClosedError:
        return OUTPUT_CLOSED
    except (Exception, KeyboardInterrupt) as error:
        if console.debug:
            import traceback

            console.note(traceback.format_exc())
        if isinstance(error, KeyboardInterrupt):
            console.note("Interrupted.")
            return INTERRUPTED
        failure = _explain(error)
        console.error(failure.message, failure.cure)
        return failure.exit_code


def _explain(error: Exception) -> HowdahError:
    if isinstance(error, HowdahError):
        return error
    cure = "Run it again with --debug for the traceback."
    if isinstance(error, OSError) and error.strerror:
        where = f": {error.filename}" if error.filename else ""
        return HowdahError(f"{error.strerror}{where}", cure)
    return HowdahError(f"Howdah did not expect this: {type(error).__name__}: {error}", cure)
