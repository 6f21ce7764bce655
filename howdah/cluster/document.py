"""A YAML file read into a pydantic model, with every mistake reported at once, by line.

Scalars reach the model as the text that was typed, or None when empty; pydantic converts them for
int and bool fields. A validator's ValueError is shown as it is, so write it as a sentence.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from howdah.cluster.tree import Mistake, Node, UnreadableError, parse
from howdah.errors import RequestError
from howdah.spelling import suggest

MAX_BYTES = 2 * 1024 * 1024
MOST_SHOWN = 50
MOST_MISTAKES = 1000  # Past this it is the wrong file, and reading on would only be slow.

Place = tuple[str | int, ...]
"""The keys and list positions that lead to a value."""
M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")

# A mistyped `password:x` is read as one word, which must not be repeated into a log.
_PASSWORD = re.compile(r"(pass(?:word|phrase)?\s?[:=]).*", re.IGNORECASE | re.DOTALL)
_PAIRS = "`key: value` pairs"
_LIST = "a list, such as [a, b]"
_WANTED = {
    "model_type": _PAIRS,
    "dict_type": _PAIRS,
    "list_type": _LIST,
    "tuple_type": _LIST,
    "string_type": "a single value",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
}


class Section(BaseModel):
    """A base for models that refuse unknown keys, and cost little until they are used."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


def read(path: Path, model: type[M]) -> M:
    """Raises RequestError, listing every mistake."""
    document = Document(path)
    result = document.validate(model, document.value)
    if result is None or document.mistakes:
        raise document.error()
    return result


class Document:
    """A file and the mistakes found in it so far, for readers that make checks of their own."""

    def __init__(self, path: Path, advice: Callable[[str], str | None] = lambda key: None) -> None:
        """`advice` may give a better sentence for an unknown key than its nearest spelling."""
        self.path = path
        self.folder = path.parent.resolve()
        self._advice = advice
        self._faulty: set[Place] = set()
        self.mistakes: list[Mistake] = []
        try:
            self._root, self.mistakes = parse(_content(path))
        except UnreadableError as error:
            self.mistakes.append(error.mistake)
            raise self.error() from None
        self.value = {} if self._root.value is None else self._root.value

    def line(self, place: Place) -> int:
        return self._find(place)[0]

    def is_quoted(self, place: Place) -> bool:
        return self._find(place)[1].quoted

    def is_faulty(self, place: Place) -> bool:
        """Whether there is a complaint about this place or anything inside it."""
        return place in self._faulty

    def complain(self, place: Place, text: str) -> None:
        line, _, found = self._find(place)
        self._faulty.update(place[: end + 1] for end in range(len(place)))
        label = ".".join(_short(part) for part in found if isinstance(part, str))
        self.mistakes.append(Mistake(line, f"{label}: {text}" if label else text))
        if len(self.mistakes) >= MOST_MISTAKES:
            raise self.error()

    def check(self, place: Place, clean: Callable[[Any], T], value: object) -> T | None:
        """The cleaned value, or None and a complaint if `clean` raises ValueError."""
        try:
            return clean(value)
        except ValueError as error:
            self.complain(place, str(error))
            return None

    def validate(self, model: type[M], value: object, at: Place = ()) -> M | None:
        try:
            return model.model_validate(value)
        except ValidationError as error:
            details = error.errors(include_url=False)
        for each in details:
            place = (*at, *each["loc"])
            advice = self._advice(str(place[-1])) if each["type"] == "extra_forbidden" else None
            self.complain(place, advice or _sentence(each, model))
        return None

    def salvage(self, model: type[M], value: object, at: Place = ()) -> M:
        """Validate, with defaults in place of the faulty keys, so that later checks can run."""
        if (result := self.validate(model, value, at)) is not None:
            return result
        pairs = value.items() if isinstance(value, dict) else ()
        keys = _keys(model)
        return model.model_validate(
            {key: each for key, each in pairs if key in keys and not self.is_faulty((*at, key))}
        )

    def error(self) -> RequestError:
        mistakes = sorted(set(self.mistakes))
        lines = [f"{self.path}:{each.line}: {each.text}" for each in mistakes[:MOST_SHOWN]]
        if len(mistakes) > MOST_SHOWN:
            lines.append(f"... and {len(mistakes) - MOST_SHOWN} more.")
        if len(mistakes) > 1:
            at_least = "at least " * (len(self.mistakes) >= MOST_MISTAKES)
            lines.insert(0, f"{self.path} has {at_least}{len(mistakes)} mistakes.")
        return RequestError("\n".join(lines))

    def _find(self, place: Place) -> tuple[int, Node, Place]:
        """Skips parts that are not in the file, such as pydantic's names for union members."""
        line, node, found = self._root.line, self._root, []
        for part in place:
            if part in node.children:
                line, node = node.children[part]
                found.append(part)
        return line, node, tuple(found)


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise RequestError(f"Cannot read {path}: {error.strerror}.", "Check the path.") from None
    if len(content) > MAX_BYTES:
        raise RequestError(
            f"{path} is larger than the limit of {MAX_BYTES >> 20} MB.", "Is it the right file?"
        )
    return content


def _sentence(error: ErrorDetails, model: type[BaseModel]) -> str:
    kind, place, given = error["type"], error["loc"], error["input"]
    if kind == "extra_forbidden":
        valid = sorted(set(_keys_at(model, place[:-1])))
        key = str(place[-1])
        if key.partition(":")[0] in valid:
            return "Put a space after the colon."
        return "Unknown key." + (suggest(key, valid) or f" The keys here are {', '.join(valid)}.")
    if kind == "missing":
        return f"The key {place[-1]} is missing."
    if kind == "value_error":
        return str(error["ctx"]["error"])
    if kind in _WANTED:
        return f"Expected {_WANTED[kind]}, but found {_described(given)}."
    return f"{error['msg'].replace('Input should', 'This should')}, but is {_described(given)}."


def _described(value: object) -> str:
    if isinstance(value, str):
        return repr(_short(value))
    if value is None:
        return "nothing"
    return _PAIRS if isinstance(value, dict) else "a list"


def _short(text: str) -> str:
    text = _PASSWORD.sub(r"\1...", text)
    return text if len(text) <= 80 else text[:77] + "..."


def _keys(model: type[BaseModel]) -> dict[str, Any]:
    return {field.alias or name: field.annotation for name, field in model.model_fields.items()}


def _keys_at(kind: Any, place: Place) -> Iterator[str]:
    """The keys that a model allows at a place inside it."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is None and isinstance(kind, type) and issubclass(kind, BaseModel):
        keys = _keys(kind)
        if place:  # A part that is no key is the name of a union's member.
            yield from _keys_at(keys.get(str(place[0]), kind), place[1:])
        else:
            yield from keys
    elif origin is Annotated:
        yield from _keys_at(arguments[0], place)
    else:
        is_container = isinstance(origin, type) and hasattr(origin, "__iter__")
        for each in arguments:
            yield from _keys_at(each, place[1:] if is_container else place)
