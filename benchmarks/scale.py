"""Training and `replay --each` on 100 and 1,000 simulated hours."""

import sys
import tempfile
from pathlib import Path

from joblib import Parallel, delayed

from benchmarks.measuring import print_table
from benchmarks.processes import timed
from drivemix.simulation.drive import SIGNALS
from drivemix.simulation.fleet import write_fleet


def main(folder: Path, hours: int) -> None:
    """Trips last 30 minutes. Ten folders hold a tenth each."""
    tenths, each = [folder / f"part{index}" for index in range(10)], hours // 5
    Parallel(-1)(delayed(write_fleet)(part, each, 30, seed) for seed, part in enumerate(tenths))
    write_fleet(folder / "new", 10, 30, 99)
    signals = [part for name, _ in SIGNALS for part in ("--signal", name)]
    model, rows = folder / "model.json", []

    def measure(work: str, cache: str, *arguments: object) -> None:
        seconds, peak = timed(
            "drivemix", *arguments, env={"DRIVEMIX_CACHE_DIR": str(folder / cache)}
        )
        rows.append([work, f"{seconds:.1f}", f"{peak:.0f}"])

    timed("drivemix", "train", folder / "new", *signals, "-o", model)
    measure(f"`train`, {hours // 10} hours", "small", "train", tenths[0], *signals, "-o", model)
    measure(f"`train`, {hours:,} hours", "large", "train", *tenths, *signals, "-o", model)
    measure(
        "The same and ten new logs",
        "large",
        "train",
        *tenths,
        folder / "new",
        *signals,
        "-o",
        model,
    )
    measure(
        f"`train` without `--signal`, {hours:,} hours",
        "auto",
        "train",
        *tenths,
        "-o",
        folder / "a.json",
    )
    measure(
        f"`replay --each`, {hours // 10} hours",
        "small",
        "replay",
        tenths[0],
        "--each",
        "--model",
        model,
    )
    measure(
        f"`replay --each`, {hours:,} hours", "large", "replay", *tenths, "--each", "--model", model
    )
    print_table(
        "Fleet scale",
        "Whole commands on all cores, on simulated 30-minute CSV logs of nine signals at 10 Hz."
        " Training starts with an empty cache of the default size, except with the ten new logs.",
        ["Work", "Seconds", "Peak MB"],
        rows,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 1000)
