"""Turns what the stages found into numbered events."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from operator import sub
from typing import Any

import numpy as np

from drivemix.arrays import Floats, Ints
from drivemix.events import Advice, Drift, Gap, Intensity, RunState, Segment
from drivemix.model import Model
from drivemix.segments import Omission, Segments
from drivemix.stages.assign import Nearest
from drivemix.stages.drift import Tally
from drivemix.verdict import advice, words
from drivemix.verdict.shares import least_shares
from drivemix.verdict.standing import Standing


@dataclass
class ReporterState:
    vehicle: str
    test: str
    name: str = ""
    note: str = ""
    drive: str | None = None
    run_state: RunState = "running"
    segments: int = 0
    gaps: int = 0
    drifts: int = 0


class Reporter:
    def __init__(self, model: Model, tally: Tally, vehicle: str, test: str) -> None:
        self._model = model
        self._rule, self._hash = model.rule, model.hash
        self._tally = tally
        self._labels = model.labels
        self._signals = [signal.name for signal in model.signals]
        self._load_signals = tuple(
            self._signals[i] for i in (model.load.signals if model.load else [])
        )
        self._fleet = model.shares
        self._least = least_shares(np.array(model.shares)).tolist()
        self._fleet_shares = self._by_label(model.shares)
        self._uncertainty = self._by_label(model.uncertainty) if model.uncertainty else None
        self._false_alarms = model.calibration.false_alarm_rate if model.calibration else None
        self._adviser = advice.Adviser(model)
        self.state = ReporterState(vehicle, test)

    def segments(
        self, segments: Segments, nearest: Nearest, labels: Ints, moments: Floats
    ) -> Iterator[dict[str, Any]]:
        """Each segment's fields, all but `driven_s`."""
        model, state, names = self._model, self.state, self._signals
        end_us = segments.start_us + segments.lengths * model.cutting.step_us
        columns = zip(
            (segments.start_us / 1e6).tolist(),
            (end_us / 1e6).tolist(),
            labels.tolist(),
            nearest.distance.tolist(),
            (moments[:, : len(names)] * model.deviations + model.means).tolist(),
            (moments[:, len(names) :] * model.deviations).tolist(),
            nearest.template or repeat(None),
            repeat(None) if nearest.contributions is None else nearest.contributions.tolist(),
            strict=False,
        )
        for start, end, label, distance, means, deviations, template, parts in columns:
            state.segments += 1
            yield {
                "vehicle": state.vehicle,
                "test": state.test,
                "seq": state.segments - 1,
                "type": "segment",
                "start": start,
                "end": end,
                "driven_s": None,
                "label": self._labels[label],
                "distance": distance,
                "means": dict(zip(names, means, strict=True)),
                "deviations": dict(zip(names, deviations, strict=True)),
                "drive": state.drive,
                "template": template,
                "contributions": parts and dict(zip(names, parts, strict=True)),
            }

    def segment(self, fields: dict[str, Any], standing: Standing) -> Segment:
        fields["driven_s"] = standing.driven_s
        return Segment.unchecked(fields)

    def gap(self, omission: Omission) -> Gap:
        state = self.state
        state.gaps += 1
        return Gap(
            vehicle=state.vehicle,
            test=state.test,
            seq=state.gaps - 1,
            start=omission.start_us / 1e6,
            end=omission.end_us / 1e6,
            cause=omission.cause,
            signal=self._model.inputs[omission.signal].name if omission.signal >= 0 else None,
            drive=state.drive,
        )

    def drift(self, standing: Standing) -> Drift:
        state, tally = self.state, self._tally.state
        state.drifts += 1
        gaps = dict(zip(self._labels, map(sub, standing.shares, self._fleet), strict=True))
        reasons, advised = self._explain(standing, gaps)
        fields = {
            "vehicle": state.vehicle,
            "test": state.test,
            "seq": state.drifts - 1,
            "type": "drift",
            "name": state.name,
            "note": state.note,
            "state": state.run_state,
            "model": self._hash,
            "driven_s": standing.driven_s,
            "verdict": tally.verdict,
            "reasons": reasons,
            "advice": advised,
            "drift": standing.drift,
            "tolerance": self._rule.tolerance,
            "shares_by": self._rule.shares_by,
            "shares": self._by_label(standing.shares),
            "fleet_shares": self._fleet_shares,
            "gaps": gaps,
            "recent_shares": self._by_label(standing.recent_shares),
            "fleet_uncertainty": self._uncertainty,
            "fleet_pass_rate": standing.pass_rate if standing.pass_rate >= 0 else None,
            "intensity": self._intensity(standing) if standing.has_intensity else None,
            "alarms": tally.alarms.copy(),
            "false_alarm_rate": self._false_alarms,
            "left_out": tally.left_out.copy(),
            "parked_s": tally.parked_s,
        }
        return Drift.unchecked(fields)

    def _by_label(self, values: list[float]) -> dict[str, float]:
        return dict(zip(self._labels, values, strict=True))

    def _intensity(self, standing: Standing) -> Intensity:
        load, pace, *each = standing.excess
        fields = {
            "load": load if each else None,
            "by_signal": dict(zip(self._load_signals, each, strict=True)),
            "pace": pace,
            "in_range": not (standing.load_off or standing.pace_off),
            "text": words.intensity(self._load_signals, *standing.percents),
        }
        return Intensity.unchecked(fields)

    def _explain(self, standing: Standing, gaps: dict[str, float]) -> tuple[list[str], Advice]:
        """The reasons, and the advice."""
        rule, tally = self._rule, self._tally.state
        if tally.verdict == "representative":
            return [], advice.NOTHING
        reasons, obstacle = [], None
        if (lost := self._tally.lost_part(standing)) > rule.max_left_out:
            reason, remedy = words.poor_input(tally.left_out, lost)
            obstacle = Advice(minutes={}, text=remedy)
            reasons.append(reason)
        if no_verdict := self._model.quality.no_verdict:
            reasons.append(no_verdict)
            obstacle = advice.NO_VERDICT
        if standing.driven_s < rule.min_driven_s:
            reasons.append(words.too_short(standing.driven_s, rule.min_driven_s))
        if obstacle:
            return reasons, obstacle
        if reasons:
            return reasons, self._adviser.advise(standing)
        if standing.passes:
            assert tally.kept_since_s is not None
            left_s = tally.kept_since_s + rule.settle_s - standing.driven_s
            return [words.settling(left_s)], advice.KEEP_ON
        return self._broken_rules(standing, gaps), self._adviser.advise(standing)

    def _broken_rules(self, standing: Standing, gaps: dict[str, float]) -> list[str]:
        tolerance, reasons = self._rule.tolerance, []
        if standing.drift > tolerance:
            reasons.append(words.drifted(standing.drift, tolerance, gaps))
        for index, share in enumerate(standing.shares):
            if share < self._least[index]:
                reasons.append(words.scarce(self._labels[index], share, self._fleet[index]))
        if standing.load_off:
            reasons.append(words.load(standing.percents[0]))
        if standing.pace_off:
            reasons.append(words.pace(standing.percents[1]))
        return reasons
