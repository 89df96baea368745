"""Default curves on real data, each beside the error found by training on a whole split."""

import pandas as pd
from live_data import data_parser, load, with_preprocessing
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit, cross_val_score

from sklearn_lcx import PowerLawLearningCurve

SHUFFLED = KFold(5, shuffle=True, random_state=0)
PROBLEMS = {
    "letter": (HistGradientBoostingClassifier(max_iter=30), "accuracy", SHUFFLED),
    "adult": (HistGradientBoostingClassifier(), "neg_log_loss", SHUFFLED),
    "shuttle": (HistGradientBoostingClassifier(), "accuracy", SHUFFLED),
    "diamonds": (HistGradientBoostingRegressor(), "neg_root_mean_squared_error", SHUFFLED),
    "flights": (HistGradientBoostingClassifier(), "roc_auc", TimeSeriesSplit(5, test_size=10_000)),
    "insteval": (HistGradientBoostingRegressor(), "r2", GroupKFold()),
}


def main() -> None:
    folder = data_parser(__doc__).parse_args().data
    rows = []
    for name, (model, scoring, cv) in PROBLEMS.items():
        X, y = load(name, folder)
        groups = X.pop("student") if name == "insteval" else None
        model = with_preprocessing(model.set_params(random_state=0), X)
        options = {"scoring": scoring, "cv": cv, "n_jobs": -1}
        curve = PowerLawLearningCurve(model, random_state=0, **options).fit(X, y, groups=groups)
        size = len(list(cv.split(X, y, groups))[2][0])
        measured = cross_val_score(model, X, y, groups=groups, **options).mean()
        forecast = (curve.predict_score(size), *curve.predict_score_interval(size))
        rows.append((name, curve.train_sizes_[-1], size, *forecast, measured, curve.law_.misfit))
    columns = ["data", "from", "to", "forecast", "low", "high", "measured", "misfit"]
    print(pd.DataFrame(rows, columns=columns).round(4).to_string(index=False))


if __name__ == "__main__":
    main()
