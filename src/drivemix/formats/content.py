"""A file's content, the same whether it is gzipped or not."""

import gzip
import hashlib
import io
import zlib
from pathlib import Path
from typing import Any


class Content(io.RawIOBase):
    """Ends early, with `cut` set, where a gzipped file was cut or damaged."""

    def __init__(self, path: Path) -> None:
        self.cut = False
        self._file = path.open("rb")
        self.gzipped = self._file.peek(2)[:2] == b"\x1f\x8b"
        self._stream = gzip.GzipFile(fileobj=self._file) if self.gzipped else self._file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return 0 if self.cut else self._stream.readinto1(buffer)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            self.cut = True
            return 0

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()


def first_bytes(path: Path, count: int) -> bytes:
    with io.BufferedReader(Content(path)) as stream:
        return stream.read(count)


def content_hash(path: Path) -> str:
    with io.BufferedReader(Content(path)) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
