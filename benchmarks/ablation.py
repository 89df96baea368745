"""Does each of the race's constants earn its place? The race itself, on simulated measurements.

Speed is against 5-fold grid search, refit included, as a geometric mean. Regret is in points of
error, and counts a search as 5 at most. Every change trades the two, so `net` is the change in
regret less 0.2 points for each factor e of speed: above 0, the change is a loss. Its standard
error is between data sets. Each one is raced by a model that has not seen its family.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch
from zlib import crc32

import numpy as np
import pandas as pd
from build_comparison import recordings_parser
from joblib import Parallel, delayed
from networks import without_fold
from problems import Problem, lcdb_problems, table_problems
from recordings import recording_paths
from simulation import Simulation

from sklearn_lcx._race.race import Race

REGRET_CAP, EXCHANGE = 5, 0.2


class Setting(NamedTuple):
    """A search, and the constants to change for it, as {"module.NAME": value}."""

    target: str = "full"
    timed: bool = False
    share: int = 1
    changes: dict[str, Any] = {}  # noqa: RUF012


def race(simulation: Simulation, members: np.ndarray, setting: Setting) -> Race:
    with ExitStack() as stack:
        for path, value in setting.changes.items():
            module, name = path.split(".")
            stack.enter_context(
                patch.object(import_module(f"sklearn_lcx._race.{module}"), name, value)
            )
        run = Race(
            map(str, members),
            simulation.schedule(),
            lambda _: simulation.metric,
            n_rows=simulation.n_rows,
            target=simulation.n_rows if setting.target == "full" else np.inf,
            tol=None,
            timed=setting.timed,
        )
        while cells := run.plan():
            run.record(map(simulation.measure, cells))
        run.chance = run.chance_of_winner()
    return run


def run_problem(problem: Problem, settings: list[Setting], n_seeds: int) -> Iterator[dict]:
    full = int(problem.sizes[-1])
    for seed in range(n_seeds):
        draws = {
            share: Simulation(
                problem, full // share, np.random.default_rng([seed, crc32(problem.name.encode())])
            )
            for share in {setting.share for setting in settings}
        }
        for search, members in problem.searches.items():
            truth = problem.error[:, -1] - problem.error[members, -1].min()
            for k, setting in enumerate(settings):
                if setting.share > 1 and full < 8000:
                    continue
                n_rows = full // setting.share
                with without_fold(problem.fold, "comparison"):
                    run = race(draws[setting.share], members, setting)
                pick = int(run.names[run.winner])
                refit = problem.at(problem.fit_seconds, n_rows)
                folds = problem.at(problem.fit_seconds, 0.8 * n_rows)[members].sum()
                folds += sum(problem.seconds(one, 0.8 * n_rows, 0.2 * n_rows) for one in members)
                spent = sum(one.seconds for mine in run.history.measurements for one in mine)
                speed = (5 * folds + refit[members[truth[members].argmin()]]) / (
                    spent + refit[pick]
                )
                yield {
                    "setting": k,
                    "data": problem.name,
                    "search": search,
                    "scoring": problem.scoring,
                } | {
                    "log_speed": np.log(speed),
                    "regret": min(100 * truth[pick], REGRET_CAP),
                    "chance": run.chance,
                }


def run_source(source: Path | Problem, settings: list[Setting], n_seeds: int) -> list[dict]:
    problem = next(table_problems(source)) if isinstance(source, Path) else source
    return list(run_problem(problem, settings, n_seeds))


def run_all(sources: list, settings: list[Setting], n_seeds: int) -> pd.DataFrame:
    parts = Parallel(-1)(delayed(run_source)(one, settings, n_seeds) for one in sources)
    return pd.DataFrame([row for rows in parts for row in rows])
