"""Read every signal of every drive once, into sums and a bounded sample."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from drivemix.arrays import Floats
from drivemix.config import Config
from drivemix.errors import InputError
from drivemix.formats.drives import Drive, read_drive
from drivemix.formats.log import Channel
from drivemix.formats.offered import find_offer
from drivemix.kernels import survey as k
from drivemix.parallel import map_each
from drivemix.records import Readings
from drivemix.settings import name_key
from drivemix.survey.tally import Tally
from drivemix.units import conversion, speed_likeness

SAMPLE_ROWS = 8000
"""Of the whole fleet; enough to know a correlation to about 0.02."""
_DRIVE_CELLS = 1 << 21


@dataclass(frozen=True, slots=True)
class _Measured:
    channels: list[Channel]
    sums: Floats
    samples: Floats
    driven_s: float
    skipped: Counter[str]
    unknown_ids: Counter[str]


@dataclass(slots=True)
class Survey:
    tallies: list[Tally] = field(default_factory=list)
    driven_s: dict[str, float] = field(default_factory=dict)
    """By the name of each drive that could be read."""
    skipped: dict[str, Counter[str]] = field(default_factory=dict)
    unusable: list[str] = field(default_factory=list)
    unknown_ids: Counter[str] = field(default_factory=Counter)
    rows: int = 0
    """In the sample."""


def survey_drives(drives: Sequence[Drive], config: Config, jobs: int | None = None) -> Survey:
    """Signals of one name are one signal, in one unit. The order of the drives has no effect."""
    drives = sorted(drives, key=lambda drive: drive.sha256)
    job = partial(_measure, config=config, rows=SAMPLE_ROWS // max(1, len(drives)))
    survey, speed_key = Survey(), name_key(config.train.speed or "")
    tallies: dict[str, Tally] = {}
    for drive, measured in zip(drives, map_each(job, drives, jobs, "Surveying"), strict=True):
        if isinstance(measured, InputError):
            survey.unusable.append(str(measured))
            continue
        survey.unknown_ids.update(measured.unknown_ids)
        if measured.skipped:
            survey.skipped[drive.name] = measured.skipped
        if not measured.sums[:, k.COUNT].any():
            survey.unusable.append(f"{drive.name}: nothing decodes; check the DBC")
            continue
        survey.driven_s[drive.name] = measured.driven_s
        for place, channel in enumerate(measured.channels):
            # Most of a DBC is never sent, while a column without numbers is worth a word.
            if measured.sums[place, k.COUNT] or not channel.group:
                tally = tallies.setdefault(name_key(channel.name), Tally(channel.name))
                has_slope = speed_likeness(channel) > 0 or name_key(channel.name) == speed_key
                _add(tally, drive.name, channel, measured, place, survey.rows, has_slope)
        survey.rows += measured.samples.shape[1]
    survey.tallies = list(tallies.values())
    return survey


def _add(
    tally: Tally,
    drive: str,
    channel: Channel,
    own: _Measured,
    place: int,
    row: int,
    has_slope: bool,
) -> None:
    tally.unit = tally.unit or channel.unit
    try:
        factor, offset = conversion(channel.unit, tally.unit)
    except InputError as error:
        tally.conflict = f"in {drive}, {error}"
        return
    if own.sums[place, k.COUNT]:
        tally.add(drive, own.sums[place], factor, offset)
        tally.values.append((row, (own.samples[0, :, place] * factor + offset).astype(np.float32)))
        if has_slope:
            tally.slopes.append((row, (own.samples[1, :, place] * factor).astype(np.float32)))


def _measure(drive: Drive, config: Config, rows: int) -> _Measured:
    offer = find_offer(drive, config)
    count = len(offer.channels)
    rows = 2 * max(2, min(rows, _DRIVE_CELLS // max(1, count)) // 2)
    sums, clock = np.zeros((count, k.FIELDS)), np.zeros(k.NEWEST_US + 1, np.int64)
    recent, samples = np.full((k.SLOW_LAG_S, count), np.nan), np.empty((2, rows, count))
    skipped: Counter[str] = Counter()
    for record in read_drive(drive, offer.channels, config, skipped, partial=True):
        if isinstance(record, Readings):
            time_us, signal = (
                np.require(a, requirements="CW") for a in (record.time_us, record.signal)
            )
            value = record.value.clip(-1e30, 1e30)  # some tools write 1e308 for "none"
            k.survey_block(time_us, signal, value, sums, clock, recent, samples)
    driven_s = int(clock[k.DRIVEN_US]) / 1e6
    kept = samples[:, : clock[k.ROWS]]
    return _Measured(offer.channels, sums, kept, driven_s, skipped, offer.unknown_ids)
