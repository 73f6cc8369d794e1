"""A file's bytes in chunks, gzipped or not, as far as they go."""

import gzip
import zlib
from collections import Counter
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

CHUNK_BYTES = 1 << 20
CUT = "cut-off file ends"
"""What `skipped` calls the place where a file breaks off."""


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def read_chunks(path: Path, skipped: Counter[str], size: int = CHUNK_BYTES) -> Generator[bytes]:
    """Chunks are of `size` bytes but for the last, so that compression changes no result."""
    with gzip.open(path) if is_gzipped(path) else path.open("rb") as file:
        while True:
            parts, missing = [], size
            try:
                # `read` would throw away what it had inflated when it meets the damage.
                while missing and (part := file.read1(missing)):
                    parts.append(part)
                    missing -= len(part)
            except EOFError:
                skipped[CUT] += 1
            except (gzip.BadGzipFile, zlib.error):
                skipped["damaged gzip streams"] += 1
            if parts:
                yield b"".join(parts)
            if missing:
                return


def read_head(path: Path, size: int) -> bytes:
    with closing(read_chunks(path, Counter(), size)) as chunks:
        return next(chunks, b"")
