"""Where Howdah puts things on a host."""

from __future__ import annotations

from dataclasses import dataclass

from howdah.onhost import site


@dataclass(frozen=True)
class Layout:
    etc: str = site.SYSTEM_ETC
    opt: str = "/opt/howdah"
    hadoop: str = "/usr/local/hadoop"
    spark: str = "/opt/spark"
    data: str = "/var/lib/howdah"
    logs: str = "/var/log/howdah"
    run: str = "/run/howdah"

    @classmethod
    def under(cls, prefix: str) -> Layout:
        """The local cluster's layout."""
        folders = ("etc", "opt", "hadoop", "spark", "data", "logs", "run")
        return cls(**{folder: f"{prefix}/{folder}" for folder in folders})

    @property
    def is_local(self) -> bool:
        return self.etc != site.SYSTEM_ETC

    @property
    def java(self) -> str:
        """A link, so that one path serves every processor and JDK."""
        return f"{self.opt}/java"


def here() -> Layout:
    etc = site.etc()
    return Layout() if str(etc) == site.SYSTEM_ETC else Layout.under(str(etc.parent))
