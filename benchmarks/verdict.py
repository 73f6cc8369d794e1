"""False alarms, catches, verdicts and advice on the public fleets, beside three other tests.

python -m benchmarks.verdict [--splits N] [--dtw MEASURE]
"""

import argparse
from collections import Counter, defaultdict
from itertools import pairwise
from math import ceil

import numpy as np
from joblib import Parallel, delayed
from scipy import stats
from sklearn.covariance import LedoitWolf

import drivemix
from benchmarks.measuring import DATA, FLEETS, print_table
from benchmarks.trips import Trip, altered, load_fleet
from drivemix import Engine, Mark, Model
from drivemix.events import Drift

RECIPES = {
    "own": (1, 1),
    "harsh": (1.5, 1),
    "gentle": (0.6, 1),
    "brisk": (1.5, 1.5),
    "x1.25": (1.25, 1),
}
TESTS = ["drivemix", "whole-trip baseline", "chi-square", "Kolmogorov-Smirnov"]


def judge(model: Model, trips: list[Trip], between: tuple[str, ...] = ("silence",)) -> list:
    engine, marks = Engine(model), [Mark(kind) for kind in between]
    return engine.push([r for t in trips for r in (t.readings, *marks)]) + engine.finish()


class Peers:
    """The other tests, each at the 5% level."""

    def __init__(self, model: Model, fleet: list[Trip]) -> None:
        counts = [cluster.segments for cluster in model.clusters]
        self.counts = np.array([*counts, model.quality.segments - sum(counts)])
        self.labels = model.labels
        columns = zip(*(trip.columns() for trip in fleet), strict=True)
        self.values = [np.hstack(each)[::20] for each in columns]
        self.table = np.array([self.describe(trip) for trip in fleet])
        scores = [self.distance(r, np.delete(self.table, i, 0)) for i, r in enumerate(self.table)]
        self.limit = sorted(scores)[min(ceil(0.95 * (len(scores) + 1)), len(scores)) - 1]

    @staticmethod
    def describe(trip: Trip) -> list[float]:
        return [each for column in trip.columns() for each in (column.mean(), column.std())]

    @staticmethod
    def distance(row: np.ndarray, table: np.ndarray) -> float:
        scale = table.std(axis=0)
        return LedoitWolf().fit(table / scale).mahalanobis([row / scale])[0]

    def flags(self, trip: Trip, events: list) -> list[bool]:
        labels = Counter(event.label for event in events if event.type == "segment")
        counts = np.array([labels[label] for label in self.labels])
        pairs = zip(trip.columns(), self.values, strict=True)
        smallest = min(stats.ks_2samp(a, b, method="asymp").pvalue for a, b in pairs)
        return [
            self.distance(self.describe(trip), self.table) > self.limit,
            stats.chisquare(counts, self.counts * counts.sum() / self.counts.sum()).pvalue < 0.05,
            smallest * len(self.values) < 0.05,
        ]


def follow_advice(model: Model, trip: Trip, minutes: dict, donors: list, rng) -> Drift:
    """Drive on with raw stretches of other trips: a segment of the cluster and both neighbours."""
    extra = []
    for label, owed in minutes.items():
        places = [(t, s[i - 1 : i + 2]) for t, s in donors for i in range(1, len(s) - 1)]
        places = [(t, three) for t, three in places if three[1].label == label]
        owed_s = 60 * owed
        while owed_s > 0 and places:
            donor, three = places[rng.integers(len(places))]
            start, stop = donor.readings.time_us.searchsorted(
                [three[0].start * 1e6, three[2].end * 1e6]
            )
            extra.append(Trip(donor.path, donor.readings[start:stop]))
            owed_s -= sum(each.end - each.start for each in three if each.label == label)
    # Without the pauses, the jumps between the stretches' stamps would count as dropouts.
    return judge(model, [trip, *extra], ("pause", "resume"))[-1]


def one_split(fleet: str, seed: int, options: dict) -> dict[str, list]:
    rng, trips = np.random.default_rng(seed), load_fleet(fleet)
    shuffled = [trips[index] for index in rng.permutation(len(trips))]
    held, known = shuffled[: len(trips) // 3], shuffled[len(trips) // 3 :]
    paths = [trip.path for trip in known]
    model = drivemix.train(paths, FLEETS[fleet], seed=seed, jobs=1, tell=len, **options)
    peers, found, own = Peers(model, known), defaultdict(list), []
    for recipe, factors in RECIPES.items():
        for trip in (altered(fleet, each, *factors) for each in held):
            events = judge(model, [trip])
            last = events[-1]
            if recipe == "own":
                own.append((trip, [event for event in events if event.type == "segment"], last))
            if last.driven_s >= 600:
                found[recipe].append([bool(last.alarms), *peers.flags(trip, events)])
                found["rejected"].append(last.verdict == "insufficient_data")
    for trip, _, last in own:
        if last.advice.minutes and last.intensity and last.intensity.in_range:
            donors = [(other, segments) for other, segments, _ in own if other is not trip]
            after = follow_advice(model, trip, last.advice.minutes, donors, rng)
            found["advice"].append(after.verdict == "representative")
            found["advice, mix"].append(after.drift <= after.tolerance)
            found["advised"].append(sum(last.advice.minutes.values()))
    verdicts = [event for event in judge(model, held) if event.type == "drift"]
    found["campaign alarm"].append(bool(verdicts[-1].alarms))
    found["third"].append(verdicts[-1].verdict == "representative")
    found["changes"].append(sum(a.verdict != b.verdict for a, b in pairwise(verdicts)))
    heavier = judge(model, [altered(fleet, trip, 1.25) for trip in held])[-1]
    found["third x1.25"].append(heavier.verdict == "representative")
    return found


def town_against_commutes(options: dict) -> str:
    fleet = "kit-seat-leon"
    trips = load_fleet(fleet)
    commutes = [t.path for t in trips if "_RT_S_" in t.path.name or "_S_RT_" in t.path.name]
    model = drivemix.train(commutes, FLEETS[fleet], tell=len, **options)
    town = Counter(judge(model, [t])[-1].verdict for t in trips if "KA_KA" in t.path.name)
    return (
        f"{town['representative']} of {town.total()} ({town['insufficient_data']} without verdict)"
    )


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--splits", type=int, default=40)
    parser.add_argument("--dtw", metavar="MEASURE")
    arguments = parser.parse_args()
    if not DATA.is_dir():
        return
    options = {"assign": "dtw", "dtw": arguments.dtw} if arguments.dtw else {}
    pooled = {}
    for fleet in FLEETS:
        splits = Parallel(-1)(
            delayed(one_split)(fleet, s, options) for s in range(arguments.splits)
        )
        keys = {key for split in splits for key in split}
        pooled[fleet] = {key: np.array([x for s in splits for x in s[key]]) for key in keys}

    def both(key: str, column: int | None = None, form: str = "{:.1%}") -> str:
        means = (each[key].mean(axis=0) for each in pooled.values())
        return " / ".join(form.format(mean if column is None else mean[column]) for mean in means)

    assigner = f"DTW templates ({arguments.dtw})" if arguments.dtw else "centroids"
    print_table(
        f"Alarms, with {assigner}",
        f"Trips of 10 minutes or more that are flagged, as TUM / KIT, over {arguments.splits}"
        " random splits by trip: two thirds train, one third is judged. Only `own` trips are real."
        " The others are synthetic: load signals times 1.5 (harsh), 0.6 (gentle) or 1.25, and"
        " harsh played 1.5 times as fast (brisk). The baseline is a shrunk Mahalanobis distance on"
        " whole-trip means and deviations, calibrated on left-out trips. drivemix looks every"
        " minute; the others look once, at the end.",
        ["Test", *RECIPES],
        [[test, *(both(recipe, index) for recipe in RECIPES)] for index, test in enumerate(TESTS)],
    )
    print_table(
        f"Verdicts and advice, with {assigner}",
        "The same splits. A campaign is the left-out third as one test. Advice is followed with raw"
        " stretches of the other left-out trips, each a segment of the advised cluster with both"
        " of its neighbours, for trips whose intensity was in range.",
        ["Measure", "TUM / KIT"],
        [
            ["Campaigns that raise an alarm", both("campaign alarm")],
            ["Campaigns that end representative", both("third")],
            ["The same with load x1.25", both("third x1.25")],
            ["Changes of verdict in a campaign", both("changes", form="{:.1f}")],
            ["Trips of any recipe rejected for poor input", both("rejected")],
            ["Trips representative after following the advice", both("advice")],
            ["The same, drift within tolerance", both("advice, mix")],
            ["Minutes advised", both("advised", form="{:.0f}")],
            ["KIT town trips representative of its commutes", town_against_commutes(options)],
        ],
    )


if __name__ == "__main__":
    main()
