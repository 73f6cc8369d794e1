"""Rank signals: the speed first, then what follows the driving and repeats nothing chosen."""

from dataclasses import dataclass

import numpy as np

from drivemix.arrays import Floats
from drivemix.kernels import survey as k
from drivemix.settings import name_key
from drivemix.survey.kinds import MIN_RATE_HZ, QUALITY, is_stepwise, names_driving, objection
from drivemix.survey.measuring import Survey
from drivemix.survey.tally import Tally, column
from drivemix.units import known_unit, speed_likeness

MAX_CHOSEN = 9
DUPLICATE_CORRELATION = 0.97
SAME_QUANTITY_CORRELATION = 0.9
"""Two sensors of one thing differ by their delays and dropouts, but are still one."""
MIN_RELEVANCE = 0.3
MIN_PRESENCE = 0.9
"""Of the driving. Training leaves out every drive that lacks a chosen signal."""
_LEAST_ROWS = 20


@dataclass(frozen=True, slots=True)
class Ranked:
    tally: Tally
    chosen: bool
    reason: str
    is_speed: bool = False


def rank_signals(survey: Survey, speed_name: str | None = None) -> list[Ranked]:
    """The chosen signals in order, then the runners-up, then the rest."""
    named = (
        t for t in survey.tallies if t.drives and name_key(t.name) == name_key(speed_name or "")
    )
    speed = next(named, None) or _find_speed(survey)
    others = [tally for tally in survey.tallies if tally is not speed]
    objections = {tally.name: objection(tally) for tally in others}
    fit = [tally for tally in others if not objections[tally.name]]
    lead = speed or max(fit, key=lambda tally: _present_s(tally, survey), default=None)
    for tally in fit:
        assert lead is not None
        objections[tally.name] = _absence(tally, lead, survey)
    motion = _motion(speed, survey.rows) if speed else None
    fit = [tally for tally in fit if not objections[tally.name]]
    relevance = {t.name: _relevance(column(t.values, survey.rows), motion) for t in fit}
    fit.sort(key=lambda t: -(relevance[t.name] + 0.3 * names_driving(t) - 0.3 * is_stepwise(t)))
    ranked = [Ranked(speed, True, "the vehicle's speed", is_speed=True)] if speed else []
    chosen = {speed.name: column(speed.values, survey.rows)} if speed else {}
    winners = list(ranked)
    for tally in fit:
        values, follows = column(tally.values, survey.rows), relevance[tally.name]
        twins = [
            (likeness, other.tally.name)
            for other in winners
            if (likeness := abs(_correlation(values, chosen[other.tally.name])))
            >= _twin_limit(tally, other.tally)
        ]
        if twins:
            likeness, twin = max(twins)
            reason = f"nearly the same as {twin} (r = {likeness:.2f})"
        elif speed and follows < MIN_RELEVANCE and not names_driving(tally):
            reason = f"hardly follows speed and acceleration (R = {follows:.2f})"
        elif len(chosen) == MAX_CHOSEN:
            reason = f"usable, but {MAX_CHOSEN} signals rank higher"
        else:
            chosen[tally.name] = values
            follows_motion = speed and follows >= MIN_RELEVANCE
            reason = "changes within seconds, and repeats no other"
            if follows_motion:
                reason = f"follows speed and acceleration (R = {follows:.2f})"
        ranked.append(Ranked(tally, tally.name in chosen, reason))
        winners += ranked[-1:] if tally.name in chosen else []
    ranked.sort(key=lambda each: not each.chosen)
    return ranked + [Ranked(t, False, reason) for t in others if (reason := objections[t.name])]


def _twin_limit(one: Tally, other: Tally) -> float:
    kinds = {unit.quantity if (unit := known_unit(t.unit)) else t.name for t in (one, other)}
    same = len(kinds) == 1 and kinds != {"percentage"}
    return SAME_QUANTITY_CORRELATION if same else DUPLICATE_CORRELATION


def _present_s(tally: Tally, survey: Survey) -> float:
    return sum(survey.driven_s[drive] for drive in tally.drives)


def _find_speed(survey: Survey) -> Tally | None:
    """Of the speeds that nearly all drives have, the most likely, then the fastest read."""
    speeds = [t for t in survey.tallies if speed_likeness(t) and t.sums[k.CHANGES]]
    speeds = [t for t in speeds if not t.conflict and objection(t) != QUALITY]
    most_s = max((_present_s(tally, survey) for tally in speeds), default=0)
    speeds = [tally for tally in speeds if _present_s(tally, survey) >= MIN_PRESENCE * most_s]
    return max(
        speeds,
        key=lambda t: (t.rate_hz >= MIN_RATE_HZ, t.levels > 3.5, speed_likeness(t), t.rate_hz),
        default=None,
    )


def _absence(tally: Tally, lead: Tally, survey: Survey) -> str | None:
    shared = set(tally.drives).intersection(lead.drives)
    if sum(survey.driven_s[drive] for drive in shared) < MIN_PRESENCE * _present_s(lead, survey):
        return f"in only {len(shared)} of the {len(lead.drives)} drives that have {lead.name}"
    if tally.rate_hz < min(0.9, lead.rate_hz / 4):
        return "read too seldom"
    present = tally.sums[k.COVERED_S] / max(_present_s(tally, survey), 1e-9)
    lead_present = lead.sums[k.COVERED_S] / max(_present_s(lead, survey), 1e-9)
    return f"sent for only {present:.0%} of the time" if present < 0.7 * lead_present else None


def _motion(speed: Tally, rows: int) -> Floats:
    """What a signal may follow: speed, acceleration, and the forces and powers that they take."""
    v, a = column(speed.values, rows), column(speed.slopes, rows)
    return np.column_stack([np.ones(rows), v, a, np.maximum(a, 0), v * a])


def _relevance(values: Floats, motion: Floats | None) -> float:
    """The multiple correlation with the motion, less what chance would give."""
    if motion is None:
        return 0.0
    rows = np.isfinite(values) & np.isfinite(motion).all(axis=1)
    count = int(rows.sum())
    if count < _LEAST_ROWS:
        return 0.0
    terms = motion[rows] / np.abs(motion[rows]).max(axis=0).clip(1e-30)
    explained = _correlation(values[rows], terms @ np.linalg.lstsq(terms, values[rows])[0]) ** 2
    return float(max(0.0, 1 - (1 - explained) * (count - 1) / (count - terms.shape[1])) ** 0.5)


def _correlation(x: Floats, y: Floats) -> float:
    rows = np.isfinite(x) & np.isfinite(y)
    if rows.sum() < _LEAST_ROWS:
        return 0.0
    x, y = x[rows] - x[rows].mean(), y[rows] - y[rows].mean()
    scale = float(np.sqrt(x @ x) * np.sqrt(y @ y))
    return float(x @ y) / scale if scale else 0.0
