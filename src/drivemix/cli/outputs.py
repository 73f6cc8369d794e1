"""Refuse, before any work is done, to write where it would destroy something."""

from collections.abc import Iterable
from pathlib import Path

from drivemix.errors import InputError


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    taken = {path.resolve(): "an input" for path in inputs if path}
    for path in filter(None, outputs):
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a file to write")
        if path.resolve() in taken:
            raise InputError(f"{path} is also {taken[path.resolve()]}; write to another file")
        taken[path.resolve()] = "another output"
