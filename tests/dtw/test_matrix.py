import numpy as np
import pytest

from drivemix import dtw
from drivemix.errors import InputError
from tests.dtw.cases import MEASURES, draw


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("jobs", [1, 3, None])
def test_holds_the_distance_of_each_pair(measure, jobs):
    series, options = draw(np.random.default_rng(jobs or 0), measure, 7)
    expected = np.array([[dtw.distance(x, y, measure, **options) for y in series] for x in series])
    assert dtw.pairwise(series, measure, jobs=jobs, **options) == pytest.approx(expected)
    across = dtw.pairwise(series[:2], measure, others=series, jobs=jobs, **options)
    assert across == pytest.approx(expected[:2])


def test_draws_progress_only_on_request_and_not_on_standard_output(capsys):
    series = np.ones((5, 4, 2))
    dtw.pairwise(series)
    assert "pairs" not in capsys.readouterr().err
    dtw.pairwise(series, progress=True)
    out, err = capsys.readouterr()
    assert not out
    assert "10 pairs" in err
    assert "100%" in err


def test_one_series_gives_a_zero():
    assert dtw.pairwise([[1, 2]]).tolist() == [[0]]


def test_refuses_a_matrix_that_memory_would_not_hold():
    with pytest.raises(InputError, match="sample"):
        dtw.pairwise(np.ones((20_000, 1, 1)))
