"""The noise of a score, and of the difference between two."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, Ridge

from sklearn_lcx._measure.measurement import N_BLOCKS
from sklearn_lcx._measure.scoring import Scorer

X, y = make_classification(101_000, 6, weights=[0.8], flip_y=0.1, random_state=0)


@pytest.mark.parametrize(
    "name",
    [
        *("accuracy", "balanced_accuracy", "f1", "roc_auc", "neg_log_loss", "neg_brier_score"),
        *("neg_mean_squared_error", "neg_root_mean_squared_error", "neg_mean_absolute_error"),
    ],
)
def test_the_stated_noise_of_a_difference_is_the_real_one(name):
    kind = Ridge if "mean" in name else LogisticRegression
    models = [kind().fit(X[:size], y[:size]) for size in (60, 1000)]
    scorer = Scorer.resolve(name, None, models[0])
    differences, stated = [], []
    for rows in np.arange(1000, len(y)).reshape(50, -1):
        options = {"blocks": rows % N_BLOCKS, "unscored": ()}
        found = [scorer.evaluate(model, X[rows], y[rows], {}, **options) for model in models]
        errors = scorer.metric.flip([one.score for one in found])
        differences.append(errors[0] - errors[1])
        stated.append(
            np.linalg.norm(errors[0] * found[0].influence - errors[1] * found[1].influence)
        )
    assert np.mean(stated) == pytest.approx(np.std(differences), rel=0.35)
