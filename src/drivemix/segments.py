"""What the cutter makes of readings: batches of segments, and the time between them."""

from dataclasses import dataclass

import numpy as np

from drivemix.arrays import Floats, Ints
from drivemix.events import Cause


@dataclass(frozen=True, slots=True)
class Segments:
    """Segments side by side: number i is `samples[bounds[i] : bounds[i + 1]]`."""

    samples: Floats
    """Shape (samples, signals): smoothed, and scaled by the fleet's mean and deviation."""
    bounds: Ints
    start_us: Ints
    """Each segment's start on the input's clock."""

    def __len__(self) -> int:
        return len(self.start_us)

    def __getitem__(self, index: int) -> Floats:
        return self.samples[self.bounds[index] : self.bounds[index + 1]]

    @property
    def lengths(self) -> Ints:
        return np.diff(self.bounds)


@dataclass(frozen=True, slots=True)
class Omission:
    """Time that gave no samples. A long one comes in parts, so that the verdict keeps up."""

    start_us: int
    """The start of the whole omission."""
    end_us: int
    cause: Cause
    signal: int
    """The input at fault, or -1."""
    lost_us: int
    """The driving (or, for parking, the standing) that this part accounts for."""
    complete: bool
