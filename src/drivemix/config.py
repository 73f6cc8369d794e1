"""The configuration file: how one source maps onto a model, and what training should build."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from drivemix.errors import InputError, first_problem
from drivemix.settings import Age, Cutting, Derived, Rule, SignalTiming, Strict, Timing


class SignalSource(SignalTiming):
    """Where one of the model's signals is found in this source, and how it is read."""

    names: list[str] = []
    """Other names for the signal."""
    unit: str | None = None
    """The source's unit, where it gives none or a wrong one."""
    values: dict[str, float] = {}
    """Text or numbers to replace: `{ on = 1, off = 0 }`."""
    invalid: list[float] = []
    """Values that mean "not available"."""


class Train(Strict):
    """What a model is made of. Options of `drivemix train` take precedence."""

    signals: list[str] = []
    speed: str | None = None
    derived: dict[str, Derived] = {}
    cutting: Cutting = Cutting()
    rule: Rule = Rule()


class Config(Strict):
    dbc: list[str] = []
    """`FILE` or `BUS=FILE`."""
    reorder_s: float = Field(default=2.0, ge=0, le=120)
    quiet_s: Age | None = None
    signals: dict[str, SignalSource] = {}
    train: Train = Train()
    daemon: dict[str, Any] = {}
    """Read by `drivemixd`."""
    live: dict[str, Any] = {}
    """Read by `drivemixd`."""

    @property
    def timing(self) -> Timing:
        signals = {
            name: SignalTiming(hold=source.hold, max_age_s=source.max_age_s)
            for name, source in self.signals.items()
        }
        return Timing(reorder_s=self.reorder_s, quiet_s=self.quiet_s, signals=signals)


def load_config(path: Path | None, dbc: list[str] | None = None) -> Config:
    """Read `--config` and add `--dbc`."""
    try:
        config = Config.model_validate(tomllib.loads(path.read_text()) if path else {})
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error)}") from error
    return config.model_copy(update={"dbc": [*config.dbc, *(dbc or [])]})
