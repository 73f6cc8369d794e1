"""Many series, embedded once and packed for the kernels."""

from collections.abc import Sequence

import numpy as np

from drivemix.arrays import Flags, Floats
from drivemix.dtw.plans import Warp
from drivemix.kernels import warping


class Bank:
    def __init__(self, warp: Warp, series: Sequence[Floats]) -> None:
        self.warp = warp
        each = [self.columns(one) for one in series]
        self._width = len(each[0])
        self._longest = max(one.shape[1] for one in each)
        self._packed = np.concatenate(each, axis=None)
        self._bounds = np.cumsum([0, *(one.shape[1] for one in each)])
        self._outlines = np.empty((len(each), self._width, 4))
        for one, out in zip(each, self._outlines, strict=True):
            warping.outline(one, out)

    def columns(self, series: Floats) -> Floats:
        return self.warp.embed(series).T.copy()

    def __getitem__(self, index: int) -> Floats:
        start, end = self._bounds[index : index + 2] * self._width
        return self._packed[start:end].reshape(self._width, -1)

    def distances(self, columns: Floats, first: int) -> Floats:
        """From a series to each in the bank, from number `first` on."""
        bounds, work = self._bounds[first:], warping.workspace(self._longest)
        out = np.empty(len(bounds) - 1)
        warping.all_distances(columns, self._packed, bounds, self.warp.recipe, work, out)
        return out

    def nearest(self, series: Floats, allowed: Flags) -> tuple[int, float]:
        columns, recipe = self.columns(series), self.warp.recipe
        return warping.nearest_packed(
            columns, self._packed, self._bounds, self._outlines, allowed, recipe
        )
