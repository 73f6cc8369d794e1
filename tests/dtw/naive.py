"""Slow, obvious twins of the DTW measures, written from their definitions."""

import itertools
import math

import numpy as np


def path_sum(x, y, cost, band=None, normalise=False):
    n, m = len(x), len(y)
    sums = {(-1, -1): 0.0}
    for i, j in itertools.product(range(n), range(m)):
        if band is None or -band - max(0, n - m) <= j - i <= band + max(0, m - n):
            before = [(i - 1, j - 1), (i - 1, j), (i, j - 1)]
            sums[i, j] = cost(x[i], y[j]) + min(sums.get(cell, math.inf) for cell in before)
    return sums[n - 1, m - 1] / (n + m if normalise else 1)


def dependent(x, y, weights, **path):
    return math.sqrt(path_sum(x, y, lambda a, b: weights @ (a - b) ** 2, **path))


def pnorm(x, y, weights, p=2, **path):
    return path_sum(x, y, lambda a, b: (weights @ abs(a - b) ** p) ** (1 / p), **path)


def mahalanobis(x, y, weights, matrix, **path):
    matrix = matrix * np.sqrt(np.outer(weights, weights))
    return math.sqrt(path_sum(x, y, lambda a, b: (a - b) @ matrix @ (a - b), **path))


def independent(x, y, weights, combine="euclidean", **path):
    each = [
        weight * math.sqrt(path_sum(a, b, lambda u, v: (u - v) ** 2, **path))
        for weight, a, b in zip(weights, x.T, y.T, strict=True)
    ]
    return sum(each) if combine == "sum" else math.hypot(*each)


def derivative(x, y, weights, alpha=0.5, **path):
    slopes = [np.gradient(s, axis=0) if len(s) > 1 else 0 * s for s in (x, y)]
    on_values = dependent(x, y, weights, **path)
    return (1 - alpha) * on_values + alpha * dependent(*slopes, weights, **path)


def adaptive(x, y, weights, threshold, combine="euclidean", **path):
    together = dependent(x, y, weights, **path)
    apart = independent(x, y, weights, combine, **path)
    return apart if together > threshold * apart else together


def axes(piece, components):
    return np.linalg.svd(piece - piece.mean(axis=0))[2][:components].T


def residual(piece, components):
    centred, basis = piece - piece.mean(axis=0), axes(piece, components)
    return ((centred - centred @ basis @ basis.T) ** 2).sum(axis=1).mean()


def bottom_up(series, pieces, components):
    count = max(1, min(8 * pieces, len(series) // (components + 2)))
    parts = np.split(series, [i * len(series) // count for i in range(1, count)])
    while len(parts) > pieces:
        unions = [np.vstack(pair) for pair in itertools.pairwise(parts)]
        best = np.argmin([residual(union, components) for union in unions])
        parts[best : best + 2] = [unions[best]]
    return parts


def correlation(x, y, weights, pieces=4, components=2, **path):
    """For pieces that vary along all their axes."""
    p = min(components, x.shape[1] - 1)
    x, y = ([axes(part, p) for part in bottom_up(s * weights**0.5, pieces, p)] for s in (x, y))
    return path_sum(x, y, lambda u, v: 1 - np.trace(u.T @ v @ v.T @ u) / p, **path)


def distance(x, y, measure, scales=1.0, weights=None, **options):
    weights = np.ones(x.shape[1]) if weights is None else weights
    return globals()[measure](x / scales, y / scales, weights, **options)
