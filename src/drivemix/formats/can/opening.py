"""Recognise CAN logs and MF4 files by their content, importing nothing heavy for other files."""

import codecs
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from drivemix.formats.can.dialects import find_dialect
from drivemix.formats.content import first_bytes

if TYPE_CHECKING:
    from drivemix.formats.can.log import CanLog, FrameReader
    from drivemix.formats.mf4.log import Mf4Log

_HEAD_BYTES = 1 << 14


def open_can_log(path: Path, dbc_specs: Sequence[str]) -> "CanLog | Mf4Log | None":
    """Open a CAN log or an MF4 file; None for any other. `dbc_specs` are `FILE` or `BUS=FILE`."""
    head = first_bytes(path, _HEAD_BYTES)
    if head.startswith((b"MDF     ", b"UnFinMF ")):
        from drivemix.formats.mf4.log import Mf4Log

        return Mf4Log(path, dbc_specs)
    frames = _find_frames(path, head)
    if frames is None:
        return None
    from drivemix.formats.can.log import CanLog

    return CanLog(str(path), frames, dbc_specs)


def _find_frames(path: Path, head: bytes) -> "FrameReader | None":
    if head.startswith(b"LOGG") and b"\0" in head[:8]:
        from drivemix.formats.can.blf import read_blf

        return partial(read_blf, path)
    wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    dialect = find_dialect(head.decode("utf-16" if wide else "utf-8-sig", "replace"), str(path))
    if dialect is None:
        return None
    from drivemix.formats.can.text import read_text

    return partial(read_text, path, dialect)
