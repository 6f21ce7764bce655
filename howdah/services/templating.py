"""Renders `templates/`, merging in the inventory's overrides."""

import functools
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import jinja2
from markupsafe import Markup

from howdah import places
from howdah.cluster.model import Cluster
from howdah.errors import RequestError
from howdah.onhost.admin.records import Resource
from howdah.services.view import Profile, Whole


def _unit_word(text: str) -> str:
    """One word of a unit file's command or environment. See systemd.syntax(7)."""
    escaped = re.sub(r'[\\"]', r"\\\g<0>", text).replace("%", "%%").replace("\n", r"\n")
    return f'"{escaped}"'


@functools.cache
def _environment() -> jinja2.Environment:
    compiled = places.cache() / "templates"
    compiled.mkdir(parents=True, exist_ok=True)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(places.bundled("templates")),
        bytecode_cache=jinja2.FileSystemBytecodeCache(str(compiled)),
        autoescape=jinja2.select_autoescape(["xml.j2"]),
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(shell=shlex.quote, unit_word=_unit_word)
    return environment


def xml_property(key: str, value: str, final: bool = False) -> str:
    line = Markup("<property><name>{}</name><value>{}</value>{}</property>").format(
        key, value, Markup("<final>true</final>" * final)
    )
    return Markup(str(line).replace("\r", "&#13;"))  # a parser would read a bare one as a line feed


def java_property(key: str, value: str, final: bool = False) -> str:
    return f"{key}=" + value.replace("\\", "\\\\").replace("\r", "\\r").replace("\n", "\\n")


@dataclass
class Settings:
    """One file's settings, collected as its template states them."""

    file: str
    cluster: Cluster
    write: Callable[[str, str, bool], str]
    read_at_start: dict[str, str] = field(default_factory=dict)
    stated: set[str] = field(default_factory=set)

    @property
    def _own(self) -> Mapping[str, str]:
        return self.cluster.config.get(self.file, {})

    def setting(
        self, key: str, value: object, *, fixed: str = "", live: bool = False, final: bool = False
    ) -> str:
        """`fixed` says what decides a value that cannot be overridden.

        A `live` value follows the cluster's size, and no daemon is restarted for it.
        """
        if fixed and key in self._own:
            line = self.cluster.config_lines.get((self.file, key))
            raise RequestError(
                f"{self.cluster.inventory}:{line}: Howdah sets {key} itself, from {fixed}.",
                "Take it out of `config:`.",
            )
        ours = str(value).lower() if isinstance(value, bool) else str(value)
        text = self._own.get(key, ours)
        self.stated.add(key)
        if key in self._own or not live:
            self.read_at_start[key] = text
        return self.write(key, text, final)

    def overrides(self) -> list[str]:
        return [self.setting(key, "") for key in self._own if key not in self.stated]


class Files:
    """Makes one kind of host's files, and remembers the settings in them."""

    def __init__(self, whole: Whole, host: Profile) -> None:
        self.whole, self.host = whole, host
        self.settings: dict[str, dict[str, str]] = {}
        """By path. A file without named settings is one setting with no name."""

    def text(self, template: str, **more: object) -> str:
        whole = self.whole
        seen = {"whole": whole, "host": self.host, "layout": whole.layout, "ha": whole.cluster.ha}
        seen.update(ports=whole.roster.ports, local=whole.cluster.is_local, **more)
        return _environment().get_template(f"{template}.j2").render(seen)

    def file(self, template: str, mode: int = 0o644, **more: object) -> Resource:
        """A template's path mirrors the file's place under Howdah's own `etc`."""
        path = f"{self.whole.layout.etc}/{template}"
        stem, _, ending = template.rpartition("/")[2].partition(".")
        writer = xml_property if ending == "xml" else java_property
        found = Settings(stem, self.whole.cluster, writer)
        text = self.text(template, setting=found.setting, overrides=found.overrides, **more)
        self.settings[path] = found.read_at_start if found.stated else {"": text}
        return Resource("file", path, text, mode=mode)
