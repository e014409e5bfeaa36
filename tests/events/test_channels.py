import numpy as np
import pytest
from sklearn.linear_model import Ridge

from weaklabel.events.channels import _PENALTIES, fit_channel


@pytest.mark.parametrize("width", [5, 200])
def test_scores_are_those_of_ridge_models_that_did_not_see_the_fold(width):
    rng = np.random.default_rng(0)
    features, folds = rng.normal(3, size=(60, width)), np.arange(60) % 3
    present = features[:, :2] > 3
    fit, targets = fit_channel(features, present, folds), 2.0 * present - 1
    penalties = _PENALTIES * features.var(axis=0).sum()
    (alpha,) = [a for a in penalties if np.allclose(Ridge(a).fit(features, targets).coef_.T, fit.weights)]
    train = folds != 0
    expected = Ridge(alpha).fit(features[train], targets[train]).predict(features[~train])
    np.testing.assert_allclose(fit.held_out[~train], expected - targets[train].mean(axis=0), atol=1e-9)
