"""What Hadoop does between a mapper and a reducer: keys and values, partitions and the sort."""

import functools
import heapq
import itertools
import operator
import pickle
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

from howdah.errors import RequestError

Record = tuple[bytes, bytes | None]
"""A key and its value. None is Hadoop's NullWritable."""

OLD_NAMES = {
    "mapred.output.key.comparator.class": "mapreduce.job.output.key.comparator.class",
    "mapred.text.key.comparator.options": "mapreduce.partition.keycomparator.options",
    "mapred.text.key.partitioner.options": "mapreduce.partition.keypartitioner.options",
    "map.output.key.field.separator": "mapreduce.map.output.key.field.separator",
    "mapred.textoutputformat.separator": "mapreduce.output.textoutputformat.separator",
    "mapred.reduce.tasks": "mapreduce.job.reduces",
}
FIELD = r"(\d+)(?:\.(\d+))?([nr]*)"
KEY_OPTION = re.compile(rf"-k\s*{FIELD}(?:,{FIELD})?")
NUMBER = re.compile(rb"-?(?:\d+\.?\d*|\.\d+)")
RUN_BYTES, RECORD_BYTES = 40 << 20, 160
BATCH_BYTES, MOST_RUNS = 1 << 18, 64


@dataclass(frozen=True)
class KeyField:
    """One -k option: from a field and character to a field and character, counted from 1."""

    first: int = 1
    first_character: int = 1
    last: int = 0
    last_character: int = 0
    flags: str = ""

    def of(self, key: bytes, separator: bytes) -> bytes | None:
        fields = key.split(separator)
        if self.first > len(fields):
            return None
        chosen = fields[self.first - 1 : self.last or None]
        if self.last_character and self.last <= len(fields) and chosen:
            chosen[-1] = chosen[-1][: self.last_character]
        return separator.join(chosen)[self.first_character - 1 :]


class Shuffle:
    def __init__(self, conf: Mapping[str, str]) -> None:
        self.conf = {OLD_NAMES.get(name, name): value for name, value in conf.items() if value}
        self._separator = self._bytes("mapreduce.map.output.key.field.separator")
        self._compared = self._fields(
            "mapreduce.job.output.key.comparator.class", "KeyFieldBasedComparator", "keycomparator"
        )
        self._partitioned = self._fields(
            "mapred.partitioner.class", "KeyFieldBasedPartitioner", "keypartitioner"
        )
        if "mapred.partitioner.class" in self.conf and "num.key.fields.for.partition" in self.conf:
            self._partitioned = [KeyField(last=self.number("num.key.fields.for.partition", 0))]

    def number(self, name: str, default: int) -> int:
        text = self.conf.get(name, str(default)).strip()
        if not text.isdecimal():
            raise RequestError(f"{name} must be a whole number, and is {text!r}.")
        return int(text)

    def records(self, lines: Iterable[bytes], side: str) -> Iterator[Record]:
        """A `map` or `reduce` command's output. With too few separators, it is all key."""
        if self._keys_only(f"stream.{side}.output"):
            return ((line, None) for line in lines)
        separator = self._bytes(f"stream.{side}.output.field.separator")
        count = self.number(f"stream.num.{side}.output.key.fields", 1)
        split = (line.split(separator, count) for line in lines)
        return (
            (separator.join(parts[:count]), parts[count] if len(parts) > count else b"")
            for parts in split
        )

    def for_reducer(self, records: Iterable[Record]) -> Iterator[bytes]:
        if self._keys_only("stream.reduce.input"):
            return (key + b"\n" for key, _ in records)
        return _joined(records, self._bytes("stream.reduce.input.field.separator"))

    def for_output(self, records: Iterable[Record]) -> Iterator[bytes]:
        return _joined(records, self._bytes("mapreduce.output.textoutputformat.separator"))

    def sorted(
        self, records: Iterable[Record], reducers: int, scratch: Path
    ) -> Iterator[Iterator[Record]]:
        """Each reducer's records, in order. Each must be used up before the next is asked for."""
        keyed = (
            ((self._partition(key, reducers), self._rank(key)), key, value)
            for key, value in records
        )
        ordered = _external_sort(keyed, scratch)
        partitions = itertools.groupby(ordered, key=lambda entry: entry[0][0])
        following = next(partitions, None)
        for number in range(reducers):
            if following and following[0] == number:
                yield self._grouped(following[1])
                following = next(partitions, None)
            else:
                yield iter(())

    def _grouped(self, entries: Iterable[Any]) -> Iterator[Record]:
        """Keys that compare as equal are one key to Hadoop, which passes on the first of them."""
        rank, first = None, b""
        for entry_rank, key, value in entries:
            if entry_rank != rank:
                rank, first = entry_rank, key
            yield first, value

    def _rank(self, key: bytes) -> object:
        if not self._compared:
            return key
        return tuple(_ranked(each.of(key, self._separator), each.flags) for each in self._compared)

    def _partition(self, key: bytes, reducers: int) -> int:
        if reducers == 1:
            return 0
        if self._partitioned:
            pieces = (field.of(key, self._separator) or b"" for field in self._partitioned)
            return _java_hash(b"".join(pieces), 0) % reducers
        return _java_hash(key, 0 if "mapred.partitioner.class" in self.conf else 1) % reducers

    def _bytes(self, name: str) -> bytes:
        return self.conf.get(name, "\t").encode()

    def _keys_only(self, name: str) -> bool:
        return self._known(name, "text", "keyonlytext") == "keyonlytext"

    def _known(self, name: str, *choices: str) -> str:
        value = self.conf.get(name, "").rpartition(".")[2]
        if value and value not in choices:
            raise RequestError(
                f"--pipe cannot act out {name}={self.conf[name]}.", "Run the job without --pipe."
            )
        return value

    def _fields(self, name: str, java_class: str, kind: str) -> list[KeyField]:
        if not self._known(name, java_class):
            return []
        options = self.conf.get(f"mapreduce.partition.{kind}.options", "")
        shared = "".join(re.findall("[nr]", KEY_OPTION.sub("", options)))
        fields = [
            KeyField(int(a), int(b or 1), int(d or 0), int(e or 0), c + f or shared)
            for a, b, c, d, e, f in KEY_OPTION.findall(options)
        ]
        return fields or ([KeyField(flags=shared)] if shared else [])


def _joined(records: Iterable[Record], separator: bytes) -> Iterator[bytes]:
    """An empty value still gets its separator: that is where trailing tabs come from."""
    for key, value in records:
        yield key + b"\n" if value is None else b"%s%s%s\n" % (key, separator, value)


def _ranked(field: bytes | None, flags: str) -> object:
    if "n" in flags:
        digits = NUMBER.match(field or b"")
        value = Decimal(digits[0].decode() if digits else 0)
        return value.copy_negate() if "r" in flags else value
    if "r" in flags:
        # Each byte is turned over, and the ending puts a prefix after the longer text.
        return "".join(chr(255 - byte) for byte in field or b"") + chr(256)
    return field or b""


def _java_hash(data: bytes, start: int) -> int:
    signed = memoryview(data).cast("b") if data else ()
    return functools.reduce(lambda total, byte: (31 * total + byte) & 0x7FFFFFFF, signed, start)


def _external_sort(entries: Iterator[Any], scratch: Path) -> Iterator[Any]:
    """A stable sort by each entry's first item, with sorted runs kept on disk."""
    rank: Callable[[Any], Any] = operator.itemgetter(0)
    levels: list[list[Iterator[Any]]] = [[]]
    while True:
        run, full = _take(entries, RUN_BYTES)
        run.sort(key=rank)
        if not full:
            return heapq.merge(*itertools.chain(*reversed(levels)), run, key=rank)
        levels[0].append(_spilled(iter(run), scratch))
        del run
        for depth, runs in enumerate(levels):
            if len(runs) == MOST_RUNS:
                levels += [[]] * (depth + 1 == len(levels))
                levels[depth + 1].append(_spilled(heapq.merge(*runs, key=rank), scratch))
                runs.clear()


def _take(entries: Iterator[Any], limit: int) -> tuple[list[Any], bool]:
    taken, size = [], 0
    for entry in entries:
        taken.append(entry)
        size += RECORD_BYTES + len(entry[1]) + len(entry[2] or b"")
        if size >= limit:
            return taken, True
    return taken, False


def _spilled(entries: Iterator[Any], scratch: Path) -> Iterator[Any]:
    def again(file: IO[bytes]) -> Iterator[Any]:
        with file:
            file.seek(0)
            while batch := pickle.load(file):
                yield from batch

    file = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
    while batch := _take(entries, BATCH_BYTES)[0]:
        pickle.dump(batch, file)
    pickle.dump([], file)
    return again(file)
