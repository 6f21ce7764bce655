"""From a user's table to the rows that a mapper gets, through the preparing of the input."""

import csv
import datetime
import functools
import io
import json
import shutil
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah.errors import HowdahError, RequestError
from howdah.runs import reading
from howdah.runs.reading import staging
from howdah.runs.spec import resolve
from jobkit import table as mapper_input
from jobkit import text
from jobkit.faults import InputError
from tests.jobs.shapes import SAVED, source, table

HEADER = ["Date", "Temperature (°C)", "Humidity", "Precipitation"]
CELLS = [["2023-03-04", "-2.5", "60", "0"], ["2023-03-25", "31", "", "1.25"]]
DAYS = [("2023-03-04", -2.5, 60, 0), ("2023-03-25", 31, None, 1.25)]
TOP = table([HEADER])
BODY = table(CELLS)
TAGS_TOP = "userId,movieId,tag,timestamp\n"

job_named = functools.cache(resolve)


class Run:
    def __init__(self, folder, progress):
        self.folder, self.progress = folder, progress

    def prepare(self, job, sources, args=(), encoding=None):
        prepared = reading.prepare(job_named(job), sources, args, encoding, self.progress)
        shutil.copy(job_named(job).files["columns.json"], self.folder)
        (self.folder / "reading.json").write_bytes(prepared.files["reading.json"])
        return prepared

    def task(self, data, **settings):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
            for name, value in settings.items():
                patch.setenv(f"mapreduce_map_input_{name}", str(value))
            return list(mapper_input.read(str(self.folder / "mapper.py")))

    def rows(self, job, *contents, args=()):
        sources = [source(each, f"{at + 1}.csv") for at, each in enumerate(contents)]
        parts = self.prepare(job, sources, args).parts()
        return self.task(b"".join(chunk for part in parts for chunk in part.chunks))

    def days(self, *contents, args=()):
        return self.rows("weather", *contents, args=args)

    def tags(self, *contents, args=()):
        return self.rows("movie-tags", *contents, args=args)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("task")


@pytest.fixture
def run(folder, progress):
    return Run(folder, progress)


LAID_OUT = {
    "no-header": BODY,
    "title": "Readings of 2023\n\n" + TOP + BODY,
    "title-naming-columns": "Temperature, humidity\n" + TOP + BODY,
    "title-padded-by-a-spreadsheet": "Readings,,,\n,,,\n" + TOP + BODY,
    "title-and-no-header": "Readings of 2023\n" + BODY,
    "another-order": table(row[::-1] for row in [HEADER, *CELLS]),
    "upper-case": TOP.upper() + BODY,
    "other-titles": "day,temp,rh,rainfall_mm\n" + BODY,
    "more-columns": table(["7", *row, "a, b\nc"] for row in [HEADER, *CELLS]),
    "semicolons": (TOP + BODY).replace(",", ";").replace(".", ","),
    "semicolons-and-no-header": BODY.replace(",", ";").replace(".", ","),
    "tabs": (TOP + BODY).replace(",", "\t"),
    "bars": (TOP + BODY).replace(",", "|"),
    "spaces": "2023-03-04  -2.5 60 0\n2023-03-25  31   NA 1.25\n",
    "padded": (TOP + BODY).replace(",", ", "),
    "all-quoted": table([HEADER, *CELLS], quoting=csv.QUOTE_ALL),
    "quoted-decimal-commas": TOP + table([c.replace(".", ",") for c in row] for row in CELLS),
    "trailing-commas": (TOP + BODY).replace("\n", ",\n"),
    "rows-of-commas": TOP + BODY.replace("\n", "\n,,,\n"),
    "joined-with-cat": TOP + table(CELLS[:1]) + "\ufeff" + TOP + table(CELLS[1:]),
    "units-in-cells": TOP + "2023-03-04,−2.5 °C,60%,0 mm\n2023-03-25,31°,n/a,1.25mm\n",
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(run, saved):
    assert run.days(SAVED[saved](TOP + BODY)) == DAYS


@pytest.mark.parametrize("shape", LAID_OUT)
def test_a_table_reads_the_same_however_it_is_laid_out(run, shape):
    assert run.days(LAID_OUT[shape]) == DAYS


def test_files_that_differ_in_all_these_ways_are_read_together(run):
    files = [*LAID_OUT.values(), *(save(TOP + BODY) for save in SAVED.values())]
    assert run.days(*files) == DAYS * len(files)


@pytest.mark.parametrize(
    "spelling",
    [
        *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m/%d/%y", "%Y/%m/%d", "%Y%m%d"),
        *("%d %B %Y", "%b %d, %Y", "%d-%b-%y", "%A, %d %B %Y", "%Y-%m-%dT23:30:00-08:00"),
        "%m/%d/%Y 12:00 AM",
    ],
)
def test_dates_are_read_in_their_usual_spellings(run, spelling):
    cells = [[datetime.date.fromisoformat(day).strftime(spelling), *rest] for day, *rest in CELLS]
    assert run.days(TOP + table(cells)) == DAYS


def test_a_date_far_down_the_file_settles_the_order_of_those_above(run, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 512)
    days = run.days(TOP + "03/04/2023,1,2,3\n" * 200 + "04/25/2023,1,2,3\n")
    assert [day[0] for day in days] == ["2023-03-04"] * 200 + ["2023-04-25"]


def test_each_file_has_its_own_order_of_dates(run):
    files = [f"03/04/2023,1,2,3\n{telling},1,2,3\n" for telling in ("25/12/2023", "12/25/2023")]
    assert [day[0] for day in run.days(*files)[::2]] == ["2023-04-03", "2023-03-04"]


@pytest.mark.parametrize(
    ("content", "cause", "args", "row"),
    [
        (
            TOP + "03/04/2023,1,2,3\n",
            "line 2: the date 03/04/2023 could have the day or the month first",
            ["dates=month-first"],
            ("2023-03-04", 1, 2, 3),
        ),
        (
            TOP + "03-04-23,1,2,3\n",
            "line 2: the date 03-04-23 could begin with the day, the month or the year",
            ["dates=year-first"],
            ("2003-04-23", 1, 2, 3),
        ),
        (
            "date,precipitation,temp_max,temp_min,wind\n2023-03-04,3,9,1,4\n",
            "line 1: temp_max and temp_min could each be the temperature",
            ["temperature=temp_min"],
            ("2023-03-04", 1, None, 3),
        ),
        (
            "date,temp,temp,rain\n2023-03-04,9,1,3\n",
            "line 1: temp and temp could each be the temperature",
            ["temperature=3"],
            ("2023-03-04", 1, None, 3),
        ),
        (
            "date,temp,humidity\n2023-03-04,1,2\n",
            "line 1: no column is named precipitation",
            ["precipitation=none"],
            ("2023-03-04", 1, 2, None),
        ),
        (
            TOP + '2023-03-04,1,2,"1,250"\n',
            "line 2: the number 1,250 could have a decimal mark or a thousands mark",
            ["decimal=comma"],
            ("2023-03-04", 1, 2, 1.25),
        ),
    ],
)
def test_what_is_ambiguous_stops_with_the_arg_that_settles_it(run, content, cause, args, row):
    with pytest.raises((RequestError, InputError)) as stopped:
        run.days(content, args=["bad-rows=skip"])
    assert f"1.csv, {cause}" in stopped.value.message
    assert f"--arg={args[0]}" in stopped.value.cure
    assert run.days(content, args=args) == [row]


def test_columns_in_another_language_can_be_named(run):
    content = "Regen;Datum;Wärme\n3;04.03.2023;1,5\n"
    with pytest.raises(RequestError, match="no column is named date"):
        run.days(content)
    args = ["date=Datum", "temperature=wärme", "precipitation=Regen"]
    assert run.days(content, args=args) == [("2023-03-04", 1.5, None, 3)]


def test_too_many_columns_with_no_header_must_be_numbered(run):
    content = "2023-03-04,9,1,2,3\n"
    with pytest.raises(RequestError, match="5 columns and no header"):
        run.days(content)
    args = ["temperature=3", "humidity=4", "precipitation=5"]
    assert run.days(content, args=args) == [("2023-03-04", 1, 2, 3)]


def test_a_bad_row_with_no_header_says_how_the_columns_were_taken(run):
    with pytest.raises(InputError, match="date=1, temperature=2, humidity=3, precipitation=4"):
        run.days("1,2,3,2023-03-04\n")


def test_fahrenheit_is_refused(run):
    with pytest.raises(RequestError, match=r"Temp \(°F\) is in a unit"):
        run.days("Date,Temp (°F),Rain\n2023-03-04,70,0\n")


def test_a_sentence_is_not_taken_for_a_column(run):
    with pytest.raises(RequestError, match="no column is named movie"):
        run.tags("user,tag,these were all put on some movie or other by its viewers\n1,a,2\n")


def test_a_column_chosen_by_one_of_its_words_is_pointed_out(run, progress):
    run.days("date,air_temp,rain\n2023-03-04,1,0\n")
    assert "1.csv: air_temp is read as the temperature." in progress.notes
    assert any("no humidity column" in note for note in progress.notes)


BAD_ROWS = {
    "2023-03-05,warm,60,0": "the temperature 'warm' is not a number",
    "2023-03-05,-9999,60,0": "the temperature -9999 is below -95",
    "2023-03-05,1e999,60,0": "the temperature '1e999' is not a number",
    "2023-02-30,1,60,0": "the date '2023-02-30' is not a date",
    ",1,60,0": "the date is missing",
    "2023-03-05,1,60": "expected 4 cells and found 3",
    "2023-03-05,1,5,60,0": "expected 4 cells and found 5",
    '2023-03-05,"1,60,0': "a quote is never closed",
    "2023-03-05,x,y,z": "the temperature 'x' is not a number",
}


@pytest.mark.parametrize("row", BAD_ROWS)
@pytest.mark.parametrize("above", ["", "Title\n\n" + TOP + BODY], ids=["first", "later"])
def test_a_bad_row_is_named_or_else_skipped_and_counted(run, capsys, above, row):
    files = (BODY, f"{above}{row}\n{BODY}")
    with pytest.raises(InputError) as stopped:
        run.days(*files)
    line = above.count("\n") + 1
    assert stopped.value.message == f"2.csv, line {line}: {BAD_ROWS[row]}.\n    {row}"
    assert "--arg=bad-rows=skip" in stopped.value.cure
    assert run.days(*files, args=["bad-rows=skip"]) == DAYS * (3 if above else 2)
    assert capsys.readouterr().err == "reporter:counter:Howdah,Skipped rows,1\n"


def test_line_numbers_hold_across_blocks_and_quoted_line_breaks(run, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 300)
    with pytest.raises(InputError, match=r"1\.csv, line 302: the movie 'x'"):
        run.tags(TAGS_TOP + '1,2,"a\nb\nc",3\n' * 100 + "1,x,a,3\n")


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf", "\n \n,,,\n", TOP, "Title\n" + TOP])
def test_a_table_with_no_rows_gives_none(run, content):
    assert run.days(content) == []


def test_a_dat_file_has_no_quoting(run):
    tags = ['"so, so', "a::b", ":)", "note:", "x;y"]
    rows = run.tags("".join(f"1::2::{tag}::3\n" for tag in tags))
    assert rows == [(1, 2, tag, 3) for tag in tags]


def test_a_tag_is_text_whatever_it_looks_like(run):
    tags = ["NA", "null", "007", "1,5", "tag", '12" single', "-"]
    assert [row[2] for row in run.tags(table([1, 2, tag, 3] for tag in tags))] == tags


@given(
    rows=st.lists(
        st.tuples(
            st.integers(0, 10**6),
            st.integers(0, 10**6),
            st.text('aé1 ,;|:"\t\n', min_size=1, max_size=30).map(lambda tag: f"x{tag}".strip()),
            st.integers(0, 2**40),
        ),
        min_size=1,
        max_size=30,
    ),
    delimiter=st.sampled_from(",;\t|"),
    header=st.booleans(),
)
def test_whatever_the_csv_module_writes_is_read_back(folder, new_progress, rows, delimiter, header):
    top = [TAGS_TOP.strip().split(",")] if header else []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_BYTES", 300)
        assert Run(folder, new_progress()).tags(table([*top, *rows], delimiter=delimiter)) == rows


@pytest.mark.parametrize(
    ("arg", "message"),
    [("dates=iso", "dates takes day-first"), ("temprature=2", "Did you mean"), ("x", "NAME=VALUE")],
)
def test_a_wrong_arg_is_refused_before_anything_is_read(run, arg, message):
    with pytest.raises(RequestError, match=message):
        run.prepare("weather", [], [arg])


class TestALargeTableInHdfs:
    @pytest.fixture(autouse=True)
    def _any_file_is_large(self, monkeypatch):
        monkeypatch.setattr(staging, "LARGE_BYTES", 1)

    def test_a_later_split_is_read_by_the_header_of_its_file(self, run):
        content = LAID_OUT["another-order"]
        prepared = run.prepare("weather", [source(content, hdfs_path="/w.csv")])
        assert (prepared.in_place, list(prepared.parts())) == (("/w.csv",), [])
        assert run.task(content.encode(), file="hdfs://nn:1/w.csv", start=0) == DAYS
        last = content.splitlines(keepends=True)[-1].encode()
        assert run.task(last, file="hdfs://nn:1/w.csv", start=60) == DAYS[1:]
        with pytest.raises(InputError, match=r"w\.csv, line 2 after byte 60: expected 4"):
            run.task(last + b"x\n", file="hdfs://nn:1/w.csv", start=60)

    @pytest.mark.parametrize("content", [LAID_OUT["more-columns"], "03/04/2023,1,2,3\n"])
    def test_it_is_copied_if_a_split_could_not_be_read_alone(self, run, content):
        assert not run.prepare("weather", [source(content, hdfs_path="/w.csv")]).in_place

    def test_a_cell_cut_by_a_split_is_never_skipped(self, run):
        run.prepare("movie-tags", [source("1,2,a,3\n", hdfs_path="/t")], ["bad-rows=skip"])
        with pytest.raises(InputError, match="--arg=copy=yes"):
            run.task(b'1,2,a,3\n1,2,"b\n', file="hdfs://nn:1/t", start=0)


def test_a_mistake_in_columns_json_names_the_file(tmp_path, progress):
    (tmp_path / "job.yml").write_text("input: table\nsteps: [{mapper: cat}]")
    for columns in ({"a": {"type": "float"}}, {"a": {"kind": "text"}}, {}, [1], {"a": 1}):
        (tmp_path / "columns.json").write_text(json.dumps(columns))
        with pytest.raises(HowdahError, match=r"columns\.json is not valid"):
            reading.prepare(resolve(str(tmp_path)), [], [], None, progress)
