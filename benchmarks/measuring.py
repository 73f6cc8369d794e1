"""What the benchmarks share: timing, tables, and the public recordings."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

DATA = Path(os.environ.get("DRIVEMIX_DATA", Path(__file__).parents[2] / "shared" / "data"))

FLEETS = {
    "tum-bmw-i3": [
        "Velocity",
        "Throttle",
        "Motor Torque",
        "Longitudinal Acceleration",
        "Battery Voltage",
        "Battery Current",
    ],
    "kit-seat-leon": [
        "Vehicle Speed Sensor",
        "Engine RPM",
        "Intake Manifold Absolute Pressure",
        "Air Flow Rate from Mass Flow Sensor",
        "Accelerator Pedal Position D",
    ],
}


def cpu_seconds(*jobs: Callable[[], object], rounds: int = 3) -> list[float]:
    """Each job's least CPU time. Jobs take turns, so that all meet the same machine."""
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for index, job in enumerate(jobs):
            started = time.process_time()
            job()
            best[index] = min(best[index], time.process_time() - started)
    return best


def print_table(
    title: str, method: str, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    print(f"## {title}\n\n{method}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
