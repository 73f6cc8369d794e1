import can
import cantools
import numpy as np
import pytest

from drivemix.errors import InputError
from drivemix.simulation.drive import SIGNALS, simulate_drive
from drivemix.simulation.fleet import DBC_NAME, write_fleet
from tests.commands import run


def test_both_formats_hold_exactly_the_simulated_values(tmp_path):
    table, log = write_fleet(tmp_path, 1, 2, 7, ["csv", "candump"], driver="harsh")
    time_s, values = simulate_drive((7, 1), 2, driver="harsh")
    written = np.loadtxt(table, delimiter=",", skiprows=1)
    np.testing.assert_array_equal(written, np.column_stack([time_s, values]))

    database, rows = cantools.database.load_file(tmp_path / DBC_NAME), {}
    with can.CanutilsLogReader(log) as frames:
        for frame in frames:
            decoded = database.decode_message(frame.arbitration_id, frame.data)
            rows.setdefault(frame.timestamp, {}).update(decoded)
    assert [[row[name] for name, _ in SIGNALS] for row in rows.values()] == values.tolist()
    np.testing.assert_allclose(np.array(list(rows)) - min(rows), time_s, atol=1e-6)
    assert {(s.name, s.unit) for m in database.messages for s in m.signals} == set(SIGNALS)


def test_logs_start_hours_apart(tmp_path):
    logs = write_fleet(tmp_path, 5, 0.5, formats=["candump"])
    starts = [float(log.read_text().split(")")[0][1:]) for log in logs]
    assert np.diff(starts).min() > 3 * 3600


@pytest.mark.parametrize("name", ["trip-02.log", DBC_NAME])
def test_a_file_in_the_way_stops_all_writing(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=name):
        write_fleet(tmp_path, 2, 0.5, formats=["candump"])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_command_leaves_a_folder_in_use_alone(tmp_path):
    (tmp_path / "test").mkdir()
    (tmp_path / "test" / "real.csv").write_text("mine")
    assert "is not empty" in run("drivemix", "simulate", "-o", tmp_path, code=2).stderr
    assert [path.name for path in tmp_path.rglob("*.*")] == ["real.csv"]
