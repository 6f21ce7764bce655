"""`get` and `cat`: HDFS files to the controlling machine."""

import contextlib
import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from howdah.errors import HowdahError, RequestError
from howdah.hosts.session import Session
from howdah.onhost.clients.hdfs import Entry
from howdah.onhost.runs import files as remote
from howdah.onhost.runs import transfer
from howdah.progress import Progress
from howdah.runs import copying, local_files


@contextlib.contextmanager
def writable(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cure = "Free some space or choose another place, then run the same command again."
        raise HowdahError(f"Cannot write {target}: {error.strerror}.", cure) from None


def inside(folder: Path, name: str) -> Path:
    """Names come from another machine, so none is trusted to stay in the folder."""
    if name and {"", ".", ".."} & set(name.split("/")):
        raise HowdahError(f"The cluster sent the name {name!r}, which leads outside {folder}.")
    return folder / name


def concatenated(session: Session, entries: list[Entry]) -> Iterator[bytes]:
    return (item for item in session.stream(transfer.fetch, entries) if isinstance(item, bytes))


def save(session: Session, files: Mapping[Path, Entry], label: str, progress: Progress) -> None:
    """Write each HDFS file to its local path. The caller keeps those paths out of sight."""
    total = sum(entry.size for entry in files.values())
    items = session.stream(transfer.fetch, list(files.values()))
    received = transfer.split(local_files.metered(items, progress, f"Fetching {label}", total))
    for path in files:
        path.unlink(missing_ok=True)
    for (path, entry), (_, chunks) in zip(files.items(), received, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        # Exclusive, so that names differing only in case cannot silently become one file.
        with path.open("xb") as stream:
            stream.writelines(chunks)
            if stream.tell() != entry.size:
                message = f"{entry.path} changed while it was being fetched."
                raise HowdahError(message, "Run the same command again.")


def get(
    session: Session, path: str, local: str, overwrite: bool, progress: Progress
) -> Iterator[copying.Copied]:
    found = session.call(remote.find, path)
    place = Path(os.path.expanduser(local))
    for top in found:
        into = local.endswith("/") or place.name in ("", "..") or len(found) > 1
        target = inside(place, top.name) if into or (place.is_dir() and not top.is_dir) else place
        with writable(target):
            copied = _copy(session, top, target, overwrite, progress)
        yield copied


def _present(target: Path, names: list[str]) -> dict[str, int]:
    sizes = {}
    for name in names:
        path = inside(target, name)
        if path.is_dir() and not (name and path.is_symlink()):  # a link could lead elsewhere
            sizes[name] = copying.FOLDER
        elif os.path.lexists(path):
            if not (path.is_file() or path.is_symlink()):
                raise RequestError(f"{path} is not a regular file.", "`cat` prints HDFS files.")
            sizes[name] = copying.UNKNOWN if path.is_symlink() else path.stat().st_size
    return sizes


def _copy(
    session: Session, top: Entry, target: Path, overwrite: bool, progress: Progress
) -> copying.Copied:
    entries = [top, *(session.call(remote.tree, top.path) if top.is_dir else [])]
    by_name = {entry.path[len(top.path) :].lstrip("/"): entry for entry in entries}
    source = {name: copying.FOLDER if e.is_dir else e.size for name, e in by_name.items()}
    present = _present(target, list(source))

    def identical(names: list[str]) -> list[bool]:
        theirs = session.call(remote.digests, [by_name[name].path for name in names])
        return [local_files.digest(target / n) == d for n, d in zip(names, theirs, strict=True)]

    plan = copying.plan(source, present, str(target), overwrite, identical)
    needed = [name for name in plan.needed if not by_name[name].is_dir]
    if plan.needed:
        version = copying.version([(e.path, e.size, e.modified_ms) for e in entries])
        parent = target if present.get("") == copying.FOLDER else target.parent
        holding = parent / remote.holding_name(ascii(target.name), version)
        holding.mkdir(parents=True, exist_ok=True)
        for other in parent.iterdir():
            if remote.is_other_version(other.name, holding.name):
                shutil.rmtree(other)
        missing = {}
        for name in plan.needed:
            path = holding / copying.held(name)
            if by_name[name].is_dir:
                path.mkdir(parents=True, exist_ok=True)
            elif not (path.is_file() and path.stat().st_size == source[name]):
                missing[path] = by_name[name]
        save(session, missing, top.name, progress)
        if sum(len(files) for _, _, files in os.walk(holding)) != len(needed):
            message = f"{top.path} holds names that this disk cannot tell apart."
            raise HowdahError(message, "Fetch those files one by one, under other names.")
        for name in plan.moves:
            if not overwrite and os.path.lexists(target / name):
                raise RequestError(f"{target / name} appeared meanwhile.", "Run `get` again.")
            os.replace(holding / copying.held(name), target / name)
        shutil.rmtree(holding)
    unchanged = sum(not entry.is_dir for entry in entries) - len(needed)
    return copying.Copied(str(target), len(needed), sum(source[n] for n in needed), unchanged)
