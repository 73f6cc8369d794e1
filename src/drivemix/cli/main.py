"""The entry point of `drivemix`."""

from importlib import import_module
from pkgutil import iter_modules

from drivemix import cli
from drivemix.cli.program import run_program


def main() -> None:
    modules = {m.name: import_module(f"drivemix.cli.{m.name}") for m in iter_modules(cli.__path__)}
    commands = [getattr(m, n) for n, m in modules.items() if n != "main" and hasattr(m, n)]
    run_program("drivemix", "", commands)
