from pathlib import Path

import pytest

from drivemix.config import Config
from drivemix.errors import InputError
from drivemixd.settings import load_settings


def test_flags_beat_the_environment_which_beats_the_file(monkeypatch):
    config = Config(daemon={"name": "file", "commit_s": 2, "silence_s": 5, "protocol": 5})
    monkeypatch.setenv("DRIVEMIXD_NAME", "environment")
    monkeypatch.setenv("DRIVEMIXD_COMMIT_S", "3")
    monkeypatch.setenv("DRIVEMIXD_HTTP_ALLOWED_HOSTS", "a,b")
    settings = load_settings(config, name="flag", commit_s=None)
    assert (settings.name, settings.commit_s, settings.silence_s) == ("flag", 3, 5)
    assert (settings.protocol, settings.http_allowed_hosts) == ("5", ["a", "b"])


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"brokr": ""}, 'did you mean "broker"'),
        ({"password": "hunter2"}, 'did you mean "password_file"'),
        ({"broker": "localhost:1883"}, "write it as mqtt://HOST:PORT"),
        ({"broker": "mqtt://me:hunter2@localhost"}, "use --password-file"),
        ({"broker": "mqtt://me:hunter2/x@localhost"}, "write it as mqtt://HOST:PORT"),
        ({"ca_file": "ca.pem"}, "need a broker URL with mqtts://"),
        ({"name": "a/#"}, "name: "),
        ({"commit_s": 0}, "commit_s: "),
    ],
)
def test_a_bad_setting_is_named_without_its_value(table, cause):
    with pytest.raises(InputError, match=cause) as raised:
        load_settings(Config(daemon=table))
    assert "hunter2" not in str(raised.value)


def test_paths_in_the_file_are_relative_to_it(tmp_path):
    config = Config(daemon={"model": "model.json", "state_dir": "state"})
    settings = load_settings(config, tmp_path / "config.toml", state_dir=Path("here"))
    assert (settings.model, settings.state_dir) == (tmp_path / "model.json", Path("here"))
