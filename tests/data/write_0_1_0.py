"""Write the files in 0.1.0/. Run it from tests/, with release 0.1.0 installed:

python -m data.write_0_1_0
"""

import json
import pickle
import shutil
import tempfile
import warnings
from pathlib import Path

import joblib
import numpy as np
from helpers import SIZES, LawClassifier, LawRegressor, exact_scores, numbered_rows

import sklearn_lcx as lcx

FOLDER = Path(__file__).with_name("0.1.0")
X, y = numbered_rows(300)
AHEAD = [100, 10_000, np.inf]


def curve(**options):
    options = {"train_sizes": [50, 100, 200], "n_repeats": 2, "random_state": 0} | options
    return lcx.PowerLawLearningCurve(LawClassifier(0.2), **options)


def make_objects():
    law = lcx.fit_power_law(SIZES, *exact_scores(0.1, 1, 0.5, 0.5), n_test=500)
    classifiers = [("law", LawClassifier()), ("broken", LawClassifier(alpha="not a number"))]
    regressors = [("good", LawRegressor(0.05)), ("poor", LawRegressor(0.1))]
    grid = {"law__a": [0.1, 0.3]}
    return {
        "curve": curve(refit=True).fit(X, y),
        "cortes_curve": curve(method="cortes").fit(X, y),
        "unfitted_curve": curve(),
        "law": law,
        "diagnosis": law.diagnose(0.05),
        "required_size": law.required_size(0.12),
        "interval": law.predict_interval(AHEAD),
        "display": lcx.PowerLawDisplay(law),
        "race_display": lcx.RaceDisplay({"only": law}, 1e5),
        "classifier": lcx.ClassifierSelector(classifiers, param_grid=grid, random_state=0).fit(
            X, y
        ),
        "regressor": lcx.RegressorSelector(regressors, random_state=0).fit(X, y),
    }


def answers(one):
    """What an object tells its user, by name."""
    if isinstance(one, lcx.PowerLaw):
        asked = ["predict_error", "predict_train_error", "predict_interval", "predict_score"]
        found = {name: getattr(one, name)(AHEAD) for name in asked}
        return found | {"errors": one.observed.test_errors}
    if isinstance(one, tuple):
        return one._asdict()
    found = {}
    for name, value in vars(one).items():
        if isinstance(value, lcx.PowerLaw):
            found |= {f"{name}.{key}": answer for key, answer in answers(value).items()}
        elif name in ("laws", "laws_"):
            found |= {f"{c}.{key}": a for c in value for key, a in answers(value[c]).items()}
        elif name == "results_":
            found |= {f"{name}.{key}": column for key, column in value.items()}
        elif not name.startswith("_") and "estimator" not in name:
            found[name] = value
    if hasattr(one, "predict"):
        found |= {"predict": one.predict(X[:20]), "score": one.score(X, y)}
    if hasattr(one, "law_"):
        found |= {"seconds": one.predict_fit_time(1000)}
    return {name: np.asarray(value).tolist() for name, value in found.items()}


if __name__ == "__main__":
    assert lcx.__version__ == "0.1.0"
    warnings.simplefilter("ignore")
    FOLDER.mkdir(exist_ok=True)
    objects = make_objects()
    joblib.dump(objects, FOLDER / "objects.joblib", compress=3)
    (FOLDER / "objects.pickle").write_bytes(pickle.dumps(objects))
    expected = {name: answers(one) for name, one in objects.items()}
    (FOLDER / "answers.json").write_text(json.dumps(expected, default=np.ndarray.tolist) + "\n")
    with tempfile.TemporaryDirectory() as memory:
        curve(memory=memory, refit=True).fit(X, y)
        shutil.make_archive(FOLDER / "memory", "zip", memory)
