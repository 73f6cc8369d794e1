"""The two classes of river that the observers use, without the rest of their packages.

`import river.drift` also loads scipy.stats and river's data sets: 80 MB and most of a second.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any


def _river_module(package: str, module: str) -> Any:
    """Import one file of a river package under a private name, which skips its `__init__`."""
    alias = f"_drivemix_river_{package}"
    spec = ModuleSpec(alias, None, is_package=True)
    spec.submodule_search_locations = [str(Path(import_module("river").__path__[0], package))]
    sys.modules.setdefault(alias, module_from_spec(spec))
    return import_module(f"{alias}.{module}")


def adwin(**settings: float) -> Any:
    return _river_module("drift", "adwin").ADWIN(**settings)


def dbstream(**settings: float) -> Any:
    return _river_module("cluster", "dbstream").DBSTREAM(**settings)
