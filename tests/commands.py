"""Run the installed commands as a user would."""

import subprocess
import sysconfig
from pathlib import Path


def command_line(program, *arguments):
    return [str(Path(sysconfig.get_path("scripts")) / program), *map(str, arguments)]


def run(program, *arguments, code=0, **options):
    done = subprocess.run(
        command_line(program, *arguments), capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode == code, done.stderr
    return done
