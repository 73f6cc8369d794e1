"""The entry point of `drivemix`."""

from drivemix.cli.compare import compare
from drivemix.cli.export import export
from drivemix.cli.inspect import inspect
from drivemix.cli.program import run_program
from drivemix.cli.replay import replay
from drivemix.cli.schema import schema
from drivemix.cli.simulate import simulate
from drivemix.cli.train import train


def main() -> None:
    summary = "Learn how a fleet is driven, and judge recorded test drives against it."
    run_program("drivemix", summary, [inspect, train, replay, compare, export, simulate, schema])
