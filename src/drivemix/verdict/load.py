"""Intensity: how hard the car is driven, which shares hardly show.

Moving segments fall into cells by mean speed and speed variation. *Load* is a signal's distance
from its standstill value, over what the fleet needs in the same cells. A driver who simply
accelerates harder lands in other cells and needs no more load there; that shows in *pace*, the
speed's variation over the fleet's in the same speed bands.
"""

import numpy as np

from drivemix.arrays import Flags, Floats, Ints
from drivemix.features import variation
from drivemix.model import Frontend, Load
from drivemix.segments import Segments
from drivemix.settings import Rule

MOVING_KMH = 3.0
_PRIOR = 0.05
"""Added to both sides of a ratio, in deviation-seconds, so that no effort at all has a log."""


class LoadMeter:
    def __init__(self, frontend: Frontend, load: Load) -> None:
        self._frontend = frontend
        self._speed = frontend.speed_index
        self._rest = np.array(load.rest)
        self._speed_edges = np.array(load.speed_edges)
        self._variation_edges = np.array(load.variation_edges)

    def measure(
        self, segments: Segments, seconds: Floats, moments: Floats
    ) -> tuple[Ints, Floats, Floats]:
        """Per segment: its cell, its moving seconds, and each signal's effort over them."""
        width, speed = len(self._rest), moments[:, self._speed]
        varies = variation(segments, self._speed, self._frontend.cutting.rate_hz)
        band = self._speed_edges.searchsorted(speed)
        edges = self._variation_edges[band]
        cell = band * (edges.shape[1] + 1) + (varies[:, None] > edges).sum(axis=1)
        moving_s = seconds * (self._frontend.kmh(speed) >= MOVING_KMH)
        effort = np.sqrt((moments[:, :width] - self._rest) ** 2 + moments[:, width:] ** 2)
        effort[:, self._speed] = varies
        return cell, moving_s, effort * moving_s[:, None]


def log_ratios(effort: Floats, need: Floats) -> Floats:
    ratios: Floats = np.log((effort + _PRIOR) / (need + _PRIOR))
    return ratios


def load_and_pace(ratios: Floats, signals: list[int], speed: int) -> tuple[Floats, Floats]:
    """From log ratios of shape (rows, signals). With no `signals`, the load is 0."""
    if not signals:
        return np.zeros(len(ratios)), ratios[:, speed]
    ranked = np.sort(ratios[:, signals], axis=1)
    median = (ranked[:, (len(signals) - 1) // 2] + ranked[:, len(signals) // 2]) / 2
    return median, ratios[:, speed]


def out_of_range(load: Floats, pace: Floats, rule: Rule) -> tuple[Flags, Flags]:
    return np.abs(np.expm1(load)) > rule.load_tolerance, np.abs(
        np.expm1(pace)
    ) > rule.pace_tolerance
