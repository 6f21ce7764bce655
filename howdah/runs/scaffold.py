"""Starts a job folder, from a small example or from a bundled job."""

from pathlib import Path

from howdah import places
from howdah.errors import RequestError
from howdah.spelling import suggest


def models() -> dict[str, Path]:
    """What a new job can start from: streaming, spark, java, and each bundled job."""
    jobs = places.bundled("jobs")
    specs = [*sorted(jobs.glob("scaffolds/*/job.yml")), *sorted(jobs.glob("*/job.yml"))]
    return {spec.parent.name: spec.parent for spec in specs}


def create(folder: Path, model: str = "streaming") -> list[str]:
    """Fill a new or empty folder, and name the files written."""
    known = models()
    if model not in known:
        raise RequestError(
            f"A job cannot start from {model!r}.{suggest(model, known)}",
            f"Choose one of {', '.join(known)}.",
        )
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise RequestError(f"{folder} already exists.", "Name a new or empty folder.")
        return _copy(known[model], folder)
    except OSError as error:
        raise RequestError(f"Cannot write {folder}: {error.strerror}.") from None


def _copy(model: Path, folder: Path) -> list[str]:
    """Modes are not copied, since an installed package may be read-only."""
    written = []
    for path in sorted(model.rglob("*")):
        name = path.relative_to(model)
        if path.is_file() and "__pycache__" not in name.parts:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content := path.read_bytes())
            if content.startswith(b"#!"):
                mode = (folder / name).stat().st_mode
                (folder / name).chmod(mode | (mode & 0o444) >> 2)
            written.append(name.as_posix())
    return written
