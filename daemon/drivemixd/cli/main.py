"""The entry point of `drivemixd`."""

from drivemix.cli.program import run_program
from drivemixd.cli.check import check
from drivemixd.cli.demo import demo
from drivemixd.cli.export import export
from drivemixd.cli.play import play
from drivemixd.cli.run import run
from drivemixd.cli.schema import schema
from drivemixd.cli.tests import tests


def main() -> None:
    summary = "Judge test drives live, from vehicle signals on an MQTT broker."
    run_program("drivemixd", summary, [run, check, play, tests, export, demo, schema])
