"""A simulated drive as CAN traffic: a candump log, and the DBC that decodes it."""

from collections.abc import Iterator

import numpy as np

from drivemix.arrays import Floats
from drivemix.simulation.drive import RATE_HZ, SENSORS

_MESSAGES = {
    0x100: ("Motion", ("Speed", "Acceleration", "Pedal", "BrakePressure")),
    0x200: ("Motor", ("Torque", "MotorSpeed", "PhaseCurrent")),
    0x300: ("Battery", ("Voltage", "Current")),
}
"""Every signal is 16 bits, little-endian, in the order given."""
_COLUMNS = {sensor.name: column for column, sensor in enumerate(SENSORS)}
_BLOCK_ROWS = 10_000


def dbc_text() -> str:
    lines = ['VERSION "simulated"', "", "NS_ :", "", "BS_:", "", "BU_: Van", ""]
    for identifier, (message, names) in _MESSAGES.items():
        lines.append(f"BO_ {identifier} {message}: {2 * len(names)} Van")
        for place, name in enumerate(names):
            _, unit, step, _, signed = SENSORS[_COLUMNS[name]]
            sign, low = ("-", -(2**15)) if signed else ("+", 0)
            lines.append(
                f" SG_ {name} : {16 * place}|16@1{sign} ({step},0)"
                f' [{low * step}|{(low + 2**16 - 1) * step}] "{unit}" Vector__XXX'
            )
        lines.append("")
    lines += [
        'BA_DEF_ BO_ "GenMsgCycleTime" INT 0 65535;',
        'BA_DEF_DEF_ "GenMsgCycleTime" 0;',
        *(f'BA_ "GenMsgCycleTime" BO_ {each} {1000 // RATE_HZ};' for each in _MESSAGES),
    ]
    return "\n".join(lines) + "\n"


def candump_blocks(start_s: int, time_s: Floats, values: Floats) -> Iterator[bytes]:
    """The log of a drive that starts at Unix time `start_s`. A sample's frames share one stamp."""
    steps = [sensor.step for sensor in SENSORS]
    for first in range(0, len(time_s), _BLOCK_ROWS):
        rows = slice(first, first + _BLOCK_ROWS)
        raw = np.rint(values[rows] / steps).astype("<i2")
        stamps = [f"({start_s + each:.1f}00000) can0 " for each in time_s[rows].tolist()]
        frames = []
        for identifier, (_, names) in _MESSAGES.items():
            data = raw[:, [_COLUMNS[name] for name in names]].tobytes()
            payloads, head = data.hex(" ", 2 * len(names)).upper().split(), f"{identifier:03X}#"
            frames.append([f"{s}{head}{p}\n" for s, p in zip(stamps, payloads, strict=True)])
        yield "".join(map("".join, zip(*frames, strict=True))).encode()
