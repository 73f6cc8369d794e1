"""One DBC file as plain messages and signals."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from drivemix.errors import InputError
from drivemix.formats.can.dbc_repair import DIGIT_GUARD, repair
from drivemix.formats.can.frames import EXTENDED
from drivemix.formats.can.unavailable import unavailable_spans
from drivemix.text import decode_text

if TYPE_CHECKING:
    from cantools.database import can

MAX_DBC_BYTES = 64 << 20
MAX_MULTIPLEXER_DEPTH = 16
MAX_PAGES = 1 << 20
_DIAGNOSTIC_FORMATS = (0xDA, 0xDB)


@dataclass(frozen=True, slots=True)
class Signal:
    name: str
    unit: str
    start: int
    bits: int
    big_endian: bool
    signed: bool
    is_float: bool
    factor: float
    offset: float
    unavailable: tuple[tuple[int, int], ...]
    multiplexer: "Signal | None"
    pages: tuple[int, ...]
    """The multiplexer's raw values under which the signal is sent."""


@dataclass(frozen=True, slots=True)
class Message:
    name: str
    can_id: int
    j1939: bool
    signals: tuple[Signal, ...]


def load_dbc(path: Path) -> list[Message]:
    import cantools.database

    # cantools warns of repeated names and ids, which the catalogue sorts out.
    logging.getLogger("cantools").setLevel(logging.ERROR)
    text = repair(_text(path))
    try:
        _check_pages(text)
        database = cantools.database.Database(strict=False, sort_signals=None)
        database.add_dbc_string(text)
        messages = [_message(message) for message in database.messages]
    except Exception as error:  # cantools lets through whatever bad text provokes in it
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{path} is not a valid DBC file: {cause}") from error
    if not any(message.signals for message in messages):
        raise InputError(f"{path} defines no CAN signals; is it a DBC file?")
    return messages


def _text(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(MAX_DBC_BYTES + 1)
    if len(content) > MAX_DBC_BYTES:
        raise InputError(f"{path} is above {MAX_DBC_BYTES >> 20} MiB; is it a DBC file?")
    return decode_text(content)


def _check_pages(text: str) -> None:
    """cantools spells out each range of multiplexer values, so a wide one would fill the memory."""
    statements = "".join(re.findall(r"^SG_MUL_VAL_.*", text, re.MULTILINE))
    ranges = re.findall(r"(?<!\d)(\d++)\s*+-\s*(\d+)", statements)
    if sum(abs(int(last) - int(first)) for first, last in ranges) > MAX_PAGES:
        raise ValueError(f"its multiplexers have more than {MAX_PAGES} values")


def _message(message: "can.Message") -> Message:
    j1939 = message.is_extended_frame and message.protocol == "j1939"
    # Diagnostic responses travel in J1939 frames, but use the whole range of their bytes.
    reserves = j1939 and (message.frame_id >> 16) & 0xFF not in _DIAGNOSTIC_FORMATS
    by_name = {signal.name: signal for signal in message.signals}

    def convert(signal: "can.Signal", depth: int) -> Signal:
        sizes = (32, 64) if signal.is_float else range(1, 65)
        if signal.length not in sizes or signal.start < 0 or depth > MAX_MULTIPLEXER_DEPTH:
            raise ValueError(f"{message.name}.{signal.name} has an impossible layout")
        parent = by_name.get(signal.multiplexer_signal or "")
        return Signal(
            name=signal.name.removeprefix(DIGIT_GUARD),
            unit=(signal.unit or "").strip(),
            start=signal.start,
            bits=signal.length,
            big_endian=signal.byte_order == "big_endian",
            signed=signal.is_signed,
            is_float=signal.is_float,
            factor=float(signal.scale),
            offset=float(signal.offset),
            unavailable=unavailable_spans(signal, j1939=reserves),
            multiplexer=convert(parent, depth + 1) if parent and signal.multiplexer_ids else None,
            pages=tuple(sorted(signal.multiplexer_ids or ())),
        )

    def is_number(signal: "can.Signal") -> bool:
        """Text and byte strings are wider; a page with no known multiplexer cannot be told."""
        orphan = signal.multiplexer_ids and signal.multiplexer_signal not in by_name
        return 0 < signal.length <= 64 and not orphan

    return Message(
        name=message.name.removeprefix(DIGIT_GUARD),
        can_id=message.frame_id | (EXTENDED if message.is_extended_frame else 0),
        j1939=j1939,
        signals=tuple(convert(signal, 0) for signal in message.signals if is_number(signal)),
    )
