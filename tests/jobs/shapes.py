"""The same content, saved the many ways that people have it."""

import bz2
import codecs
import csv
import gzip
import io
import lzma

from howdah.runs.reading import Source

SAVED = {
    "utf-8": str.encode,
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "utf-16-unmarked": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip-in-two-members": lambda text: b"".join(
        gzip.compress(half.encode()) for half in (text[:9], text[9:])
    ),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode(), preset=0),
    "gzip-of-utf-16": lambda text: gzip.compress(text.encode("utf-16")),
    "no-final-newline": lambda text: text.rstrip("\n").encode(),
    "empty-rows": lambda text: ("\n" + text.replace("\n", "\n\n  \n")).encode(),
}


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def source(content, name="in.txt", hdfs_path=""):
    data = content.encode() if isinstance(content, str) else content
    return Source(name, len(data), lambda: io.BytesIO(data), hdfs_path)
