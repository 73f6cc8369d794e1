"""Slow, obvious twins of the engine's stages, written from the method and sharing no code."""

from itertools import pairwise

import numpy as np
from scipy.signal import savgol_filter


def align(times_us, values, grid_us, hold, max_age_us):
    """One signal on the grid; of readings with the same stamp, the last one counts."""
    out = []
    for point in grid_us:
        before = [i for i, t in enumerate(times_us) if t <= point]
        after = [i for i, t in enumerate(times_us) if t > point]
        value = np.nan
        if before:
            t0, v0 = times_us[before[-1]], values[before[-1]]
            if t0 == point or (hold and point - t0 <= max_age_us):
                value = v0
            elif not hold and after and times_us[after[0]] - t0 <= max_age_us:
                value = np.interp(point, [t0, times_us[after[0]]], [v0, values[after[0]]])
        out.append(value)
    return np.array(out)


def smooth(samples):
    return savgol_filter(samples, 11, 2, axis=0, mode="nearest")


def piece_starts(samples, span=50):
    starts = []
    for row in range(1, len(samples)):
        rise = samples[row] - samples[max(0, row - span) : row]
        fall = samples[row] - samples[row + 1 : row + 1 + span]
        highest = (rise > 1e-9).all(axis=0) & (fall >= -1e-9).all(axis=0)
        lowest = (rise < -1e-9).all(axis=0) & (fall <= 1e-9).all(axis=0)
        if (highest | lowest).any():
            starts.append(row)
    return starts


def error(samples, components):
    centred = samples - samples.mean(axis=0)
    axes = np.linalg.svd(centred, full_matrices=False).Vh[:components]
    return ((centred - centred @ axes.T @ axes) ** 2).sum(axis=1).mean()


def segment_bounds(samples, least=20, most=300):
    components = min(2, samples.shape[1] - 1)
    bounds, middle = [0], 0
    for piece_end in [*piece_starts(samples), len(samples)]:
        while middle < piece_end:
            start = bounds[-1]
            stop = min(piece_end, start + most)
            if middle - start >= max(least, 1):
                spans = (start, stop), (start, middle), (middle, stop)
                both, opened, piece = (error(samples[a:b], components) for a, b in spans)
                if both > 1.03 * (opened + piece) + 1e-12:
                    bounds.append(middle)
            if stop - bounds[-1] == most:
                bounds.append(stop)
            middle = stop
    return sorted({*bounds, len(samples)})


def nearest_centres(samples, bounds, centres):
    """Each segment's nearest centre, and the distance to it."""
    segments = [samples[a:b] for a, b in pairwise(bounds)]
    features = [[*each.mean(axis=0), *each.std(axis=0)] for each in segments]
    distances = np.linalg.norm(np.array(features)[:, None] - np.array(centres), axis=2)
    return distances.argmin(axis=1), distances.min(axis=1)
