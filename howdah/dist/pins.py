"""The committed locks: every file of a slim distribution, by coordinates, size and SHA-256."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Product = Literal["hadoop", "spark"]

LOCKS = Path(__file__).parent / "locks"


@dataclass(frozen=True)
class Pin:
    coordinates: str
    """Maven's `group:artifact:version[:classifier]`, or pip's `name==version`."""
    size: int
    sha256: str


@dataclass(frozen=True)
class Jar:
    group: str
    artifact: str
    version: str
    classifier: str = ""

    @classmethod
    def at(cls, coordinates: str) -> "Jar":
        return cls(*coordinates.split(":"))

    @property
    def filename(self) -> str:
        return "-".join(filter(None, (self.artifact, self.version, self.classifier))) + ".jar"

    @property
    def repository_path(self) -> str:
        return "/".join((*self.group.split("."), self.artifact, self.version, self.filename))


def lock_file(product: Product, version: str) -> Path:
    return LOCKS / f"{product}-{version}.lock"


def locked_versions(product: Product) -> list[str]:
    return sorted(path.stem.partition("-")[2] for path in LOCKS.glob(f"{product}-*.lock"))


def read(product: Product, version: str) -> list[Pin]:
    lines = lock_file(product, version).read_text(encoding="utf-8").splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return [Pin(coordinates, int(size), sha256) for coordinates, size, sha256 in rows]


def write(product: Product, version: str, pins: list[Pin]) -> None:
    rows = sorted(f"{pin.coordinates} {pin.size} {pin.sha256}\n" for pin in pins)
    header = "# Written by `invoke lock`: coordinates, bytes, SHA-256.\n"
    lock_file(product, version).write_text(header + "".join(rows), encoding="utf-8")
