"""Units as logs spell them: telling them from names, converting them, and finding the speed."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

from drivemix.errors import InputError

_TURN = 2 * math.pi
_MILE = 1609.344
_PSI = 6894.757293168

_SPELLINGS: dict[str, dict[str, float]] = {
    "speed": {
        "km/h kmh kph kmph km_h kmh-1": 1,
        "m/s mps m_s ms-1": 3.6,
        "cm/s": 0.036,
        "mph mi/h": _MILE / 1000,
        "ft/s": 1.09728,
        "kn kt kts knot knots": 1.852,
    },
    "acceleration": {
        "m/s2 m/s/s mps2 m_s2 ms-2 m/ss": 1,
        "g": 9.80665,
        "km/h/s kph/s": 1 / 3.6,
        "mph/s": _MILE / 3600,
        "ft/s2": 0.3048,
    },
    "rotation": {
        "rpm 1/min /min min-1 u/min r/min rev/min tr/min upm": 1,
        "rad/s": 60 / _TURN,
        "°/s dps grad/s": 1 / 6,
    },
    "angle": {"°": 1, "rad": 360 / _TURN},
    "time": {
        "s": 1,
        "ms msec millis millisecond milliseconds": 1e-3,
        "us μs usec micros microsecond microseconds": 1e-6,
        "ns nsec nanos nanosecond nanoseconds": 1e-9,
        "min": 60,
        "h": 3600,
        "d day days": 86400,
    },
    "length": {"m": 1, "km": 1e3, "cm": 0.01, "mm": 1e-3, "mi": _MILE, "ft": 0.3048},
    "torque": {"nm n-m": 1, "knm": 1e3, "lbft lb-ft lbfft ftlb ft-lb ft-lbs": 1.3558179483314},
    "power": {"w watt watts": 1, "kw": 1e3, "hp bhp": 745.69987158227, "ps": 735.49875},
    "energy": {"j": 1, "kj": 1e3, "wh": 3600, "kwh": 3.6e6},
    "voltage": {"v volt volts": 1, "mv": 1e-3, "kv": 1e3},
    "current": {"a amp amps ampere amperes": 1, "ma": 1e-3},
    "pressure": {
        "pa": 1,
        "hpa mbar": 100,
        "kpa": 1e3,
        "mpa": 1e6,
        "bar": 1e5,
        "psi": _PSI,
        "inhg": 3386.389,
    },
    "mass flow": {"g/s gram/s grams/s": 1, "kg/h": 1 / 3.6, "kg/s": 1e3, "lb/min": 7.5598728333},
    "volume flow": {"l/h": 1, "l/min": 60, "l/s": 3600, "ml/s": 3.6, "gal/h": 3.785411784},
    "percentage": {"% percent pct": 1},
}


class Unit(NamedTuple):
    """A value in this unit is `value * factor + offset` in its quantity's base unit."""

    quantity: str
    factor: float
    offset: float = 0.0


class Named(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def unit(self) -> str: ...


_UNITS = {
    spelling: Unit(quantity, factor)
    for quantity, units in _SPELLINGS.items()
    for spellings, factor in units.items()
    for spelling in spellings.split()
}
_UNITS |= dict.fromkeys(["°c", "c", "degc", "celsius", "°celsius", "oc"], Unit("temperature", 1))
_UNITS |= dict.fromkeys(
    ["°f", "f", "degf", "fahrenheit", "°fahrenheit"], Unit("temperature", 5 / 9, -160 / 9)
)
_UNITS |= dict.fromkeys(["k", "kelvin"], Unit("temperature", 1, -273.15))
_TOLD_BY_CASE = {
    "kN": Unit("force", 1e3),
    "N": Unit("force", 1),
    "MW": Unit("power", 1e6),
    "mW": Unit("power", 1e-3),
}

_SPELT_OUT = {
    word: short
    for short, spellings in {
        "/": "per pro",
        "s": "sec secs second seconds sek sekunde sekunden",
        "min": "minute minutes",
        "h": "hr hrs hour hours std stunde",
        "m": "meter meters metre metres",
        "km": "kilometer kilometers kilometre kilometres",
        "mi": "mile miles",
        "ft": "foot feet",
        "l": "liter liters litre litres",
        "°": "deg degree degrees",
        "rad": "radian radians",
        "rev": "revs revolutions",
        "2": "squared",
    }.items()
    for word in spellings.split()
}

_BRACKETED = re.compile(r"(.*[^\s_])[\s_]*(?:\[([^\[\]]*)[\])]|\(([^()\[\]]*)\))", re.DOTALL)
_APPENDED = re.compile(r"(.*\S)(?:, ?| / | in )(\S+)")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")

_SPEED_WORDS = re.compile(r"speed|spd|veloci|geschw|vitesse|\b(v|vx|vel|vss|kmh|kph|mph|mps)\b")
_VEHICLE_WORDS = re.compile(r"veh|fahrzeug|fzg|\b(car|ego|vss|obd)\b")
_OTHER_SPEEDS = re.compile(
    r"\b(set|limit|lim|target|max|min|avg|average|mean|wind|cruise|desired|req|request|requested"
    r"|soll|lateral|vertical|rel|relative|lead|accuracy|error|valid|diff)\b"
)
_TURNING = re.compile(r"engine|motor|fan|shaft|turbo|pump|rotor|steer|wiper|blower|\b(eng|rpm)\b")


@lru_cache(maxsize=4096)
def known_unit(unit: str) -> Unit | None:
    plain = unicodedata.normalize("NFKC", unit).replace("\u2212", "-").replace("_per_", "/")
    plain = re.sub("[A-Za-z]+", lambda word: _SPELT_OUT.get(word[0].lower(), word[0]), plain)
    plain = re.sub(r"[\s^*·.Â]", "", plain)
    return _TOLD_BY_CASE.get(plain) or _UNITS.get(plain.casefold())


def words(name: str) -> list[str]:
    """`cycMps_2` is `["cyc", "mps", "2"]`."""
    return [word.casefold() for word in _WORD.findall(name)]


def split_unit(header: str) -> tuple[str, str]:
    """`Velocity [km/h]`, `Velocity(km/h)` and `Velocity, km/h` are `Velocity` in `km/h`."""
    header = header.strip()
    if len(header) > 500:
        return header, ""
    if (found := _BRACKETED.fullmatch(header)) and len(header) - len(found[1]) < 32:
        unit = (found[2] or found[3] or "").strip()
        return found[1], unit.replace("Â°", "°")
    if (found := _APPENDED.fullmatch(header)) and known_unit(found[2]):
        return found[1], found[2]
    return header, ""


def speed_unit_in(name: str) -> str:
    """The unit that ends a name such as `cycMps` or `speed_mph`, or nothing."""
    last = "".join(words(name)[-1:])
    return {"kmh": "km/h", "kph": "km/h", "kmph": "km/h", "mph": "mph", "mps": "m/s"}.get(last, "")


def conversion(from_unit: str, to_unit: str) -> tuple[float, float]:
    """Return `(factor, offset)`: the identity unless both units are known.

    A speed's unit must be known if it looks like one, as a wrong factor there passes for driving.
    """
    source, target = known_unit(from_unit), known_unit(to_unit)
    if source is None or target is None:
        unknown, other = (to_unit, from_unit) if source else (from_unit, to_unit)
        if to_kmh(other) and "/" in unknown and unknown.casefold() != "n/a":
            raise InputError(f"{unknown} is no known unit, so it cannot be matched with {other}")
        return 1.0, 0.0
    if source.quantity != target.quantity:
        raise InputError(
            f"{from_unit} ({source.quantity}) cannot be converted to {to_unit} ({target.quantity})"
        )
    return source.factor / target.factor, (source.offset - target.offset) / target.factor


def to_kmh(unit: str) -> float | None:
    """The factor that gives km/h, if this is a unit of speed."""
    known = known_unit(unit)
    return known.factor if known and known.quantity == "speed" else None


def speed_likeness(signal: Named) -> int:
    """How much name and unit say that this is the vehicle's speed; 0 if it is not."""
    name = " ".join(words(signal.name))
    has_unit, has_name = to_kmh(signal.unit) is not None, bool(_SPEED_WORDS.search(name))
    if _OTHER_SPEEDS.search(name):
        return 0
    if not has_unit and (known_unit(signal.unit) or not has_name or _TURNING.search(name)):
        return 0
    whole_vehicle = bool(_VEHICLE_WORDS.search(name) or _SPEED_WORDS.fullmatch(name))
    return 1 + 4 * has_unit + 2 * whole_vehicle + has_name


def find_speed(channels: Sequence[Named]) -> int | None:
    """The place of the vehicle's speed among the signals, by name and unit."""
    likeness = [speed_likeness(channel) for channel in channels]
    return likeness.index(max(likeness)) if any(likeness) else None
