"""One seed fixes everything random, however deep."""

import numpy as np
import pytest
from helpers import errors_of
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.ensemble import VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.tree import ExtraTreeClassifier

from sklearn_lcx._measure.seeding import seeded_clone

X, y = make_classification(600, 6, random_state=0)
MODELS = {
    "splitter": CalibratedClassifierCV(GaussianNB(), cv=KFold(2, shuffle=True)),
    "grid": GridSearchCV(
        Pipeline([("last", GaussianNB())]), {"last": [ExtraTreeClassifier(max_depth=3)]}, cv=2
    ),
    "encoder": make_pipeline(TargetEncoder(cv=2), GaussianNB()),
}


@pytest.mark.parametrize("name", MODELS)
def test_two_runs_with_one_seed_agree(wrap, name):
    estimator = wrap(MODELS[name], scoring="neg_log_loss", cv=2, refit=True)
    before, runs = repr(estimator), []
    for _ in range(2):
        estimator.fit((3 * X).round(), y)
        runs.append([errors_of(estimator), estimator.predict_proba(X.round())])
    np.testing.assert_equal(*runs)
    assert repr(estimator) == before


def test_a_step_has_one_seed_whatever_follows_and_twins_have_two():
    twins = VotingClassifier([(name, ExtraTreeClassifier()) for name in "ab"])
    plain, voting = (
        seeded_clone(Pipeline([("z", PCA()), ("a", last)]), 0, y) for last in (GaussianNB(), twins)
    )
    assert plain[0].random_state == voting[0].random_state is not None
    assert len({tree.random_state for _, tree in voting[1].estimators} - {None}) == 2


def test_the_users_own_seeds_and_frozen_models_are_left_alone():
    frozen = PCA().fit(X)
    model = make_pipeline(FrozenEstimator(frozen), ExtraTreeClassifier(random_state=7))
    assert seeded_clone(model, 0, y)[1].random_state == 7
    assert frozen.random_state is None
