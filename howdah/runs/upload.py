"""`put`: a local file or folder to HDFS."""

import os
import posixpath
import secrets
from collections.abc import Iterator

from howdah.hosts.session import Session
from howdah.onhost.clients.hdfs import Entry, check_path
from howdah.onhost.runs import files as remote
from howdah.onhost.runs.transfer import File, Item
from howdah.progress import Progress
from howdah.runs import copying, local_files
from howdah.runs.local_files import LocalFile


def tree_of(entries: list[Entry], root: str) -> dict[str, int]:
    return {
        e.path[len(root) :].lstrip("/"): copying.FOLDER if e.is_dir else e.size for e in entries
    }


def survey(local: str) -> list[LocalFile]:
    """What `put` will send. Needs no cluster, so that a mistake is reported at once."""
    found = local_files.walk(local)
    for file in found:
        check_path(file.name)
    return found


def put(
    session: Session, found: list[LocalFile], path: str, overwrite: bool, progress: Progress
) -> copying.Copied:
    top, by_name = found[0], {file.name: file for file in found}
    source = {
        file.name: copying.FOLDER
        if file.is_dir
        else copying.UNKNOWN
        if file.size is None
        else file.size
        for file in found
    }
    own_name = os.path.basename(os.path.abspath(top.path))
    is_stream = source[""] == copying.UNKNOWN
    facts = [
        os.path.abspath(top.path),
        *((file.name, file.size, file.modified_ns) for file in found),
    ]
    version = secrets.token_hex(8) if is_stream else copying.version(facts)
    landing = session.call(remote.prepare, path, "" if is_stream else own_name, top.is_dir, version)

    def identical(names: list[str]) -> list[bool]:
        progress.update("transfer", f"Comparing {len(names):,} files that are there already")
        theirs = session.call(remote.digests, [copying.join(landing.target, n) for n in names])
        same = [
            local_files.digest(by_name[n].path) == d for n, d in zip(names, theirs, strict=True)
        ]
        progress.finish("transfer")
        return same

    present = tree_of(landing.present, landing.target)
    plan = copying.plan(source, present, landing.target, overwrite, identical)
    needed = [name for name in plan.needed if not by_name[name].is_dir]
    arrived = tree_of(landing.arrived, landing.holding)
    to_send = [name for name in needed if arrived.get(copying.held(name)) != source[name]]
    size = sum(source[name] for name in set(needed) - set(to_send))

    def items() -> Iterator[Item]:
        nonlocal size
        for name in to_send:
            yield File(copying.held(name))
            for chunk in by_name[name].chunks():
                size += len(chunk)
                yield chunk

    if plan.needed:
        parents = {posixpath.dirname(name) for name in source if name}
        empty = [copying.held(n) for n in plan.needed if by_name[n].is_dir and n not in parents]
        total = None if is_stream else sum(source[name] for name in to_send)
        stream = local_files.metered(items(), progress, f"Sending {own_name}", total)
        session.call(remote.receive, landing.holding, empty, len(to_send), stream)
        moves = [(copying.held(name), copying.join(landing.target, name)) for name in plan.moves]
        session.call(remote.commit, landing.holding, moves, [len(needed), size], overwrite)
    unchanged = sum(not file.is_dir for file in found) - len(needed)
    return copying.Copied(landing.target, len(needed), size, unchanged)
