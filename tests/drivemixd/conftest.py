import pytest

from tests.brokers import Mosquitto, Subscriber, any_broker
from tests.drivemixd.offline import Offline


@pytest.fixture
def broker(tmp_path):
    with any_broker(tmp_path) as broker:
        yield broker


@pytest.fixture
def subscriber(broker):
    with Subscriber(broker.url) as subscriber:
        yield subscriber


@pytest.fixture
def mosquitto(tmp_path):
    """For tests that need sessions or restarts."""
    with Mosquitto(tmp_path) as broker:
        yield broker


@pytest.fixture
def watcher(mosquitto):
    with Subscriber(mosquitto.url) as subscriber:
        yield subscriber


@pytest.fixture
def offline(tmp_path):
    daemon = Offline(tmp_path, max_vehicles=3)
    with daemon.stack:
        yield daemon
