"""`drivemix export`."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Option

from drivemix.cli.options import ConfigFile, Dbcs, Logs, Signals


def export(
    logs: Logs,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE|-", help="A CSV file, or - for the terminal.")
    ],
    signal: Signals = None,
    config: ConfigFile = None,
    dbc: Dbcs = None,
) -> None:
    """Write decoded readings as time,signal,value."""
    from drivemix.atomic import replacing
    from drivemix.config import load_config
    from drivemix.errors import InputError
    from drivemix.formats.drives import find_drives
    from drivemix.formats.export import write_readings
    from drivemix.text import printable

    settings = load_config(config, dbc)
    found = find_drives(logs, settings)
    drives = found.require_drives()
    to_terminal = str(output) == "-"
    inputs = [*logs, *(file for drive in drives for file in drive.files)]
    if not to_terminal and output.exists() and any(map(output.samefile, inputs)):
        raise InputError(f"{output} is one of the logs; write to another file")
    with nullcontext(sys.stdout.buffer) if to_terminal else replacing(output) as stream:
        notes = write_readings(stream, drives, signal or [], settings)
    for note in [*found.unusable, *found.duplicates, *notes]:
        print(f"drivemix: {printable(note)}", file=sys.stderr)
