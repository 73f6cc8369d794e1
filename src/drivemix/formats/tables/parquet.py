"""Parquet as columns of cells, in blocks."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from drivemix.errors import InputError
from drivemix.formats.content import Content
from drivemix.formats.tables.header import Head, name_columns

MAGIC = b"PAR1"
HEAD_ROWS = 400
BLOCK_CELLS = 1 << 21


class Parquet:
    separator = ""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._scan() as table:
            schema = table.collect_schema()
            self._types = {
                name: kind
                for name, kind in schema.items()
                if not kind.is_nested() and kind not in (pl.Binary, pl.Object)
            }
            texts = [
                pl.col(name).dt.total_microseconds() if kind == pl.Duration else pl.col(name)
                for name, kind in self._types.items()
            ]
            first = table.head(HEAD_ROWS).select(texts).cast(pl.String).fill_null("").collect()
        if first.is_empty():
            raise InputError("it has no rows")
        names, units = name_columns(list(self._types), [])
        kinds = zip(self._types.values(), units, strict=True)
        units = ["us" if kind == pl.Duration else unit for kind, unit in kinds]
        self.head = Head(names, units, [[cell.strip() for cell in row] for row in first.rows()])

    @contextmanager
    def _scan(self) -> Iterator[pl.LazyFrame]:
        with Content(self._path) as content, tempfile.TemporaryDirectory() as folder:
            path = self._path.absolute()
            if content.gzipped:  # Parquet is read from its end
                path = Path(folder, "table")
                with path.open("wb") as copy:
                    shutil.copyfileobj(content, copy)
            try:
                yield pl.scan_parquet(path, glob=False, hive_partitioning=False)
            except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
                cause = str(error).partition("\n")[0]
                raise InputError(f"it is a damaged Parquet file: {cause}") from error

    def blocks(
        self,
        columns: Sequence[int],
        marks: Mapping[int, str],
        skipped: Counter[str],
        only_last: bool = False,
    ) -> Iterator[dict[int, pl.Series]]:
        names = list(self._types)
        rows = max(1, BLOCK_CELLS // len(columns))
        with self._scan() as table:
            total = table.select(pl.len()).collect().item()
            chosen = table.select(pl.selectors.by_name([names[column] for column in columns]))
            for start in range(max(0, total - HEAD_ROWS) if only_last else 0, total, rows):
                frame = chosen.slice(start, rows).collect()
                yield {column: _plain(frame[names[column]]) for column in columns}


def _plain(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Duration:
        return cells.dt.total_microseconds()
    if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Datetime):
        return cells
    return cells.cast(pl.String)
