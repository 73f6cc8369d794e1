"""A table as a log: wide, with a column per signal, or long, with a row per reading."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from drivemix.arrays import Flags, Ints
from drivemix.config import Config
from drivemix.errors import InputError
from drivemix.formats.content import first_bytes
from drivemix.formats.log import Channel
from drivemix.formats.mapping import SWITCH_WORDS, text_values
from drivemix.formats.names import Catalogue
from drivemix.formats.tables.dates import clock_parts
from drivemix.formats.tables.delimited import Delimited
from drivemix.formats.tables.header import Head
from drivemix.formats.tables.numbers import decimal_mark, is_ambiguous, is_number, read_numbers
from drivemix.formats.tables.parquet import MAGIC, Parquet
from drivemix.formats.tables.stamps import Stamps
from drivemix.formats.tables.timing import find_time
from drivemix.records import Readings
from drivemix.units import speed_unit_in, split_unit, words

MAX_CHANNELS = 20_000

_NAME_COLUMNS = ["signal", "signalname", "pid", "channel", "channelname", "kanal", "variable"]
_NAME_COLUMNS += ["parameter", "field", "name", "key", "metric", "sensor", "tag", "measurement"]
_VALUE_COLUMNS = ["physicalvalue", "value", "signalvalue", "val", "wert", "messwert", "reading"]
_UNIT_COLUMNS = ["unit", "units", "einheit"]

Cells = dict[int, pl.Series]


def open_table(path: Path, config: Config) -> "Table":
    cells = Parquet(path) if first_bytes(path, 4) == MAGIC else Delimited(path, config.table)
    name, value = _column(cells.head, _NAME_COLUMNS), _column(cells.head, _VALUE_COLUMNS)
    if name is None or value is None:
        return WideTable(cells, config)
    return LongTable(cells, config, name, value)


def _column(head: Head, names: list[str]) -> int | None:
    plain = ["".join(words(name)) for name in head.names]
    return next((plain.index(name) for name in names if name in plain), None)


def _channel(name: str, unit: str) -> Channel:
    if name[:2] in ("'=", "'+", "'-", "'@"):  # kept from running as a formula
        name = name[1:]
    return Channel(name, unit or speed_unit_in(name))


class Table:
    """What the two forms share: the time, and how numbers are written."""

    def __init__(self, cells: Delimited | Parquet, config: Config) -> None:
        self._cells, self._config, self._head = cells, config, cells.head
        self._shown_mark = decimal_mark(cell for row in self._head.rows for cell in row)
        self._time = find_time(self._head, config.table, self._shown_mark or ".")
        self._time_places = [p for p in (self._time.place, self._time.date_place) if p is not None]

    @property
    def channels(self) -> Sequence[Channel]:
        raise NotImplementedError

    def read(self, chosen: Sequence[int], skipped: Counter[str]) -> Iterator[Readings]:
        raise NotImplementedError

    @property
    def layout(self) -> list[str]:
        return sorted(self._head.names)

    @cached_property
    def start_us(self) -> int | None:
        first = {p: pl.Series([row[p] for row in self._head.rows[:20]]) for p in self._time_places}
        time_us, valid = self._stamps(self._new_stamps(), first)
        return int(time_us[valid][0]) if valid.any() else None

    @cached_property
    def end_us(self) -> int | None:
        last = None
        for time_us, valid, _ in self._blocks([], [], Counter()):
            last = int(time_us[valid][-1]) if valid.any() else last
        return last

    def _mark(self, place: int) -> str:
        """A column's decimal mark: as set, or as its own cells show, or else the table's."""
        cells = self._head.column(place)
        if mark := self._config.table.decimal or decimal_mark(cells) or self._shown_mark:
            return mark
        separator = self._cells.separator
        open_cell = next(filter(is_ambiguous, cells), None)
        if open_cell is None or not separator:
            return "," if separator == ";" else "."
        mark = open_cell[-4]
        # Fixed decimals put the mark in every cell; grouping puts it only in the large ones.
        if all(mark in cell for cell in cells if is_number(cell)) and place == self._time.place:
            return mark
        if (mark == ",") == (separator == ";"):
            return mark
        raise InputError(
            f'"{open_cell}" in "{self._head.names[place]}" may be about one or about a thousand; '
            'set `table.decimal` to "." or "," in the configuration'
        )

    def _new_stamps(self) -> Stamps:
        return Stamps(self._time, self._mark(self._time.place))

    def _stamps(self, stamps: Stamps, cells: Cells) -> tuple[Ints, Flags]:
        date_place = self._time.date_place
        return stamps.read(
            cells[self._time.place], None if date_place is None else cells[date_place]
        )

    def _blocks(
        self, numbers: list[int], texts: list[int], skipped: Counter[str]
    ) -> Iterator[tuple[Ints, Flags, Cells]]:
        stamps = self._new_stamps()
        numeric = [*numbers, self._time.place] if self._time.unit_s else numbers
        marks = {place: self._mark(place) for place in numeric}
        columns = sorted({*self._time_places, *numbers, *texts})
        for cells in self._cells.blocks(columns, marks, skipped):
            time_us, valid = self._stamps(stamps, cells)
            if not valid.all():
                filled = np.any([each.is_not_null().to_numpy() for each in cells.values()], axis=0)
                if damaged := int((filled & ~valid).sum()):
                    skipped["rows without a time"] += damaged
            yield time_us, valid, cells

    def _texts(self) -> dict[int, Mapping[str, float]]:
        """The configured words of each channel that has any."""
        catalogue = Catalogue(self.channels)
        return {
            place: text_values(source)
            for own_name, source in self._config.signals.items()
            if source.values
            for name in [own_name, *source.names]
            for place in catalogue.matches(name)
        }

    @staticmethod
    def _values(
        cells: pl.Series, mark: str, texts: Mapping[str, float], skipped: Counter[str]
    ) -> pl.Series:
        values, unreadable = read_numbers(cells, mark, texts)
        if unreadable:
            skipped["unreadable cells"] += unreadable
        return values


class WideTable(Table):
    @cached_property
    def _places(self) -> list[int]:
        head, time_name = self._head, self._head.names[self._time.place]
        return [
            place
            for place, name in enumerate(head.names)
            if name not in ("", time_name) and place not in self._time_places
            if not clock_parts(head.rows[0][place])
        ]

    @cached_property
    def channels(self) -> Sequence[Channel]:
        return [_channel(self._head.names[p], self._head.units[p]) for p in self._places]

    def read(self, chosen: Sequence[int], skipped: Counter[str]) -> Iterator[Readings]:
        places, texts = [self._places[channel] for channel in chosen], self._texts()
        marks = [self._mark(place) for place in places]
        for time_us, valid, cells in self._blocks(places, [], skipped):
            rows = slice(None) if valid.all() else np.flatnonzero(valid)
            time_us = time_us[rows]
            table = np.empty((len(time_us), len(places)))
            for at, (channel, place) in enumerate(zip(chosen, places, strict=True)):
                column = cells[place] if isinstance(rows, slice) else cells[place].gather(rows)
                said = texts.get(channel, SWITCH_WORDS)
                table[:, at] = self._values(column, marks[at], said, skipped).to_numpy()
            signal = np.tile(np.arange(len(places), dtype=np.int32), len(table))
            yield _present(Readings(np.repeat(time_us, len(places)), signal, table.ravel()))


class LongTable(Table):
    def __init__(self, cells: Delimited | Parquet, config: Config, name: int, value: int) -> None:
        super().__init__(cells, config)
        self._name, self._value = name, value
        unit = _column(self._head, _UNIT_COLUMNS)
        self._labels = [name] if unit is None else [name, unit]

    def _label(self, cells: Cells) -> pl.Series:
        """Each row's name and unit, as one text."""
        name, *unit = (cells[place].cast(pl.String) for place in self._labels)
        return name + "\n" + unit[0].fill_null("") if unit else name

    @cached_property
    def _labelled(self) -> dict[str, Channel]:
        """Any row may bring a new signal, so this takes a pass over the file."""
        found: dict[str, Channel] = {}
        for _, valid, cells in self._blocks([], self._labels, Counter()):
            labels = self._label(cells).filter(pl.Series(valid)).drop_nulls()
            for label in labels.unique(maintain_order=True):
                name, _, unit = label.partition("\n")
                if name.strip():
                    stem, own_unit = split_unit(name)
                    found[label] = _channel(
                        *((name.strip(), unit.strip()) if unit else (stem, own_unit))
                    )
            if len(found) > MAX_CHANNELS:
                raise InputError(f"it names more than {MAX_CHANNELS} signals")
        # Some writers give the unit only with a signal's first reading.
        with_unit = {channel.name: channel for channel in found.values() if channel.unit}
        return {k: c if c.unit else with_unit.get(c.name, c) for k, c in found.items()}

    @cached_property
    def channels(self) -> Sequence[Channel]:
        return list(dict.fromkeys(self._labelled.values()))

    def read(self, chosen: Sequence[int], skipped: Counter[str]) -> Iterator[Readings]:
        places = {self.channels[channel]: place for place, channel in enumerate(chosen)}
        signals = {label: places[c] for label, c in self._labelled.items() if c in places}
        texts, mark = self._texts(), self._mark(self._value)
        own_words = [place for place, channel in enumerate(chosen) if channel in texts]
        for time_us, valid, cells in self._blocks([self._value], self._labels, skipped):
            label = self._label(cells)
            signal = label.replace_strict(signals, default=-1, return_dtype=pl.Int32).to_numpy()
            rows = np.flatnonzero(valid & (signal >= 0))
            signal, column, value = (
                signal[rows],
                cells[self._value].gather(rows),
                np.empty(len(rows)),
            )
            groups = [(signal == place, texts[chosen[place]]) for place in own_words]
            for members, said in [*groups, (~np.isin(signal, own_words), SWITCH_WORDS)]:
                part = column.filter(pl.Series(members))
                value[members] = self._values(part, mark, said, skipped).to_numpy()
            yield _present(Readings(time_us[rows], signal, value))


def _present(block: Readings) -> Readings:
    present = np.isfinite(block.value)
    return block if present.all() else block[present]
