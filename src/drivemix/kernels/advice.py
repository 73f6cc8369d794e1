"""The least extra driving that makes a test pass."""

from math import ceil

import numpy as np

from drivemix.arrays import Floats, Ints
from drivemix.kernels.jit import kernel

_GROWTH = 1.03


@kernel
def _would_pass(
    weights: Floats,
    minutes: Ints,
    brings: Floats,
    fleet: Floats,
    least: Floats,
    aim: float,
    out: Floats,
) -> bool:
    total = drift = 0.0
    for label in range(len(fleet)):
        out[label] = weights[label]
        for cluster in range(len(minutes)):
            out[label] += minutes[cluster] * brings[cluster, label]
        total += out[label]
    for label in range(len(fleet)):
        if total == 0 or out[label] < least[label] * total:
            return False
        drift += abs(out[label] / total - fleet[label]) / 2
    return drift <= aim


@kernel
def plan_minutes(
    weights: Floats,
    owed_minutes: Floats,
    fleet: Floats,
    least: Floats,
    brings: Floats,
    aim: float,
    most_minutes: int,
    minutes: Ints,
) -> None:
    """For each row of `weights` (tests, labels), write whole `minutes` (tests, clusters) to drive.

    Every cluster is topped up to its fleet share of a rising level, which is the least driving
    for the drift that it leaves. The level rises until the test would pass both ways in `brings`
    (2, clusters, labels): the weight that a minute of a cluster adds alone, and in company. If
    that takes over `most_minutes`, the row is all zeros.
    """
    scratch = np.empty(len(fleet))
    for test in range(len(weights)):
        own, plan = weights[test], minutes[test]
        level = np.inf
        for cluster in range(len(plan)):
            if fleet[cluster] > 0:
                level = min(
                    level, (own[cluster] + brings[0, cluster, cluster] / 2) / fleet[cluster]
                )
        tried = -1
        while True:
            total = 0
            for cluster in range(len(plan)):
                lack, step = fleet[cluster] * level - own[cluster], brings[0, cluster, cluster]
                plan[cluster] = ceil(lack / step) if lack > 0 and step > 0 else 0
                total += plan[cluster]
            if total > most_minutes or not 0 < level < np.inf:
                for cluster in range(len(plan)):
                    plan[cluster] = 0
                break
            if (
                total > tried
                and total >= owed_minutes[test]
                and _would_pass(own, plan, brings[0], fleet, least, aim, scratch)
                and _would_pass(own, plan, brings[1], fleet, least, aim, scratch)
            ):
                break
            tried = total
            level *= _GROWTH
