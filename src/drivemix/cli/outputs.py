"""Refuse, before any work is done, to write where it would destroy something."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from drivemix.errors import InputError
from drivemix.formats.folders import list_files

_DOCUMENTS = {".json", ".jsonl", ".ndjson", ".html", ".htm", ".xml"}


def check_outputs(
    documents: Sequence[Path | None], inputs: Iterable[Path | None], table: Path | None = None
) -> None:
    """`documents` will hold JSON or markup. Of an input folder, all logs count."""
    given = list(filter(None, inputs))
    within, _ = list_files(path for path in given if path.is_dir())
    taken = {path.resolve(): "an input" for path in [*given, *within]}
    for path in filter(None, [*documents, table]):
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a file to write")
        if path.resolve() in taken:
            raise InputError(f"{path} is also {taken[path.resolve()]}; write to another file")
        if path.is_file() and _is_something_else(path, path in documents):
            raise InputError(f"{path} holds something else; delete it, or write to another file")
        taken[path.resolve()] = "another output"


def _is_something_else(path: Path, document: bool) -> bool:
    """With the output's name forgotten, `-o logs/*` would replace the first log."""
    if not document:
        return path.suffix.lower() == ".dbc"
    with path.open("rb") as stream:
        return path.suffix.lower() not in _DOCUMENTS and stream.read(1) not in b"{<"
