"""Reduce a DBC, as people write them, to text that cantools loads.

Only what bears on decoding is kept, so a fault in a comment or an attribute does no harm. A line
that defines a message or a signal is never dropped, and keeps its number for cantools' complaints.
"""

import re

from drivemix.formats.can.frames import EXTENDED, MAX_ID, MAX_STANDARD_ID

DIGIT_GUARD = "digit__"
"""Put before a name that starts with a digit."""

_LOOSE_SIGNALS_ID = 1 << 30
_COMMENT = re.compile(r'^[ \t]*CM_ [^"\n]*"(?:[^"\\]|\\.)*+"[ \t]*;', re.MULTILINE | re.DOTALL)
_MESSAGE = re.compile(r"BO_\s+(\d{1,10})\s+([^\s:]+)\s*:")
_SIGNAL = re.compile(r'SG_\s+([^\s:]+)\s*+(\w*)\s*:([^"]*"[^"]*")')
_VALUES = re.compile(
    r'^[ \t]*VAL_[ \t]+(\d{1,10})\s+(\S+)((?:\s*+-?\d{1,20}\s*+"[^"]*+")++)', re.MULTILINE
)
_ABOUT_SIGNAL = re.compile(
    r'(SIG_VALTYPE_|SG_MUL_VAL_|BA_\s+"SystemSignalLongSymbol"\s+SG_)\s+(\d{1,10})\s+([^\s:]+)(.*)'
)
_ABOUT_MESSAGE = re.compile(
    r'(BA_\s+"(?:VFrameFormat|SystemMessageLongSymbol)"\s+BO_)\s+(\d{1,10})\s(.*)'
)
_FRAME_FORMAT = re.compile(r'BA_DEF_(?:DEF_|\s+BO_)\s+"VFrameFormat"')
_DEFINITIONS = [
    'BA_DEF_ SG_ "SystemSignalLongSymbol" STRING ;',
    'BA_DEF_ BO_ "SystemMessageLongSymbol" STRING ;',
]


def repair(text: str) -> str:
    text = "\n".join(text.splitlines())
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    lines = [line.strip() for line in text.split("\n")]
    formats = [_ended(line) for line in lines if _FRAME_FORMAT.match(line)]
    has_formats = any("BO_" in line for line in formats)
    kept, signals = _messages_and_signals(lines)
    kept += _DEFINITIONS + (formats if has_formats else [])
    for line in lines:
        if about := _ABOUT_SIGNAL.match(line):
            keyword, can_id, name, rest = about[1], _id(about[2]), _name(about[3]), about[4]
            if keyword == "SG_MUL_VAL_":
                rest = " " + _name(rest.lstrip())
            if name in signals.get(can_id, ()):
                kept.append(_ended(f"{keyword} {can_id} {name}{rest}"))
        elif (about := _ABOUT_MESSAGE.match(line)) and (has_formats or "Symbol" in about[1]):
            kept.append(_ended(f"{about[1]} {_id(about[2])} {about[3]}"))
    for number, name, values in _VALUES.findall(text):
        if _name(name) in signals.get(_id(number), ()):
            kept.append(f"VAL_ {_id(number)} {_name(name)} {values.replace(chr(92), ' ')} ;")
    return 'VERSION "" ' + "\n".join(kept) + "\n"


def _messages_and_signals(lines: list[str]) -> tuple[list[str], dict[int, set[str]]]:
    kept = []
    signals: dict[int, set[str]] = {}
    can_id = -1
    for line in lines:
        if message := _MESSAGE.match(line):
            can_id = _id(message[1])
            # Declared lengths are often too short for the signals; each frame's own is what counts.
            line = f"BO_ {can_id} {_name(message[2])}: 1785 Vector__XXX"
        elif signal := _SIGNAL.match(line):
            name, role = _name(signal[1]), "M" if signal[2] == "m" else signal[2]
            signals.setdefault(can_id, set()).add(name)
            line = f" SG_ {name} {role} :{signal[3]} Vector__XXX"
        elif not re.match(r"(BO|SG)_\s+\S", line):
            line = ""
        kept.append(line)
    return kept, signals


def _id(number: str) -> int:
    can_id = int(number)
    if can_id == _LOOSE_SIGNALS_ID:
        return can_id | EXTENDED
    return can_id | EXTENDED if MAX_STANDARD_ID < can_id <= MAX_ID else can_id


def _name(name: str) -> str:
    return DIGIT_GUARD + name if name[:1].isdigit() else name


def _ended(statement: str) -> str:
    return statement.partition(";")[0] + ";"
