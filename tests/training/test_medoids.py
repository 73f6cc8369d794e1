import itertools

import numpy as np
from hypothesis import given
from scipy.spatial.distance import cdist

from drivemix.training.medoids import fit_medoids, stability
from tests.dtw.cases import generators


@given(generators)
def test_no_single_swap_would_do_better(rng):
    points, weights, count = rng.normal(size=(15, 2)), rng.uniform(1, 9, 15), rng.integers(1, 6)
    distances = cdist(points, points)
    found = fit_medoids(distances, weights, count).tolist()
    cost = weights @ distances[found].min(axis=0)
    assert len(set(found)) == count
    for place, other in itertools.product(range(count), range(15)):
        swapped = [*found[:place], other, *found[place + 1 :]]
        assert weights @ distances[swapped].min(axis=0) > cost - 1e-6


def test_copies_count_as_one():
    points = np.array([[0.0], [0], [5], [5], [5]])
    assert points[fit_medoids(cdist(points, points), np.zeros(5), 4)].tolist() == [[0], [5]]


def test_separate_groups_are_stable_and_noise_is_not():
    rng, weights = np.random.default_rng(0), np.ones(90)
    noise = rng.normal(size=(90, 6))
    scores = []
    for points in noise + 30 * (np.arange(90) % 3)[:, None], noise:
        distances = cdist(points, points)
        scores.append(stability(distances, weights, fit_medoids(distances, weights, 3), rng))
    assert scores[0] == 1
    assert scores[1] < 0.7
