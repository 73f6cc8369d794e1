"""The `correlation` measure's view of a series: a few pieces, each known by its principal axes."""

import itertools

import numpy as np

from drivemix.arrays import Floats, Ints
from drivemix.errors import InputError
from drivemix.kernels.piecing import NOISE, merge_pieces, scatter

FINEST = 8
"""Merging starts from at most this many equal parts per piece, so its time stays linear."""
FLAT = 1e-20
"""A variance below this fraction of the squared level is round-off on a constant."""


def cut(series: Floats, pieces: int, components: int) -> Ints:
    """The pieces' bounds. A series too short for `pieces` of `components + 2` samples has fewer."""
    if series.shape[1] < 2:
        raise InputError("correlation compares how signals move together, so it needs two or more")
    components = min(components, series.shape[1] - 1)
    parts = max(1, min(FINEST * pieces, len(series) // (components + 2)))
    return merge_pieces(series, np.arange(parts + 1) * len(series) // parts, pieces, components)


def projections(series: Floats, pieces: int, components: int) -> Floats:
    """A row per piece, such that the squared distance of two is 1 - their Krzanowski similarity.

    For the projections P and Q on p axes each, that is `1 - trace(PQ) / p = |P - Q|² / 2p`.
    An axis along which nothing varies has no direction, and is left out of its projection.
    """
    cuts = cut(series, pieces, components)
    components = min(components, series.shape[1] - 1)
    scatters = [scatter(series, *span) for span in itertools.pairwise(cuts.tolist())]
    variances, axes = np.linalg.eigh(scatters)
    levels = np.add.reduceat(series * series, cuts[:-1]).sum(axis=1, keepdims=True)
    varies = variances[:, -components:] > NOISE * variances[:, -1:] + FLAT * levels
    leading = axes[:, :, -components:] * varies[:, None, :]
    rows: Floats = (leading @ leading.mT).reshape(len(scatters), -1) / np.sqrt(2 * components)
    return rows
