"""Time a whole command, and watch its memory."""

import os
import subprocess
import time
from pathlib import Path

from tests.commands import command_line


def timed(*arguments: object, env: dict[str, str] | None = None) -> tuple[float, float]:
    """Wall seconds and peak resident MB of one `drivemix` or `drivemixd` command."""
    started, peak_kb = time.perf_counter(), 0
    process = subprocess.Popen(
        command_line(*arguments),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | (env or {}),
    )
    # The usage that `wait4` reports would include the memory of this process before the exec.
    while process.poll() is None:
        for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
            if line.startswith("VmHWM"):
                peak_kb = int(line.split()[1])
        time.sleep(0.004)
    if process.returncode:
        raise SystemExit(f"{arguments} ended with {process.returncode}")
    return time.perf_counter() - started, peak_kb * 1024 / 1e6
