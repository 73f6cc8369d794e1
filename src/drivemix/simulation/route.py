"""Plan a trip: the speed that road and traffic allow, and the grade, sample by sample."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from drivemix.arrays import Floats

Route = Literal["mixed", "town", "rural", "motorway"]

_BRAKING_MS2 = 1.2
_HILL_S = 45.0


@dataclass(frozen=True)
class _Road:
    speeds_kmh: tuple[int, ...]
    leg_s: tuple[float, float]
    stop_chance: float
    grade: float
    """The standard deviation of rise over run."""


_ROADS = {
    "town": _Road((20, 30, 30, 45, 50, 50, 55), (12, 45), 0.5, 0.010),
    "rural": _Road((50, 65, 70, 80, 80, 90), (20, 70), 0.07, 0.020),
    "motorway": _Road((95, 105, 110, 120, 120, 130), (30, 110), 0.0, 0.010),
}


def _phases(rng: np.random.Generator, route: Route) -> list[tuple[str, float]]:
    """Kinds of road and their fractions of the trip. A mixed trip leaves town and comes back."""
    if route != "mixed":
        return [(route, 1.0)]
    town, rural, motorway = rng.dirichlet([3.0, 2.0, 1.5])
    town_first, rural_first = rng.uniform(0.25, 0.75, 2)
    return [
        ("town", town * town_first),
        ("rural", rural * rural_first),
        ("motorway", motorway),
        ("rural", rural * (1 - rural_first)),
        ("town", town * (1 - town_first)),
    ]


def _legs(rng: np.random.Generator, road: _Road) -> Iterator[tuple[float, float]]:
    """Durations in seconds and speeds in m/s, without end."""
    while True:
        speed_ms = road.speeds_kmh[rng.integers(len(road.speeds_kmh))] / 3.6
        yield rng.uniform(*road.leg_s), speed_ms
        if rng.random() < road.stop_chance:
            yield speed_ms / _BRAKING_MS2 + rng.uniform(4, 40), 0.0


def plan_route(rng: np.random.Generator, route: Route, time_s: Floats) -> tuple[Floats, Floats]:
    """Return the speed to aim for in m/s, and the grade. Trips start and end with a stop."""
    total_s = float(time_s[-1])
    starts_s, speeds_ms, grades = [0.0], [0.0], [0.0]
    clock_s, phase_end_s = min(4.0, total_s / 10), 0.0
    for kind, fraction in _phases(rng, route):
        phase_end_s += fraction * total_s
        legs = _legs(rng, _ROADS[kind])
        while clock_s < phase_end_s:
            duration_s, speed_ms = next(legs)
            starts_s.append(clock_s)
            speeds_ms.append(speed_ms)
            grades.append(_ROADS[kind].grade)
            clock_s += duration_s
    leg = np.searchsorted(starts_s, time_s, side="right") - 1
    target_ms = np.take(speeds_ms, leg)
    target_ms[target_ms / _BRAKING_MS2 + min(15.0, total_s / 5) > total_s - time_s] = 0.0
    hills_s = np.arange(0, total_s + _HILL_S, _HILL_S)
    hills = np.interp(hills_s, starts_s, grades) * rng.standard_normal(len(hills_s))
    return target_ms, np.interp(time_s, hills_s, hills)
