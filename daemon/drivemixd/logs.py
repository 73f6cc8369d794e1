"""Logging to standard error: one line a message, and no floods."""

import logging
import os
import sys
import time

from drivemixd.sources.limits import shown

_PRIORITIES = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4}


class _Formatter(logging.Formatter):
    """journald stamps lines itself, and reads their priority from a prefix."""

    def format(self, record: logging.LogRecord) -> str:
        if _goes_to_journal():
            prefix = f"<{_PRIORITIES.get(record.levelno, 3)}>"
        else:
            prefix = f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')} {record.levelname.lower()}: "
        trace = self.formatException(record.exc_info).splitlines() if record.exc_info else []
        return "\n".join(prefix + shown(line, 1000) for line in [record.getMessage(), *trace])


def _goes_to_journal() -> bool:
    stream = os.fstat(sys.stderr.fileno())
    return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logging.basicConfig(handlers=[handler])
    logging.getLogger("drivemixd").setLevel(logging.INFO)
    logging.raiseExceptions = False  # the log may be on the disk that is full


class Throttle:
    """Lets the first few warnings of each minute through."""

    LINES = 10

    def __init__(self, log: logging.Logger) -> None:
        self._log = log
        self._until = 0.0
        self._count = 0

    def warn(self, message: str, trace: bool = False) -> None:
        if (now := time.monotonic()) >= self._until:
            self._until, self._count = now + 60, 0
        self._count += 1
        if self._count <= self.LINES:
            self._log.warning("%s", message, exc_info=trace or None)
        elif self._count == self.LINES + 1:
            self._log.warning("More of these within this minute are only counted")
