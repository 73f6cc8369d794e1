"""The sentences of a drift event."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import ceil

from drivemix.events import UNKNOWN, Cause, LeftOut

CAUSES: dict[Cause, str] = {
    "missing": "is missing",
    "out_of_range": "is far outside the fleet's range",
    "stuck": "is stuck",
    "dead": "is dead at its resting value",
    "too_slow": "changes far more slowly than in training",
    "parking": "the car is parked",
    "no_data": "no data came",
    "clock_jump": "the clock went back",
}
_NAMED_CLUSTERS = 3
_MOST_OWED_S = 10 * 3600


def fault(cause: Cause, signal: str | None) -> str:
    return f"{signal} {CAUSES[cause]}" if signal else CAUSES[cause]


def _worst_fault(left_out: Sequence[LeftOut]) -> str:
    worst = max(left_out, key=lambda each: each.seconds)
    return fault(worst.cause, worst.signal)


def poor_input(left_out: Sequence[LeftOut], driven_s: float, whose: str = "the") -> str:
    lost_s = sum(each.seconds for each in left_out)
    part = f"{lost_s / (lost_s + driven_s):.0%} of {whose} driving"
    return f"{part} was left out for poor input, mostly because {_worst_fault(left_out)}"


def mend_input(left_out: Sequence[LeftOut], owed_s: float) -> str:
    drive_on = f"drive {ceil(owed_s / 60)} more min or " * (owed_s < _MOST_OWED_S)
    return (
        f"Check the input: {_worst_fault(left_out)}. Once it is good, {drive_on}start a new test."
    )


def too_short(driven_s: float, needed_s: float) -> str:
    return f"{int(driven_s // 60)} of the {needed_s / 60:g} minutes needed are driven"


def drifted(drift: float, tolerance: float, most: str, least: str) -> str:
    surplus = "driving unlike any of the fleet's" if most == UNKNOWN else most
    shown = f"{max(drift, tolerance + 0.001):.3f}" if drift < tolerance + 0.01 else f"{drift:.2f}"
    return f"drift {shown} is above {tolerance:.2f}: too much {surplus}, too little {least}"


def unusual_mix(drift: float) -> str:
    return f"drift {drift:.2f} is more than the fleet's own drives of this length reach"


def scarce(label: str, share: float, fleet_share: float) -> str:
    return f"{label} has {share:.1%} of the test, under a quarter of the fleet's {fleet_share:.1%}"


def load(percent: int, what: str = "load") -> str:
    if not percent:
        return "the same load as the fleet for the same driving"
    more = "more" if percent > 0 else "less"
    return f"{abs(percent)}% {more} {what} than the fleet for the same driving"


def pace(percent: int) -> str:
    if not percent:
        return "speed changes as fast as in the fleet"
    faster = "faster" if percent > 0 else "more slowly"
    return f"speed changes {abs(percent)}% {faster} than in the fleet"


@lru_cache(maxsize=2048)  # whole percents seldom change from one event to the next
def intensity(signals: tuple[str, ...], load_percent: int, pace_percent: int, *each: int) -> str:
    if not each:
        return pace(pace_percent)
    ranked = sorted(zip(each, signals, strict=True), reverse=load_percent >= 0)[:3]
    parts = ", ".join(f"{name} {percent:+}%" for percent, name in ranked)
    return f"{load(load_percent)} ({parts}); {pace(pace_percent)}"


def settling(left_s: float) -> str:
    return (
        f"within tolerance now; shown as representative if that holds {ceil(left_s / 60)} more min"
    )


def extra_driving(minutes: Mapping[str, int]) -> str:
    """ "About 6 more minutes of cruising at 100 km/h and 2 of standstill", without a full stop."""
    first, *others = sorted(minutes, key=minutes.__getitem__, reverse=True)
    parts = [f"About {minutes[first]} more minute{'s' * (minutes[first] > 1)} of {first}"]
    named = others if len(others) <= _NAMED_CLUSTERS else others[: _NAMED_CLUSTERS - 1]
    parts += [f"{minutes[name]} of {name}" for name in named]
    if len(named) < len(others):
        parts.append(f"{sum(minutes[name] for name in others[len(named) :])} of other driving")
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if others else parts[0]


def change_of_style(load_excess: float | None, pace_excess: float | None) -> str:
    """What to do about whichever of the two is out of range, which is the one that is not None."""
    if load_excess is not None:
        return "with less load" if load_excess > 0 else "with more load"
    assert pace_excess is not None
    return f"with {'gentler' if pace_excess > 0 else 'brisker'} acceleration and braking"
