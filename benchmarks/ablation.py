"""What each part of the race earns, how well it is calibrated, and how it serves each scorer.

Most changes trade speed against regret. So the loss from a change is the regret that it adds, in
points, less 0.2 points for each factor e of speed that it gains: the slope of the race's own
trade-off. Standard errors are between data sets.
"""

from typing import Any

import numpy as np
import pandas as pd
from build_comparison import recordings_parser
from problems import MIN_ROWS_FOR_A_16TH, REGRET_CAP, lcdb_problems
from recordings import recording_paths
from simulated_races import Setting, run_races

from sklearn_lcx._race.features import paired_variance
from sklearn_lcx._race.posterior import decode

EXCHANGE = 0.2
SEARCHES = {
    "timed": Setting(is_full=True, timed=True),
    "defaults": Setting(),
    "1/16": Setting(share=16),
}


def unpaired(*arguments: np.ndarray) -> np.ndarray:
    return paired_variance(*arguments)[[1, 1]]


def measured_order(outputs: np.ndarray, log_ratio: np.ndarray, noise: np.ndarray) -> tuple:
    centre, *rest = decode(outputs, log_ratio, noise)
    return 0 * centre + log_ratio[:, None], *rest


# Where taking a part away also lowers every promise or price, PRICE makes up for it.
CHANGES: dict[str, dict[str, Any]] = {
    "none": {},
    "the measured order, not the learnt one": {"posterior.decode": measured_order},
    "noise not paired": {"features.paired_variance": unpaired},
    "half the price": {"race.PRICE": 3},
    "twice the price": {"race.PRICE": 12},
    "no largest promise": {"race.LARGEST_PROMISE": 1e6, "race.PRICE": 9},
    "no crowding": {"race.CROWDING": 0, "race.PRICE": 8},
    "those ahead do not crowd": {"race.AHEAD": 0},
    "no confirmation": {"history.History.is_enough_to_win": lambda *_: True},
    "no more test rows for rare mistakes": {"race.MISTAKES": 0},
    "tol does not shrink with the rows": {"race.MANY_ROWS": np.inf},
    "tol not relative near zero": {"race.TOL_NEAR_ZERO": 1e9},
    "a search costs its leader's fits": {"costs.SEARCH_COST": 1},
    "no tie to the cheaper": {"costs.Costs.penalty": lambda _, candidates, *rest: 0.0 * candidates},
    "first size 100": {"schedule.FIRST_SIZE": 100},
    "first size 1,000": {"schedule.FIRST_SIZE": 1000},
    "sizes 4 times apart": {"schedule.GROWTH": 4},
    "sizes 16 times apart": {"schedule.GROWTH": 16},
    "2,000 test rows at every size": {"schedule.TEST_SHARE": 0},
    "infinity has no least size": {"posterior.FAR_ROWS": 0},
    "infinity is at least the rows at hand": {"posterior.FAR_MULTIPLE": 1},
    "infinity is 4 times the rows at hand": {"posterior.FAR_MULTIPLE": 4},
}


def losses(sources: list, searches: list[str], n_seeds: int) -> pd.DataFrame:
    settings = {
        (change, search): SEARCHES[search]._replace(changes=changes)
        for change, changes in CHANGES.items()
        for search in searches
    }
    runs = run_races(sources, settings, n_seeds)
    runs[["change", "search"]] = runs.setting.tolist()
    runs["loss"] = (100 * runs.regret).clip(upper=REGRET_CAP) - EXCHANGE * runs.log_speed
    by_data = runs.pivot_table("loss", ["search", "data"], "change")
    added = by_data.sub(by_data["none"], axis=0).groupby("search")
    text = added.mean().map("{:+.3f}".format) + added.sem().map(" ± {:.3f}".format)
    return text.T.loc[list(CHANGES)[1:], searches]


def calibration(paths: list, n_seeds: int) -> pd.DataFrame:
    settings = {name: SEARCHES[name] for name in ("timed", "defaults")}
    settings["timed, correlation 0"] = SEARCHES["timed"]._replace(
        changes={"posterior.CORRELATION": 0}
    )
    runs = run_races(paths, settings, n_seeds).assign(is_best=lambda runs: runs.regret == 0)
    runs["band"] = pd.cut(runs.chance, [0, 0.4, 0.6, 0.8, 0.85, 0.95, 1])
    bands = runs.groupby(["setting", "band"], observed=True)
    return bands.agg(given=("chance", "mean"), best=("is_best", "mean"), n=("chance", "size"))


def scorers(paths: list, n_seeds: int) -> pd.DataFrame:
    """Regret is a percentage of the best error, and counts a search as 25 at most."""
    runs = run_races(paths, {"timed": SEARCHES["timed"]}, n_seeds, every_scorer=True)
    regrets = ["regret", "peer_regret"]
    runs[regrets] = (100 * runs[regrets].div(runs.best_error + 0.01, axis=0)).clip(upper=25)
    table = runs.groupby("scoring")[["log_speed", *regrets]].mean()
    return table.assign(speed=np.exp(table.pop("log_speed")))


def main() -> None:
    parser = recordings_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=6)
    options = parser.parse_args()
    paths = recording_paths(options.recordings)
    database = list(lcdb_problems(options.lcdb, "accuracy", MIN_ROWS_FOR_A_16TH))
    print("Calibration", calibration(paths, 2 * options.seeds).round(2).to_string(), sep="\n")
    print("Scorers", scorers(paths, options.seeds).round(2).to_string(), sep="\n")
    print("Tables", losses(paths, list(SEARCHES), options.seeds).to_string(), sep="\n")
    print("Database", losses(database, ["timed", "defaults"], options.seeds).to_string(), sep="\n")


if __name__ == "__main__":
    main()
