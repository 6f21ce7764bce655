"""Unpacking and decoding, and the choice between reading a file in place and copying it."""

import bz2
import contextlib
import gzip
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah.errors import HowdahError, RequestError
from howdah.runs import reading
from howdah.runs.reading import Source, staging
from howdah.runs.spec import resolve
from jobkit import text
from tests.jobs.shapes import SAVED, source

PROSE = "Zoë’s café – “naïve”\nthe\tend €5\n"
JOB = resolve("wordcount")


def staged(progress, *sources, args=(), encoding=None):
    parts = reading.prepare(JOB, sources, args, encoding, progress).parts()
    return b"".join(chunk for part in parts for chunk in part.chunks).decode()


@pytest.mark.parametrize("saved", SAVED)
def test_text_arrives_as_the_same_lines_however_it_was_saved(progress, saved):
    content = SAVED[saved](PROSE)
    lines = staged(progress, source(content), source(content)).split("\n")
    assert [line for line in lines if line.strip()] == PROSE.splitlines() * 2


@given(
    words=st.lists(
        st.sampled_from(["é", "à", "½", "señor", "über", "don’t", "°C", "12,5", "the"]), min_size=1
    ),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_even_a_short_text_is_decoded_rightly(new_progress, words, encoding):
    content = " ".join(["a", *words]) + "\n"
    assert staged(new_progress(), source(content.encode(encoding))) == content


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("above", [298, 299, 300, 2000])
def test_a_first_accent_far_down_or_between_blocks_is_decoded(
    progress, monkeypatch, encoding, above
):
    monkeypatch.setattr(text, "BLOCK_BYTES", 300)
    content = "a" * above + "’s café\n" * 99
    assert staged(progress, source(content.replace("\n", "\r\n").encode(encoding))) == content


def test_a_guess_at_windows_1252_is_pointed_out_once(progress):
    staged(progress, *[source(PROSE.encode("cp1252"))] * 3)
    assert progress.notes == ["in.txt: read as Windows-1252; --encoding names another."]


@pytest.mark.parametrize("encoding", ["windows-1251", "shift_jis", "koi8-r"])
def test_a_named_encoding_overrides_the_guess(progress, encoding):
    assert staged(progress, source("Привет\n".encode(encoding)), encoding=encoding) == "Привет\n"
    assert not progress.notes


@pytest.mark.parametrize("encoding", ["klingon", "base64"])
def test_an_unknown_encoding_is_refused(progress, encoding):
    with pytest.raises(RequestError, match=f"no encoding named {encoding}"):
        staged(progress, encoding=encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_line_that_cannot_be_decoded_is_named_or_else_skipped_and_counted(progress, encoding):
    damaged = source(b"one\ntw\x81o\nthree\n")
    with pytest.raises(HowdahError, match=f"in.txt, line 2: this is not {encoding.upper()}"):
        staged(progress, damaged, encoding=encoding)
    kept = staged(progress, damaged, encoding=encoding, args=["bad-rows=skip"])
    assert kept.split() == ["one", "three"]
    assert progress.notes == ["in.txt: Skipped rows: 1"]


@pytest.mark.parametrize("saved", ["gzip", "bzip2", "xz", "utf-16"])
def test_a_file_that_was_cut_short_fails_the_job(progress, saved):
    with pytest.raises(HowdahError, match=r"Cannot read in\.txt"):
        staged(progress, source(SAVED[saved](PROSE)[:-5]))


def test_a_zip_is_not_counted_as_text(progress):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a.txt", PROSE)
    with pytest.raises(HowdahError, match=r"in\.txt is a zip archive"):
        staged(progress, source(packed.getvalue()))


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf", b"\xff\xfe", gzip.compress(b"")])
def test_an_empty_file_has_no_words(progress, content):
    assert staged(progress, source(content)).split() == []


def test_no_input_still_gives_hadoop_a_file_to_read(progress):
    assert len(list(reading.prepare(JOB, [], [], None, progress).parts())) == 1


def test_an_endless_line_is_refused_at_the_limit(progress):
    class Endless:
        given = 0

        def read(self, size):
            self.given += size
            return b"a" * size

    stream = Endless()
    with pytest.raises(HowdahError, match="endless, line 1: the line is longer than 16 MiB"):
        staged(progress, Source("endless", None, lambda: contextlib.nullcontext(stream)))
    assert stream.given < 17 << 20


def test_a_line_of_the_limit_is_read(progress):
    assert len(staged(progress, source(b"a" * (16 << 20)))) == (16 << 20) + 1


def test_parts_end_between_lines(progress, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 300)
    monkeypatch.setattr(staging, "PART_BYTES", 500)
    prepared = reading.prepare(JOB, [source(PROSE * 50)], [], None, progress)
    parts = [b"".join(part.chunks).decode() for part in prepared.parts()]
    assert len(parts) > 2
    assert all(part.endswith("\n") for part in parts)
    assert "".join(parts) == PROSE * 50


@pytest.mark.parametrize(
    ("path", "content", "args", "stays"),
    [
        ("/data/a.txt", PROSE, [], True),
        ("/data/a.txt", SAVED["bom"](PROSE), [], True),
        ("/data/a.gz", gzip.compress(b"a"), [], True),
        ("/data/a.bz2", bz2.compress(b"a"), [], True),
        ("/data/a.txt", gzip.compress(b"a"), [], False),
        ("/data/a.gz", PROSE, [], False),
        ("/data/a.txt", SAVED["utf-16"](PROSE), [], False),
        ("/data/a.txt", SAVED["windows-1252"](PROSE), [], False),
        ("/data/_a.txt", PROSE, [], False),
        ("/data/a,b.txt", PROSE, [], False),
        ("/data/[a].txt", PROSE, [], False),
        ("/data/a.txt", PROSE, ["copy=yes"], False),
        ("/data/a.txt", PROSE, ["bad-rows=skip"], False),
    ],
)
def test_a_large_file_stays_in_hdfs_only_if_hadoop_would_read_it_rightly(
    progress, monkeypatch, path, content, args, stays
):
    monkeypatch.setattr(staging, "LARGE_BYTES", 1)
    prepared = reading.prepare(JOB, [source(content, path, path)], args, None, progress)
    assert prepared.in_place == ((path,) if stays else ())
    assert (next(prepared.parts(), None) is None) == stays


def test_a_file_given_twice_is_read_twice(progress, monkeypatch):
    monkeypatch.setattr(staging, "LARGE_BYTES", 1)
    prepared = reading.prepare(JOB, [source(PROSE, "a", "/a")] * 2, [], None, progress)
    assert prepared.in_place == ("/a",)
    assert b"".join(next(prepared.parts()).chunks).decode() == PROSE
