"""Does this test drive use the vehicle the way the fleet does?

`train` learns a `Model` from fleet logs. An `Engine` judges one test against it, reading by
reading, and `replay` does that for recorded logs. Each name is imported when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from drivemix.config import Config, load_config
    from drivemix.engine import Engine
    from drivemix.errors import InputError
    from drivemix.model import Model, load_model
    from drivemix.records import Mark, Readings
    from drivemix.replaying import replay
    from drivemix.training.train import train

__all__ = [
    "Config",
    "Engine",
    "InputError",
    "Mark",
    "Model",
    "Readings",
    "load_config",
    "load_model",
    "replay",
    "train",
]

_HOMES = {
    "Config": "config",
    "load_config": "config",
    "Engine": "engine",
    "InputError": "errors",
    "Model": "model",
    "load_model": "model",
    "Mark": "records",
    "Readings": "records",
    "replay": "replaying",
    "train": "training.train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'drivemix' has no attribute {name!r}")
    return getattr(import_module(f"drivemix.{_HOMES[name]}"), name)
