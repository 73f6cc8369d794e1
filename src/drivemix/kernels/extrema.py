"""Where pieces start: at every signal's extrema."""

from drivemix.arrays import Flags, Floats
from drivemix.kernels.jit import kernel

TOLERANCE = 1e-9
"""Without it, the filter's round-off on a constant signal makes cuts."""


@kernel
def mark_extrema(samples: Floats, start: int, span: int, marks: Flags) -> None:
    """Set marks[i] if some column of `samples` (n, signals) has an extremum at start + i.

    A maximum is above the `span` samples before it and not below the `span` after it; likewise a
    minimum. Windows end where the array does. Both sides are searched outwards together, since
    nearly all candidates fail within a step or two.
    """
    length, width = samples.shape
    for row in range(max(start, 1), start + len(marks)):
        after = min(row + 1, length - 1)
        for column in range(width):
            value = samples[row, column]
            rise = value - samples[row - 1, column]
            sign = 1.0 if rise > 0 else -1.0
            stands_out = (abs(rise) > TOLERANCE) & (
                sign * (value - samples[after, column]) >= -TOLERANCE
            )
            step = 2
            while stands_out and step <= span:
                stands_out = (sign * (value - samples[max(row - step, 0), column]) > TOLERANCE) & (
                    sign * (value - samples[min(row + step, length - 1), column]) >= -TOLERANCE
                )
                step += 1
            if stands_out:
                marks[row - start] = True
                break
