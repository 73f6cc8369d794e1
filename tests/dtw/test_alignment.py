import numpy as np
import pytest
from hypothesis import given

from drivemix import dtw
from drivemix.errors import InputError
from tests.dtw import naive
from tests.dtw.cases import MEASURES, draw, generators, walk


@pytest.mark.parametrize("measure", [name for name in MEASURES if name != "correlation"])
@given(generators)
def test_paths_join_the_corners_in_single_steps(measure, rng):
    (x, y), options = draw(rng, measure)
    found = dtw.align(x, y, measure, **options)
    assert found.distance == dtw.distance(x, y, measure, **options)
    assert found.contributions.sum() == pytest.approx(1 if found.distance else 0)
    for cells in found.paths:
        assert cells[[0, -1]].tolist() == [[0, 0], [len(x) - 1, len(y) - 1]]
        assert set(map(tuple, np.diff(cells, axis=0))) <= {(0, 1), (1, 0), (1, 1)}
        assert np.ptp(cells @ [1, -1]) <= 2 * options.get("band", 99) + abs(len(x) - len(y))


@pytest.mark.parametrize("band", [None, 0, 2])
@given(generators)
def test_paths_cost_the_distance_and_contributions_split_it(band, rng):
    x, y = walk(rng, 3), walk(rng, 3)

    def check(parts, measure, root=1, **options):
        found = dtw.align(x, y, measure, band=band, **options)
        expected = parts([x[cells[:, 0]] - y[cells[:, 1]] for cells in found.paths])
        assert found.contributions * found.distance**root == pytest.approx(expected)

    check(lambda gaps: (gaps[0] ** 2).sum(axis=0), "dependent", root=2)
    check(lambda gaps: abs(gaps[0]).sum(axis=0), "pnorm", p=1)
    check(lambda gaps: (gaps[0].T ** 2 / np.linalg.norm(gaps[0], axis=1)).sum(axis=1), "pnorm")
    check(
        lambda gaps: [np.linalg.norm(each[:, signal]) for signal, each in enumerate(gaps)],
        "independent",
        combine="sum",
    )


def test_the_signal_that_differs_gets_the_blame():
    x = walk(np.random.default_rng(0), 3, 30, 30)
    for measure in ["dependent", "pnorm", "independent", "derivative"]:
        assert dtw.align(x, x + np.array([0, 0.01, 0]), measure).contributions[1] > 0.999
    assert not dtw.align(x, x).contributions.any()


def test_correlation_matches_pieces_by_their_first_samples():
    x = walk(np.random.default_rng(0), 3, 80, 80)
    starts = np.cumsum([0, *map(len, naive.bottom_up(x, 4, 2))])[:-1]
    assert dtw.path(x, x, "correlation").T.tolist() == [list(starts)] * 2
    assert dtw.align(x, x, "correlation").contributions is None


def test_a_long_path_needs_a_band():
    x = np.arange(20_000.0)
    with pytest.raises(InputError, match="band"):
        dtw.path(x, x)
    assert len(dtw.path(x, x, band=5)) == len(x)


def test_path_points_to_align_where_there_are_several():
    with pytest.raises(InputError, match="align"):
        dtw.path(np.eye(2), np.eye(2), "independent")
