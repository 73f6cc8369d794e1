import pytest

from drivemix.config import load_config
from drivemix.errors import InputError
from tests.reading import read, write

TEXT = '# Prüfstand\n[signals."Öl"]\nunit = "°C"\nhold = true\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_as_editors_save_it(encoding, line_end, tmp_path):
    path = write(tmp_path / "car.toml", TEXT.replace("\n", line_end).encode(encoding))
    assert load_config(path).source(" öl").unit == "°C"


def test_dbc_paths_are_relative_to_the_file_but_options_are_not(tmp_path):
    path = write(tmp_path / "car.toml", "dbc = ['car.dbc', 'can1=buses\\body.dbc', '/a=b/c.dbc']")
    own = [f"{tmp_path}/car.dbc", f"can1={tmp_path}/buses/body.dbc", "/a=b/c.dbc"]
    assert load_config(path, ["more.dbc"]).dbc == [*own, "more.dbc"]


def test_a_dbc_after_a_bus_may_be_in_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write(tmp_path / "car.dbc", 'BO_ 1 M: 1 X\n SG_ v : 0|8@1+ (2,0) [0|0] "" X\n')
    log = write(tmp_path / "trip.log", "(1.0) can0 001#05\n")
    assert read(log, dbc=["can0=~/car.dbc"]) == ([(1, "v", 10)], {})


def test_as_pasted_from_a_page(tmp_path):
    path = write(tmp_path / "car.toml", '[table]\ntime_unit\xa0=\xa0"MS"')
    assert load_config(path).table.time_unit == "ms"


def test_a_section_may_be_named_like_the_header(tmp_path):
    config = load_config(write(tmp_path / "car.toml", '[signals."Speed [km/h]"]\nhold = true'))
    assert config.timing.signals["Speed"].hold


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("[signals.a]\nhodl = true", "signals.a.hodl: no such setting"),
        ("[signals.a]\n[signals.A]", "differ only in case"),
        ('dbc = ["C:\\data\\car.dbc"]', "single quotes"),
        ("dbc = [\u201ccar.dbc\u201d]", "straight quotes"),
        ("dbc = " + "[" * 5000, "not valid TOML"),
        ("#" * 2_000_000, "too large"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named(text, problem, tmp_path):
    with pytest.raises(InputError, match=f"car.toml.*{problem}"):
        load_config(write(tmp_path / "car.toml", text))
