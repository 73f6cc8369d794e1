"""Records as bytes. SQLite does not notice a flipped bit in a value, so each has a checksum."""

import json
import struct
import zlib
from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np

from drivemix.errors import InputError
from drivemix.records import Mark, Readings, Record

_HEAD = struct.Struct("<?II")  # is a mark, length, CRC
_READING_BYTES = 17


class DamagedValue(InputError):
    """The database is sound, but a value in it is not."""


def pack(record: Record) -> bytes:
    if isinstance(record, Mark):
        body = json.dumps([record.kind, record.name, record.note]).encode()
    else:
        columns = (record.time_us, "<i8"), (record.value, "<f8"), (record.signal, "u1")
        body = b"".join([column.astype(kind, copy=False).tobytes() for column, kind in columns])
    return _HEAD.pack(isinstance(record, Mark), len(body), zlib.crc32(body)) + body


def unpack(data: bytes) -> Iterator[Record]:
    """Read any number of packed records, laid end to end."""
    end = 0
    while end < len(data):
        start = end + _HEAD.size
        if start > len(data):
            raise DamagedValue("a stored record is cut short")
        is_mark, length, crc = _HEAD.unpack_from(data, end)
        end = start + length
        body = data[start:end]
        if zlib.crc32(body) != crc:
            raise DamagedValue("a stored record fails its checksum")
        if is_mark:
            yield Mark(*json.loads(body))
        else:
            n = length // _READING_BYTES
            yield Readings(
                np.frombuffer(body, "<i8", n).astype(np.int64),
                np.frombuffer(body, "u1", n, 16 * n).astype(np.int32),
                np.frombuffer(body, "<f8", n, 8 * n).astype(np.float64),
            )


def merged(records: Iterable[Record]) -> Iterator[Record]:
    """Join neighbouring blocks of readings: long columns compress better and replay faster."""
    for is_mark, run in groupby(records, lambda record: isinstance(record, Mark)):
        if is_mark:
            yield from run
        else:
            yield Readings.join([block for block in run if isinstance(block, Readings)])


def compress(data: bytes) -> bytes:
    return zlib.compress(data, 1)


def expand(data: bytes) -> bytes:
    try:
        return zlib.decompress(data)
    except zlib.error as error:
        raise DamagedValue("a stored block fails its checksum") from error
