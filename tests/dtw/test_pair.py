import subprocess
import sys

import numpy as np
import pytest
from dtaidistance import dtw as peer
from dtaidistance import dtw_ndim as peer_ndim
from hypothesis import given

from drivemix import dtw
from drivemix.errors import InputError
from drivemix.kernels.warping import power_of
from tests.dtw import naive
from tests.dtw.cases import MEASURES, draw, generators, walk

PAIR = np.arange(12.0).reshape(6, 2), np.ones((4, 2))


@pytest.mark.parametrize("measure", MEASURES)
@given(generators)
def test_equals_the_slow_twin_either_way_round(measure, rng):
    (x, y), options = draw(rng, measure)
    expected = pytest.approx(naive.distance(x, y, measure, **options), rel=1e-8)
    assert dtw.distance(x, y, measure, **options) == expected
    assert dtw.distance(y, x, measure, **options) == expected
    assert dtw.distance(x, x, measure, **options) == 0


@pytest.mark.parametrize("band", [None, 0, 1, 9])
@given(generators)
def test_equals_dtaidistance(band, rng):
    x, y = walk(rng, 3, 1, 150), walk(rng, 3, 1, 150)
    window = None if band is None else band + 1
    together = peer_ndim.distance_fast(x, y, window=window)
    apart = sum(
        peer.distance_fast(a.copy(), b.copy(), window=window, use_pruning=False)
        for a, b in zip(x.T, y.T, strict=True)
    )
    assert dtw.distance(x, y, band=band) == pytest.approx(together)
    assert dtw.distance(x, y, "independent", combine="sum", band=band) == pytest.approx(apart)


@pytest.mark.filterwarnings("ignore:h5py")
@pytest.mark.parametrize("band", [None, 2])
@given(generators)
def test_equals_tslearn(band, rng):
    from tslearn.metrics import dtw_path_from_metric

    x, y = walk(rng, 3, 2, 40), walk(rng, 3, 2, 40)
    root, p = rng.normal(size=(3, 3)), rng.choice([1.0, 2.0, 2.5])
    matrix = root @ root.T

    def oracle(metric, **options):
        cells, total = dtw_path_from_metric(x, y, metric, sakoe_chiba_radius=band, **options)
        return [list(cell) for cell in cells], total

    cells, total = oracle("sqeuclidean")
    assert dtw.path(x, y, band=band).tolist() == cells
    assert dtw.distance(x, y, band=band) ** 2 == pytest.approx(total)
    total = oracle("minkowski", p=p)[1]
    assert dtw.distance(x, y, "pnorm", p=p, band=band) == pytest.approx(total)
    total = oracle(lambda a, b: (a - b) @ matrix @ (a - b))[1]
    assert dtw.distance(x, y, "mahalanobis", matrix=matrix, band=band) ** 2 == pytest.approx(total)


@given(generators)
def test_the_vectorised_power_equals_pythons(rng):
    for base, exponent in zip(
        10 ** rng.uniform(-18, 18, 50), 2 ** rng.uniform(-4, 4, 50), strict=True
    ):
        assert power_of(base, exponent) == pytest.approx(base**exponent, rel=1e-12, abs=0)
    assert [power_of(base, 7.0) for base in (0.0, 1e-90, 1.0)] == [0, 0, 1]
    assert power_of(np.inf, 0.5) == np.inf


def test_takes_any_kind_of_array():
    x, y = PAIR
    frozen = x.copy()
    frozen.flags.writeable = False
    forms = [x.tolist(), x.astype(np.int8), x.astype(">f4"), np.asfortranarray(x), frozen]
    assert {dtw.distance(form, y) for form in forms} == {dtw.distance(x, y)}
    assert dtw.distance([0, 1, 2], [0, 2, 2, 2]) == 1


def test_correlation_sees_no_levels_and_no_direction_in_a_constant():
    x = walk(np.random.default_rng(0), 4, 60, 60)
    still = np.full((30, 4), 0.1)
    jitter = np.random.default_rng(0).normal(size=still.shape) * 1e-16
    assert dtw.distance(x, 3 * x + 50, "correlation") == pytest.approx(0, abs=1e-12)
    assert dtw.distance(still, 7 * still + jitter, "correlation") == 0
    assert dtw.distance(x, still, "correlation") == pytest.approx(4 * 0.5)


@pytest.mark.parametrize("measure", ["dependent", "correlation", "derivative"])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 1e200])
def test_refuses_unusable_values_by_place(measure, value):
    x, y = (each.copy() for each in PAIR)
    y[2, 1] = value
    with pytest.raises(InputError, match=r"y has .* at sample 2, signal 1"):
        dtw.distance(x, y, measure)
    with pytest.raises(InputError, match=r"x has .* at sample 2, signal 1"):
        dtw.distance(y, x, measure)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (np.empty((0, 2)), {}, "neither empty"),
        (np.ones((2, 2, 2)), {}, "shape"),
        (3.0, {}, "shape"),
        (np.ones((2, 6)), {}, "2 signals where 6"),
        ([[1, 2], [3]], {}, "real numbers"),
        (PAIR[0] * 1j, {}, "real numbers"),
        (np.ma.masked_equal(PAIR[0], 3), {}, "nan at sample 1"),
        (PAIR[0], {"measure": "dependant"}, "'dependent'"),
        (PAIR[0], {"window": 3}, "window: no such setting"),
        (PAIR[0], {"band": -1}, "band"),
        (PAIR[0], {"band": 0.1}, "band"),
        (PAIR[0], {"p": 1}, "option of pnorm"),
        (PAIR[0], {"weights": [1, 2, 3]}, "2 signals where 3"),
        (PAIR[0], {"weights": [0, 0]}, "above zero"),
        (PAIR[0], {"weights": [1, np.nan]}, "weights"),
        (PAIR[0], {"weights": {"a": 1}}, "weights"),
        (PAIR[0], {"measure": "mahalanobis"}, "dtw.learn"),
        (PAIR[0], {"measure": "adaptive"}, "dtw.learn"),
        (PAIR[0], {"measure": "mahalanobis", "matrix": [[1, 2], [2, 1]]}, "semi-definite"),
        (PAIR[0], {"measure": "mahalanobis", "matrix": [[1, 1], [0, 1]]}, "symmetric"),
        (PAIR[0], {"measure": "mahalanobis", "matrix": [[1, 0]]}, "one size"),
        (PAIR[0] * 1e90, {"measure": "pnorm", "p": 4}, "too large"),
    ],
)
def test_names_the_cause_of_bad_input(x, options, message):
    with pytest.raises(InputError, match=message):
        dtw.distance(x, PAIR[1], **options)


def test_memory_is_linear():
    import tracemalloc

    x = np.random.default_rng(0).normal(size=(5000, 2))
    dtw.distance(x[:5], x[:5])
    tracemalloc.start()
    dtw.distance(x, x[::-1])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * x.nbytes


def test_uncompiled_kernels_agree(monkeypatch):
    script = """
import numpy as np
from drivemix import dtw
from tests.dtw.cases import MEASURES, draw
found = []
for seed, measure in enumerate(MEASURES * 3):
    (x, *rest), options = draw(np.random.default_rng(seed), measure, 4)
    template, alignment = dtw.Search(rest, measure, **options).explain(x)
    found += [template, alignment.distance, alignment.paths[0].sum()]
    found += [dtw.distance(x, rest[0], measure, **options)]
    found += [dtw.pairwise(rest, measure, **options).sum()]
"""
    compiled = {}
    exec(script, compiled)
    monkeypatch.setenv("DRIVEMIX_LEAN", "1")
    script += "import sys; assert 'numba' not in sys.modules; print(*found)"
    lean = subprocess.check_output([sys.executable, "-W", "error", "-c", script], text=True)
    assert list(map(float, lean.split())) == pytest.approx(compiled["found"], rel=1e-9)
