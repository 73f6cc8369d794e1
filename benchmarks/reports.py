"""How long a report on a 20-hour campaign takes, and how large it is."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import drivemix
from benchmarks.measuring import DATA, FLEETS, print_table
from benchmarks.processes import timed
from drivemix.simulation.drive import SIGNALS
from drivemix.simulation.fleet import write_fleet

HOURS = 20
ROUNDS = 2


def _rows(name: str, logs: list[Path], signals: list[str], folder: Path) -> Iterator[list[str]]:
    model, report = drivemix.train(logs, signals, tell=lambda _: None), folder / "report.html"
    model.save(folder / "model.json")
    campaign, hours = [], 0.0
    while hours < HOURS:
        campaign.append(logs[len(campaign)])
        hours += drivemix.replay(campaign[-1], model, tell=lambda _: None).final.driven_s / 3600
    replay = ["replay", *campaign, "--model", folder / "model.json"]
    for options in [], ["--report"], ["--each", "--report"]:
        arguments = [*replay, *options, report] if options else replay
        caches = [folder / f"{name}-{len(options)}-{turn}" for turn in range(ROUNDS)]
        environments = [{"DRIVEMIX_CACHE_DIR": str(cache)} for cache in caches]
        first, again = (
            min(timed("drivemix", *arguments, env=each)[0] for each in environments)
            for _ in range(2)
        )
        yield [
            f"{name}, {hours:.1f} h in {len(campaign)} logs",
            f"`{' '.join(['replay', *options])}`",
            f"{first:.1f}",
            f"{again:.1f}",
            f"{report.stat().st_size / 1e6:.2f}" if options else "",
        ]


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        logs = write_fleet(folder / "fleet", drives=2 * HOURS + 2, minutes=30)
        rows = list(_rows("Simulated", logs, [name for name, _ in SIGNALS], folder))
        if logs := sorted((DATA / "kit-seat-leon").glob("*.csv.gz")):
            rows += _rows("KIT", logs, FLEETS["kit-seat-leon"], folder)
    print_table(
        "Reports",
        f"The whole command's wall time, best of {ROUNDS}: on logs that drivemix has not read"
        " before, and on the same logs again.",
        ["Campaign", "Command", "First, s", "Again, s", "Report, MB"],
        rows,
    )


if __name__ == "__main__":
    main()
