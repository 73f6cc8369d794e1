"""Turns what the stages found into numbered events."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from operator import sub
from typing import Any

import numpy as np

from drivemix.arrays import Floats, Ints
from drivemix.events import Drift, Gap, RunState, Segment
from drivemix.model import Model
from drivemix.segments import Omission, Segments
from drivemix.stages.assign import Nearest
from drivemix.stages.drift import Tally
from drivemix.verdict import words
from drivemix.verdict.shares import least_shares
from drivemix.verdict.standing import MOST_ADVICE_H, Standing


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
        self._tally = tally
        self._labels = model.labels
        self._signals = [signal.name for signal in model.signals]
        self._load_signals = [self._signals[i] for i in (model.load.signals if model.load else [])]
        self._fleet = model.shares
        self._least = least_shares(np.array(model.shares)).tolist()
        self._constant = {
            "model": model.hash,
            "tolerance": model.rule.tolerance,
            "shares_by": model.rule.shares_by,
            "fleet_shares": self._by_label(model.shares),
            "fleet_uncertainty": self._by_label(model.uncertainty) if model.uncertainty else None,
            "false_alarm_rate": model.calibration.false_alarm_rate if model.calibration else None,
        }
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
                "start": start,
                "end": end,
                "label": self._labels[label],
                "distance": distance,
                "means": dict(zip(names, means, strict=True)),
                "deviations": dict(zip(names, deviations, strict=True)),
                "drive": state.drive,
                "template": template,
                "contributions": parts and dict(zip(names, parts, strict=True)),
            }

    def segment(self, fields: dict[str, Any], standing: Standing) -> Segment:
        return Segment(driven_s=standing.driven_s, **fields)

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
        )

    def drift(self, standing: Standing) -> Drift:
        state, tally = self.state, self._tally.state
        state.drifts += 1
        gaps = dict(zip(self._labels, map(sub, standing.shares, self._fleet), strict=True))
        reasons, advice = self._explain(standing, gaps)
        return Drift.model_validate(
            {
                **self._constant,
                "vehicle": state.vehicle,
                "test": state.test,
                "seq": state.drifts - 1,
                "name": state.name,
                "note": state.note,
                "state": state.run_state,
                "driven_s": standing.driven_s,
                "verdict": tally.verdict,
                "reasons": reasons,
                "advice": advice,
                "drift": standing.drift,
                "shares": self._by_label(standing.shares),
                "gaps": gaps,
                "recent_shares": self._by_label(standing.recent_shares),
                "fleet_pass_rate": standing.pass_rate if standing.pass_rate >= 0 else None,
                "intensity": self._intensity(standing) if standing.has_intensity else None,
                "alarms": tally.alarms,
                "left_out": tally.left_out,
                "parked_s": tally.parked_s,
            }
        )

    def _by_label(self, values: list[float]) -> dict[str, float]:
        return dict(zip(self._labels, values, strict=True))

    def _intensity(self, standing: Standing) -> dict[str, Any]:
        load, pace, *each = standing.excess
        by_signal = dict(zip(self._load_signals, each, strict=True))
        text = words.pace(pace)
        return {
            "load": load if each else None,
            "by_signal": by_signal,
            "pace": pace,
            "in_range": not (standing.load_off or standing.pace_off),
            "text": f"{words.load(load, by_signal)}; {text}" if each else text,
        }

    def _explain(
        self, standing: Standing, gaps: dict[str, float]
    ) -> tuple[list[str], dict[str, Any]]:
        """The reasons, and the advice."""
        rule, tally = self._model.rule, self._tally.state
        if tally.verdict == "representative":
            return [], {"minutes": {}, "text": "Nothing more is needed."}
        reasons, obstacle = [], None
        if (lost := self._tally.lost_part(standing)) > rule.max_left_out:
            reason, obstacle = words.poor_input(tally.left_out, lost)
            reasons.append(reason)
        if no_verdict := self._model.quality.no_verdict:
            reasons.append(no_verdict)
            obstacle = "No extra driving can help: this model gives no verdict."
        if standing.driven_s < rule.min_driven_s:
            reasons.append(words.too_short(standing.driven_s, rule.min_driven_s))
        if obstacle:
            return reasons, {"minutes": {}, "text": obstacle}
        if reasons:
            return reasons, self._advise(standing)
        if standing.passes:
            assert tally.kept_since_s is not None
            left_s = tally.kept_since_s + rule.settle_s - standing.driven_s
            return [words.settling(left_s)], {"minutes": {}, "text": "Keep driving this mix."}
        return self._broken_rules(standing, gaps), self._advise(standing)

    def _broken_rules(self, standing: Standing, gaps: dict[str, float]) -> list[str]:
        tolerance, reasons = self._model.rule.tolerance, []
        if standing.drift > tolerance:
            reasons.append(words.drifted(standing.drift, tolerance, gaps))
        for index, share in enumerate(standing.shares):
            if share < self._least[index]:
                reasons.append(words.scarce(self._labels[index], share, self._fleet[index]))
        if standing.load_off:
            reasons.append(words.load(standing.excess[0]))
        if standing.pace_off:
            reasons.append(words.pace(standing.excess[1]))
        return reasons

    def _advise(self, standing: Standing) -> dict[str, Any]:
        early = standing.driven_s < self._model.rule.min_driven_s
        load, pace = standing.excess[:2]
        style = None
        if not early and (standing.load_off or standing.pace_off):
            style = words.change_of_style(load if standing.load_off else None, pace)
        if style and standing.mix_passes:
            return {"minutes": {}, "text": f"More of the same cannot help: drive on {style}."}
        planned = zip(self._labels, standing.advice_minutes, strict=False)
        minutes = {label: count for label, count in planned if count}
        if not minutes:
            text = f"No extra driving under {MOST_ADVICE_H} hours can help: start a new test."
            return {"minutes": {}, "text": text}
        text = words.extra_driving(minutes)
        return {"minutes": minutes, "text": f"{text}, {style}." if style else f"{text}."}
