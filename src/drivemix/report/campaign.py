"""Each drive's part in a test of several, and where the gaps lie."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from drivemix.events import Gap, Segment
from drivemix.model import Model
from drivemix.results import DriveResult, TestResult
from drivemix.verdict.shares import drift_of, segment_weights, shares_of


class Part(NamedTuple):
    drive: DriveResult
    start_s: float
    """The test's driven time when this drive began."""
    driven_s: float
    shares: list[float]
    drift: float | None
    """Of this drive alone. None if it counts for nothing."""
    drift_without: float | None
    """Of all the other drives. None if they count for nothing."""


def parts_of(
    model: Model, drives: Sequence[DriveResult], segments: Sequence[Segment]
) -> list[Part]:
    rows = {drive.name: row for row, drive in enumerate(drives)}
    columns = {label: column for column, label in enumerate(model.labels)}
    row = np.array([rows[each.drive or ""] for each in segments], np.int64)
    column = np.array([columns[each.label] for each in segments], np.int64)
    seconds = np.diff([0.0, *(each.driven_s for each in segments)])
    means = np.array([[each.means[signal.name] for signal in model.signals] for each in segments])
    scaled = (means.reshape(-1, len(model.signals)) - model.means) / model.deviations
    weights = np.zeros((len(drives), len(columns)))
    np.add.at(weights, (row, column), segment_weights(model, model.rule, seconds, scaled))
    others = weights.sum(axis=0) - weights
    driven_s = np.bincount(row, seconds, len(drives))
    start_s = driven_s.cumsum() - driven_s
    alone, without = (drift_of(shares_of(w), np.array(model.shares)) for w in (weights, others))
    return [
        Part(
            drive=drive,
            start_s=start_s[index],
            driven_s=driven_s[index],
            shares=shares_of(weights[index]).tolist(),
            drift=alone[index] if weights[index].any() else None,
            drift_without=without[index] if others[index].any() else None,
        )
        for index, drive in enumerate(drives)
    ]


class PlacedGap(NamedTuple):
    gap: Gap
    driven_s: float
    drive: str | None
    """None unless the segments before and after it are of the same drive."""


def placed_gaps(result: TestResult) -> Iterator[PlacedGap]:
    """A test's gaps, apart from the breaks between one drive and the next."""
    names = [drive.name for drive in result.drives] or [""]
    waiting: list[Gap] = []
    driven_s, before = 0.0, names[0]

    def place(after: str) -> Iterator[PlacedGap]:
        for gap in waiting:
            if after == before or not result.drives:
                yield PlacedGap(gap, driven_s, before)
            elif gap.cause not in ("no_data", "clock_jump"):
                yield PlacedGap(gap, driven_s, None)
        waiting.clear()

    for event in result.events:
        if event.type == "gap":
            waiting.append(event)
        elif event.type == "segment":
            yield from place(event.drive or "")
            driven_s, before = event.driven_s, event.drive or ""
    yield from place(names[-1])
