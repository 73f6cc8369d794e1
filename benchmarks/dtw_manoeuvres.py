"""Leave-one-out accuracy of each DTW measure on manoeuvres that a public data set labels."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from dtaidistance import dtw as peer
from dtaidistance import dtw_ndim as peer_ndim

from benchmarks.measuring import DATA, print_table
from drivemix import dtw
from drivemix.arrays import Floats

RATE_HZ = 50
MEASURES: dict[str, dict[str, Any]] = {
    "dependent": {"measure": "dependent"},
    "pnorm, p = 2": {"measure": "pnorm"},
    "pnorm, p = 1": {"measure": "pnorm", "p": 1},
    "mahalanobis": {"measure": "mahalanobis"},
    "independent, weighted by correlation": {"measure": "independent"},
    "independent, summed": {
        "measure": "independent",
        "combine": "sum",
        "weights": [1] * 6,
        "scales": [1] * 6,
    },
    "correlation": {"measure": "correlation"},
    "derivative": {"measure": "derivative"},
    "adaptive": {"measure": "adaptive"},
}


def read_manoeuvres(folder: Path) -> tuple[list[Floats], list[str]]:
    series, labels = [], []
    for trip in sorted(folder.iterdir()):
        sensors = [
            np.loadtxt(trip / f"{name}.csv.gz", delimiter=",", skiprows=1, usecols=(1, 2, 3, 4))
            for name in ("acceleration", "gyroscope")
        ]
        zero_ns = sensors[0][0, 0]
        for label, start, end in np.loadtxt(trip / "labels.csv", str, delimiter=",", skiprows=1):
            grid_ns = zero_ns + 1e9 * np.arange(float(start), float(end), 1 / RATE_HZ)
            channels = [
                np.interp(grid_ns, s[:, 0], s[:, axis]) for s in sensors for axis in (1, 2, 3)
            ]
            series.append(np.column_stack(channels))
            labels.append(str(label))
    return series, labels


def count_right(series: list[Floats], labels: list[str], find: Callable[..., int]) -> int:
    right = 0
    for index, query in enumerate(series):
        others, names = (each[:index] + each[index + 1 :] for each in (series, labels))
        samples = np.concatenate(others)
        query, *others = (
            (s - samples.mean(axis=0)) / samples.std(axis=0) for s in [query, *others]
        )
        right += names[find(query, others, names)] == labels[index]
    return right


def ours(options: dict[str, Any], normalise: bool) -> Callable[..., int]:
    def find(query: Floats, others: list[Floats], names: list[str]) -> int:
        measure = dtw.learn(others, names, **options)
        return dtw.nearest(query, others, measure, normalise=normalise).template

    return find


def theirs(distance: Callable[[Floats, Floats], float]) -> Callable[..., int]:
    return lambda query, others, _: np.argmin([distance(query, other) for other in others])


def peer_summed(x: Floats, y: Floats) -> float:
    pairs = zip(x.T.copy(), y.T.copy(), strict=True)
    return sum(peer.distance_fast(a, b, use_pruning=False) for a, b in pairs)


def main() -> None:
    if not (DATA / "manoeuvres").is_dir():
        print("The labelled manoeuvres are not here; skipped.", file=sys.stderr)
        return
    series, labels = read_manoeuvres(DATA / "manoeuvres")
    peers = {"dependent": peer_ndim.distance_fast, "independent, summed": peer_summed}
    rows = [
        [
            name,
            *(count_right(series, labels, ours(options, flag)) for flag in (False, True)),
            count_right(series, labels, theirs(peers[name])) if name in peers else "",
        ]
        for name, options in MEASURES.items()
    ]
    print_table(
        "DTW accuracy on labelled manoeuvres",
        f"Of {len(series)} manoeuvres in {len(set(labels))} classes, labelled by the authors of"
        f" doi:10.1371/journal.pone.0174959 (six inertial channels at {RATE_HZ} Hz), the number"
        " whose nearest other one has the same label; z-scores and all that a measure learns are"
        " fitted without the manoeuvre that is left out.",
        ["Measure", "Plain sum", "Normalised by length", "dtaidistance, plain sum"],
        rows,
    )


if __name__ == "__main__":
    main()
