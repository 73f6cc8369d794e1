"""Keep the state folder under its cap, at the cost of nothing but the input of ended tests."""

import logging
import sqlite3

log = logging.getLogger(__name__)


def used_bytes(db: sqlite3.Connection) -> int:
    pages, free, size = (
        db.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)


def enforce_cap(db: sqlite3.Connection, cap_mb: float) -> bool:
    """Drop the input of the oldest ended tests until the rest fits, and say whether it does.

    Call it between transactions.
    """
    while used_bytes(db) > cap_mb * 1e6:
        query = "SELECT key, id, vehicle FROM tests WHERE ended AND has_input ORDER BY key LIMIT 1"
        oldest = db.execute(query).fetchone()
        if not oldest:
            return False
        key, test, vehicle = oldest
        db.execute("DELETE FROM archive WHERE test = ?", [key])
        db.execute("DELETE FROM snapshots WHERE test = ?", [key])
        db.execute("UPDATE tests SET has_input = 0 WHERE key = ?", [key])
        db.executescript("PRAGMA incremental_vacuum")  # commits first
        log.warning(
            "Dropped the raw input of test %s of %s to stay under %g MB; its results are kept",
            *(test, vehicle, cap_mb),
        )
    return True
