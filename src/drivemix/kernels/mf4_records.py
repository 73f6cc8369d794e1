"""Find the records in the data of an unsorted MF4 group."""

import numpy as np

from drivemix.arrays import Bytes, Indexes, Ints
from drivemix.kernels.jit import kernel


@kernel
def find_records(
    data: Bytes, id_bytes: int, ids: Ints, sizes: Ints, group: Indexes, start: Ints
) -> tuple[int, int, bool]:
    """Fill `group` (an index of the ascending `ids`) and `start` (past the id) for whole records.

    A size of -1 is a record that states its own in four bytes. Returns the counts of records and
    of bytes used, and whether the walk ended at an id that is no group's.
    """
    at = count = 0
    while at + id_bytes <= len(data):
        record_id = np.int64(0)
        for index in range(id_bytes):
            record_id |= np.int64(data[at + index]) << (8 * index)
        low, high = 0, len(ids) - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if ids[middle] < record_id else (low, middle)
        if ids[low] != record_id:
            return count, at, True
        body, size = at + id_bytes, sizes[low]
        if size < 0:
            size = 4
            for index in range(4 if body + 4 <= len(data) else 0):
                size += np.int64(data[body + index]) << (8 * index)
        if body + size > len(data):
            break
        group[count], start[count] = low, body
        at, count = body + size, count + 1
    return count, at, False
