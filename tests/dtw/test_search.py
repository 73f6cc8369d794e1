import numpy as np
import pytest
from hypothesis import given

from drivemix import dtw
from drivemix.errors import InputError
from tests.dtw.cases import MEASURES, draw, generators, walk


def brute_force(x, templates, measure, **options):
    if measure == "adaptive":
        threshold, combine = options.pop("threshold"), options.pop("combine")
        together = brute_force(x, templates, "dependent", **options)
        apart = brute_force(x, templates, "independent", combine=combine, **options)
        return apart if together[1] > threshold * apart[1] else together
    distances = [dtw.distance(x, template, measure, **options) for template in templates]
    return np.argmin(distances), min(distances)


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("kind", ["walks", "ties", "constants", "lookalikes"])
@given(generators)
def test_finds_what_brute_force_does(measure, kind, rng):
    series, options = draw(rng, measure, 14)
    if kind == "ties":
        series = [np.round(series[index] / 6) for index in rng.integers(0, 14, 14)]
    elif kind == "constants":
        series = [np.full_like(each, 1e6 + 0.1 * rng.integers(3)) for each in series]
    elif kind == "lookalikes":
        series = [each - each.mean(axis=0) for each in series]
    x, *templates = series
    expected = brute_force(x, templates, measure, **options)
    assert dtw.nearest(x, templates, measure, **options) == expected


@given(generators)
def test_among_limits_the_search(rng):
    (x, *templates), options = draw(rng, "dependent", 9)
    among = rng.permutation(8) < rng.integers(1, 8)
    places = np.flatnonzero(among)
    place, distance = brute_force(x, [templates[i] for i in places], "dependent", **options)
    search = dtw.Search(templates, **options)
    template, alignment = search.explain(x, among)
    assert search.nearest(x, among) == (template, alignment.distance) == (places[place], distance)
    assert np.array_equal(alignment.paths[0], dtw.path(x, templates[template], **options))


def test_short_templates_are_not_favoured_by_default():
    templates = [np.full(10, 1.0), np.full(100, 0.6)]
    assert dtw.nearest(np.zeros(10), templates).template == 1
    assert dtw.nearest(np.zeros(10), templates, normalise=False).template == 0


def test_refuses_bad_input():
    good = np.ones((3, 2))
    for templates, message in [
        ([], "empty"),
        ([good, good * np.nan], r"templates\[1\] has nan"),
        ([good, good.T], r"templates\[1\] has 3 signals"),
    ]:
        with pytest.raises(InputError, match=message):
            dtw.Search(templates)
    with pytest.raises(InputError, match="x has inf"):
        dtw.nearest(good * np.inf, [good])
    for among in [[False, False], [True], [0, 1]]:
        with pytest.raises(InputError, match="among"):
            dtw.Search([good, good]).nearest(good, among)


@pytest.mark.parametrize("band", [None, 0, 20])
@given(generators)
def test_long_series_are_pruned_on_both_sides_without_loss(band, rng):
    shape = walk(rng, 2, 300, 300)
    x, *templates = (
        shape.repeat(rng.poisson(0.5, 300) + 60 * (rng.random(300) < 0.004), axis=0)
        + rng.normal(size=2) / 10
        for _ in range(10)
    )
    expected = brute_force(x, templates, "dependent", band=band, normalise=True)
    assert dtw.nearest(x, templates, band=band) == expected
