"""100 kills and 5 restarts of the broker. `DRIVEMIX_MOSQUITTO` selects another mosquitto."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import print_table
from tests.brokers import mosquitto_program
from tests.drivemixd.driving import same_events
from tests.drivemixd.power_loss import stream_through_kills

KILLS, RESTARTS = 100, 5


def main() -> None:
    usage = subprocess.run([mosquitto_program(), "-h"], capture_output=True, text=True).stdout
    rows, good = [], True
    for protocol, lean in ("5", False), ("3.1.1", True):
        with TemporaryDirectory() as folder:
            outcome = stream_through_kills(Path(folder), KILLS, RESTARTS, protocol, lean)
        same = same_events(outcome.events, outcome.expected)
        counts = len(outcome.expected), len(outcome.events), outcome.repeats
        rows.append([protocol, "lean" if lean else "compiled", *counts, "yes" if same else "NO"])
        good &= same
    print_table(
        "Power loss",
        f"A simulated drive with pauses, one sample a message with QoS 1, through {KILLS} random"
        f" `kill -9`s of the daemon and {RESTARTS} clean restarts of {usage.splitlines()[0]},"
        " against an uninterrupted engine.",
        ["MQTT", "Mode", "Events expected", "Received", "Repeats under one id", "The same events"],
        rows,
    )
    sys.exit(not good)


if __name__ == "__main__":
    main()
