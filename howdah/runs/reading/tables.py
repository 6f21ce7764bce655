"""Prepares a table for the mappers, which do the parsing. Only its layout is worked out here."""

import itertools
import pickle
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence

from howdah import places
from howdah.runs.reading.source import Decoded
from jobkit import dates, header, layout, rows
from jobkit.columns import Column, Spelling
from jobkit.faults import Place, UnclearError
from jobkit.layout import Layout

Blocks = Iterator[tuple[Place, bytes]]


class Tables:
    def __init__(
        self,
        columns: Sequence[Column],
        options: Mapping[str, str],
        note: Callable[[str, str], None],
    ) -> None:
        self.columns = columns
        self.options = options
        self.note = note

    def layout_in_place(self, place: Place, opening: bytes) -> Layout | None:
        """The layout, if the file's opening suggests that any split can be read on its own."""
        form = layout.detect(opening.decode(), place.file, self.columns, self.options)
        if not form or self._undecided(opening, form):
            return None
        found = rows.split(opening.decode(), form.delimiter)
        if any("\n" in row.text or row.problem for row in found):
            return None
        self._note_choices(place.file, form)
        return form

    def packed(self, decoded: Decoded) -> Iterator[bytes]:
        blocks = rows.whole_rows(decoded.blocks())
        first = next((each for each in blocks if each[1].strip(b" \t\n,;")), None)
        if first is None:
            return
        opening = "\n" * (first[0].line - 1) + first[1].decode()
        form = layout.detect(opening, first[0].file, self.columns, self.options)
        if form is None:
            return
        self._note_choices(first[0].file, form)
        blocks = itertools.chain([first], blocks)
        if self._undecided(first[1], form):
            form, blocks = self._settled(form, blocks)
        counted = 0
        for place, block in blocks:
            skipped, counted = decoded.skipped - counted, decoded.skipped
            label = {"file": place.file, "line": place.line, "layout": form, "skipped": skipped}
            yield rows.pack(label, block)

    def _days(self, block: bytes, form: Layout, most: int | None = None) -> list[str]:
        found = itertools.islice(rows.split(block.decode(), form.delimiter), most)
        cells = layout.cells_of(("date", "time"), (row.cells for row in found), form, self.columns)
        return [cell for _, cell in cells]

    def _undecided(self, opening: bytes, form: Layout) -> bool:
        days = () if form.spelling.dates else self._days(opening, form, layout.SAMPLE_ROWS)
        return any(map(dates.needs_order, days))

    def _settled(self, form: Layout, blocks: Blocks) -> tuple[Layout, Blocks]:
        """Read on until a date shows its order, keeping what was passed on disk."""
        places.cache().mkdir(parents=True, exist_ok=True)
        passed = tempfile.SpooledTemporaryFile(8 << 20, dir=str(places.cache()))  # noqa: SIM115
        count, order, doubt = 0, "", None
        for place, block in blocks:
            pickle.dump((place, block), passed)
            count += 1
            if order := dates.order_shown(self._days(block, form)):
                break
            doubt = doubt or self._doubt(place, block, form)
        if not order and doubt:
            if not doubt[0].partition(".")[0].strip().isdecimal():
                passed.close()
                raise doubt[1]
            order = "day-first"  # Where dates are written with dots, the day leads.
            self.note(place.file, f"dates such as {doubt[0]} are read with the day first")

        def again() -> Blocks:
            with passed:
                passed.seek(0)
                yield from (pickle.load(passed) for _ in range(count))
            yield from blocks

        return form._replace(spelling=Spelling(order, *form.spelling[1:])), again()

    def _doubt(self, place: Place, block: bytes, form: Layout) -> tuple[str, UnclearError] | None:
        for row in rows.split(block.decode(), form.delimiter):
            for _, cell in layout.cells_of(("date", "time"), [row.cells], form, self.columns):
                try:
                    dates.moment(cell)
                except UnclearError as error:
                    problem = f"{error.message}, and no other date in the file settles it"
                    message = place.down(row.offset).explain(problem, row.text)
                    return cell, UnclearError(message, error.cure)
                except ValueError:
                    continue  # The mapper reports or skips it.
        return None

    def _note_choices(self, file: str, form: Layout) -> None:
        for column, at in zip(self.columns, form.positions, strict=True):
            if column.name in self.options or not form.titles:
                continue
            names = [header.plain(name) for name in (column.name, *column.names)]
            if at is None:
                self.note(file, f"no {column.name} column; --arg={column.name}=COLUMN names one")
            elif header.plain(form.titles[at]) not in names:
                self.note(file, f"{form.titles[at]} is read as the {column.name}")
        if form.skip and not form.titles:
            self.note(file, f"the data starts on line {form.skip + 1}, below a title")
