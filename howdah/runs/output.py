"""A result's folder on the controlling machine."""

import contextlib
import json
import os
import secrets
import shutil
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from howdah import places
from howdah.errors import RequestError
from howdah.onhost.runs import paths, results
from howdah.runs.download import writable

_REMEMBERED_SECONDS = 30 * 86_400


@dataclass(frozen=True)
class LocalOutput:
    path: Path
    overwrite: bool
    inputs: Sequence[str] = ()
    """Real paths."""

    @classmethod
    def of(cls, text: str, overwrite: bool, inputs: Sequence[Path] = ()) -> "LocalOutput":
        if "://" in text:
            raise RequestError(f"--output takes a local folder or an hdfs:// path, not {text}.")
        target = os.path.realpath(os.path.expanduser(text))
        inside = [real for real in map(os.path.realpath, inputs) if paths.is_within(real, target)]
        output = cls(Path(target), overwrite, inside)
        output.check()
        return output

    def check(self) -> None:
        path = self.path
        results.check_apart(str(path), str(path), self.inputs)
        if paths.is_within(os.getcwd(), str(path)) or os.path.ismount(path):
            cure = f"Name a new folder in it, such as {path / 'result'}."
            raise RequestError(
                f"The result takes the place of --output, and {path} is in use.", cure
            )
        if path.exists() and not path.is_dir():
            raise RequestError(f"{path} is a file.", "--output names a folder. Choose another.")
        parent = next(folder for folder in path.parents if folder.exists())
        if not (parent.is_dir() and os.access(parent, os.W_OK | os.X_OK)):
            raise RequestError(f"You cannot make a folder in {parent}.", "Choose another --output.")
        names = list(self._names(path))
        success = path / results.SUCCESS
        results.check_replaceable(str(path), names, success.read_bytes, self.overwrite)

    def _names(self, folder: Path) -> Iterator[str]:
        for path in folder.iterdir() if folder.exists() else ():
            if path.is_dir() and not path.is_symlink():
                yield from self._names(path)
            else:
                yield path.relative_to(self.path).as_posix()

    @contextlib.contextmanager
    def replacing(self) -> Iterator[Path]:
        """A hidden folder to fill. It takes the output's place only if that goes well."""
        with writable(self.path):
            draft = self.path.with_name(f".{secrets.token_hex(6)}{paths.UNFINISHED}")
            new, old = draft / "new", draft / "old"
            new.mkdir(parents=True)
            try:
                yield new
                self.check()  # much can happen while a job runs
                if self.path.exists():
                    self.path.rename(old)
                new.rename(self.path)
            finally:
                if old.exists() and not self.path.exists():
                    old.rename(self.path)
                shutil.rmtree(draft)


def _note_of(run: str) -> Path:
    return places.home() / "outputs" / f"{Path(run).name}.json"


def remember(run: str, output: LocalOutput) -> None:
    """For a later `attach`. Kept here, since no host should say where this machine writes."""
    note = _note_of(run)
    note.parent.mkdir(parents=True, exist_ok=True)
    for other in note.parent.iterdir():
        with contextlib.suppress(FileNotFoundError):
            if time.time() - other.stat().st_mtime > _REMEMBERED_SECONDS:
                other.unlink()
    note.write_text(json.dumps([str(output.path), output.overwrite, list(output.inputs)]))


def recall(run: str) -> LocalOutput | None:
    try:
        path, overwrite, inputs = json.loads(_note_of(run).read_bytes())
    except FileNotFoundError:
        return None
    return LocalOutput(Path(path), overwrite, inputs)


def forget(run: str) -> None:
    _note_of(run).unlink(missing_ok=True)
