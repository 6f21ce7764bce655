"""One input file, unpacked and decoded into blocks of whole UTF-8 lines."""

import bz2
import codecs
import gzip
import io
import itertools
import lzma
import re
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

from howdah.errors import HowdahError
from jobkit import text
from jobkit.faults import InputError, Place

UNPACKERS: dict[str, tuple[bytes, Callable[[Any], io.BufferedIOBase]]] = {
    ".gz": (rb"\x1f\x8b\x08", gzip.open),
    ".bz2": (rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", bz2.open),
    ".xz": (rb"\xfd7zXZ\x00", lzma.open),
}
NOT_TEXT = {
    rb"PK\x03\x04": "a zip archive or an Office document",
    rb"\xd0\xcf\x11\xe0": "an Office document",
    rb"%PDF-\d": "a PDF document",
    rb"PAR1\x15": "a Parquet file",
    rb"\x28\xb5\x2f\xfd": "a zstd archive",
    rb"(?s).{257}ustar[ \0]": "a tar archive",
}
# Left to choose among all code pages, a detector takes short Western text for Baltic or Czech.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


class Stream(Protocol):
    def read(self, size: int, /) -> bytes: ...


@dataclass(frozen=True)
class Source:
    name: str
    """As the user knows it."""
    size: int | None
    open: Callable[[], AbstractContextManager[Stream]]
    hdfs_path: str = ""
    """Set if the file is already in the cluster's HDFS."""


class _Rejoined(io.RawIOBase):
    """A stream with the bytes that were read to identify it put back."""

    def __init__(self, start: bytes, rest: Stream) -> None:
        self._start, self._rest = io.BytesIO(start), rest

    def read(self, size: int = -1, /) -> bytes:
        return self._start.read(size) or self._rest.read(size)


class Decoded:
    """One pass over a source. Its attributes fill in as the pass goes on."""

    def __init__(self, source: Source, encoding: str | None, skipping: bool = False) -> None:
        self.source = source
        self.encoding = encoding
        """None for as long as none was given and the text is ASCII."""
        self.packing = ""
        self.skipped = 0
        self._skipping = skipping

    @property
    def codec(self) -> str:
        return codecs.lookup(self.encoding or "utf-8").name.removesuffix("-sig")

    def blocks(self) -> Generator[tuple[Place, bytes], None, None]:
        lines = text.whole_lines(self._recoded(self._unpacked()), Place(self.source.name))
        for place, block in lines:
            data = block if block.isascii() else self._checked(block, place)
            while place.line == 1 and data.startswith(codecs.BOM_UTF8):
                data = data.removeprefix(codecs.BOM_UTF8)
            yield place, data

    def _unpacked(self) -> Iterator[bytes]:
        with self.source.open() as opened:
            start = _filled(opened)
            stream: Stream = _Rejoined(start, opened)
            for suffix, (magic, unpack) in UNPACKERS.items():
                if re.match(magic, start):
                    self.packing, stream = suffix, unpack(stream)
            for index, chunk in enumerate(chunks_of(stream, self.source.name)):
                if index == 0:
                    self._refuse_other_formats(chunk)
                yield chunk

    def _recoded(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """UTF-8, with the bytes that could not be decoded left in it until their line is known."""
        for chunk in chunks:
            # ASCII tells a detector nothing, and a file's first accent may be far down.
            if not self.encoding and chunk.isascii() and b"\0" not in chunk:
                yield chunk
                continue
            ahead = b"".join([chunk, *itertools.islice(chunks, 1)])
            self.encoding = self.encoding or _detected(ahead)
            rest = itertools.chain([ahead], chunks)
            if self.codec == "utf-8":
                yield from rest
                return
            try:
                for piece in codecs.iterdecode(rest, self.codec, "surrogateescape"):
                    yield piece.encode("utf-8", "surrogatepass")
            except UnicodeError as error:
                raise HowdahError(
                    f"Cannot read {self.source.name} as {self.codec.upper()}: {error}.",
                    "Check that the file is complete, or name another --encoding.",
                ) from None

    def _refuse_other_formats(self, start: bytes) -> None:
        for magic, kind in NOT_TEXT.items():
            if re.match(magic, start):
                raise InputError(
                    f"{self.source.name} is {kind}, and the job reads text.",
                    "Unpack it, or save it as text or CSV.",
                )

    def _checked(self, block: bytes, place: Place) -> bytes:
        try:
            block.decode()
        except UnicodeDecodeError:
            lines = block.split(b"\n")
            for offset, line in enumerate(lines):
                if line.decode(errors="ignore").encode() != line:
                    if not self._skipping:
                        raise self._undecodable(line, place.down(offset)) from None
                    lines[offset] = b""  # The lines below keep their numbers.
                    self.skipped += 1
            return b"\n".join(lines)
        return block

    def _undecodable(self, line: bytes, place: Place) -> InputError:
        shown = line.decode(errors="backslashreplace")
        return InputError(
            place.explain(f"this is not {self.codec.upper()}", shown),
            "Name the file's encoding, as in --encoding=windows-1252, "
            "or add --arg=bad-rows=skip to skip and count such lines.",
        )


def chunks_of(stream: Stream, name: str) -> Iterator[bytes]:
    try:
        while chunk := _filled(stream):
            yield chunk
    except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        raise HowdahError(
            f"Cannot read {name}: {error}.", "Check that the file is complete and undamaged."
        ) from None


def _filled(stream: Stream) -> bytes:
    """A full block, however little a pipe or a connection gives at a time."""
    data = stream.read(text.BLOCK_BYTES)
    while 0 < len(data) < text.BLOCK_BYTES and (more := stream.read(text.BLOCK_BYTES - len(data))):
        data += more
    return data


def _detected(data: bytes) -> str | None:
    import chardet

    return chardet.detect(
        data, include_encodings=ENCODINGS, no_match_encoding="utf-8", max_bytes=len(data)
    )["encoding"]
