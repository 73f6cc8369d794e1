"""Each segment goes to the nearest cluster."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from drivemix.arrays import Floats, Ints
from drivemix.features import moments, pca_features
from drivemix.model import Centroids, Features
from drivemix.segments import Segments


@dataclass(frozen=True, slots=True)
class Nearest:
    """Per segment. A segment's result depends on that segment alone."""

    cluster: Ints
    distance: Floats
    template: list[str] | None = None
    contributions: Floats | None = None
    """Shape (segments, signals); each row adds up to 1."""

    def labels(self, radii: Floats) -> Ints:
        """The cluster, or one past the last for `unknown`."""
        return np.where(self.distance <= radii[self.cluster], self.cluster, len(radii))


Assign = Callable[[Segments], Nearest]

FEATURES: dict[Features, Callable[[Segments], Floats]] = {"moments": moments, "pca": pca_features}


def make_assigner(spec: Centroids) -> Assign:
    describe = FEATURES[spec.features]
    offset, scale, centres = np.array(spec.offset), np.array(spec.scale), np.array(spec.centres)

    def assign(segments: Segments) -> Nearest:
        features = (describe(segments) - offset) / scale
        squares = ((features[:, None, :] - centres) ** 2).sum(axis=2)
        return Nearest(squares.argmin(axis=1), np.sqrt(squares.min(axis=1)))

    return assign
