"""Fixtures for the whole suite."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public recordings that docs/development.md describes."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("DRIVEMIX_DATA", default))
    if not folder.is_dir():
        pytest.skip("the public recordings are not here")
    return folder
