import numpy as np
import pytest

from engine.errors import Refusal
from engine.tensor.descriptors import covariance
from engine.tensor.matrices import checked_matrices, correlations, geometric_mean

FEATURES = np.random.default_rng(0).normal(size=(50, 3)) * [1, 10, 100] + 5


def test_covariance_leaves_out_incomplete_rows():
    gappy = np.vstack([FEATURES, [np.nan, 1, 1], [1, np.inf, 1]])
    assert covariance(gappy) == pytest.approx(np.cov(FEATURES.T))


def test_a_still_feature_needs_the_ridge():
    still = FEATURES * [1, 1, 0]
    with pytest.raises(Refusal, match="ridge"):
        checked_matrices([covariance(still)], "S")
    assert checked_matrices([covariance(still, ridge=0.01)], "S")[0, 2, 2] == 0.01


@pytest.mark.parametrize("features", [FEATURES[:1], FEATURES[:, 0], FEATURES * np.nan])
def test_too_little_is_refused(features):
    with pytest.raises(Refusal):
        covariance(features)


def test_correlations_have_no_units():
    assert correlations(covariance(FEATURES)) == pytest.approx(np.corrcoef(FEATURES.T))


def test_the_geometric_mean_of_diagonal_matrices_is_that_of_their_entries():
    matrices = np.array([np.diag([1.0, 1e-12]), np.diag([100.0, 1e-6])])
    assert np.diag(geometric_mean(matrices)) / [10, 1e-9] == pytest.approx(1)
