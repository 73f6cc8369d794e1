"""Run the engine's cutter over a drive."""

from collections import Counter
from collections.abc import Iterator

from drivemix.config import Config
from drivemix.cutter import Cutter
from drivemix.formats.cache import read_cached
from drivemix.formats.drives import Drive
from drivemix.formats.log import Channel
from drivemix.frontend import Frontend
from drivemix.records import Mark
from drivemix.segments import Omission, Segments


def cut_drive(
    drive: Drive, frontend: Frontend, config: Config, cutter: Cutter | None = None
) -> Iterator[Segments | Omission]:
    """Pass a fresh `cutter` to read its counts afterwards."""
    cutter = cutter or Cutter(frontend, config.timing)
    wanted = [Channel(each.name, each.unit) for each in frontend.inputs]
    for record in read_cached(drive, wanted, config, Counter()):
        yield from cutter.push(record)
    yield from cutter.push(Mark("end"))
