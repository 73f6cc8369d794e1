"""How the fleet's own driving fares against the rule, and so whether a verdict means anything."""

from itertools import pairwise

import numpy as np

from drivemix.arrays import Floats
from drivemix.settings import Rule
from drivemix.training.fleet import Fleet, back_to_back
from drivemix.verdict.load import out_of_range
from drivemix.verdict.shares import drift_of, mix_passes, shares_of

_LEAST_STRETCHES = 5
_STRETCH_MINUTES = 30
"""Longer trips are split: any model finds long trips on one route alike."""
_LENGTHS_S = 60 * np.array([10, 15, 20, 30, 45, 60, 90, 120, 180, 240, 360, 480, 720, 1200, 2400])
_DRAWS = 200


def within_tolerance(fleet: Fleet, rule: Rule) -> float | None:
    """The part of the fleet's single trips or stretches whose drift from the rest would pass."""
    for minutes in (_STRETCH_MINUTES, 10):
        totals = [each[-1] for each in _stretches(fleet, minutes) if each[-1, 0] >= 540]
        if len(totals) >= _LEAST_STRETCHES:
            own = np.array(totals)[:, fleet.layout.weights]
            rest = fleet.totals[:, fleet.layout.weights].sum(axis=0) - own
            return float(np.mean(drift_of(shares_of(own), shares_of(rest)) <= rule.tolerance))
    return None


def why_no_verdict(within: float | None) -> str | None:
    if within is None:
        return "the model was trained on too little driving to tell drives apart; it needs an hour"
    if within > 0.5:
        return f"the model cannot tell drives apart: {within:.0%} of the fleet's single trips pass"
    return None


def share_uncertainty(fleet: Fleet, rng: np.random.Generator) -> list[float] | None:
    if len(fleet.trips) < 2:
        return None
    resampled = [fleet.shares(fleet.resampled(rng)) for _ in range(1000)]
    low, high = np.quantile(resampled, [0.025, 0.975], axis=0)
    return [float(each) for each in (high - low) / 2]


def pass_rates(fleet: Fleet, rule: Rule, rng: np.random.Generator) -> list[tuple[float, float]]:
    """Random trips back to back, each length against the rest, up to half of the fleet."""
    stretches = [trip.sums for trip in fleet.trips if len(trip.sums) > 1]
    if len(stretches) < 2 * _LEAST_STRETCHES:
        stretches = _stretches(fleet, _STRETCH_MINUTES)
    seconds = np.array([each[-1, 0] for each in stretches])
    lengths_s = _LENGTHS_S[seconds.sum() / 2 >= _LENGTHS_S]
    if len(stretches) < _LEAST_STRETCHES or not len(lengths_s):
        return []
    columns = fleet.layout.weights
    weights = np.array([each[-1, columns] for each in stretches])
    passed = []
    for _ in range(_DRAWS):
        order = rng.permutation(len(stretches))
        last = np.searchsorted(seconds[order].cumsum(), lengths_s)
        sums = back_to_back([stretches[index] for index in order[: last[-1] + 1]])
        sums = sums[np.minimum(sums[:, 0].searchsorted(lengths_s), len(sums) - 1)]
        rest = fleet.totals[:, columns].sum(axis=0) - weights[order].cumsum(axis=0)[last]
        _, load, pace = fleet.scores(sums, fleet.whole).T
        mix = mix_passes(shares_of(sums[:, columns]), shares_of(rest), rule)
        passed.append(mix & ~np.logical_or(*out_of_range(load, pace, rule)))
    return list(zip(lengths_s.tolist(), np.mean(passed, axis=0).tolist(), strict=True))


def _stretches(fleet: Fleet, minutes: int) -> list[Floats]:
    """The trips' cumulative sums, long ones cut into equal parts of about `minutes`."""
    stretches = []
    for trip in fleet.trips:
        if len(trip.sums) > 1:
            parts = max(1, int(len(trip.sums) / minutes + (minutes > 10) / 2))
            cuts = np.linspace(0, len(trip.sums), parts + 1).astype(np.int64)
            stretches += [
                trip.sums[a:b] - (trip.sums[a - 1] if a else 0) for a, b in pairwise(cuts)
            ]
    return stretches
