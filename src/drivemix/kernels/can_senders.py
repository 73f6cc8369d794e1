"""Keep each signal of a J1939 bus to one sender at a time."""

from drivemix.arrays import Flags, Indexes, Ints
from drivemix.kernels.jit import kernel

NO_RANK = 1 << 30


@kernel
def drop_outranked(
    time_us: Ints, signal: Indexes, rank: Ints, owners: Ints, hold_us: int, step: int, kept: Flags
) -> None:
    """Clear `kept` for readings within `hold_us` after one of that signal with a lower rank.

    With a `step` of -1, it is for those before one. `owners` (signals, 2) carries the rank and
    the last time of each signal's sender from block to block, and starts as NO_RANK and 0.
    """
    for count in range(len(signal)):
        row = count if step > 0 else len(signal) - 1 - count
        own = signal[row]
        if rank[row] <= owners[own, 0] or abs(time_us[row] - owners[own, 1]) > hold_us:
            owners[own, 0], owners[own, 1] = rank[row], time_us[row]
        else:
            kept[row] = False
