"""The race itself on simulated measurements, by a model that has not seen the data's family."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from networks import without_fold
from problems import MIN_ROWS_FOR_A_16TH, Problem, table_problems
from simulation import N_SPLITS, Simulation

from sklearn_lcx._measure.measurement import Cell
from sklearn_lcx._race.costs import Costs
from sklearn_lcx._race.history import History
from sklearn_lcx._race.race import Race


class Setting(NamedTuple):
    """A search on 1 / ``share`` of the rows, and what to replace in ``sklearn_lcx._race``."""

    is_full: bool = False
    timed: bool = False
    share: int = 1
    changes: Mapping[str, Any] = {}


def _race(
    simulation: Simulation, members: np.ndarray, setting: Setting
) -> tuple[int, float, float]:
    """The pick, the seconds of the search, and the pick's probability of being the best."""
    with ExitStack() as stack:
        stack.enter_context(without_fold(simulation.problem.fold, "comparison"))
        for path, value in setting.changes.items():
            stack.enter_context(patch(f"sklearn_lcx._race.{path}", value))
        history = History(len(members), simulation.schedule())
        costs = Costs(history, simulation.n_rows, timed=setting.timed)
        target = simulation.n_rows if setting.is_full else np.inf
        race = Race([*map(str, members)], history, costs, lambda _: simulation.metric, target, None)
        while cells := race.plan():
            race.record(map(simulation.measure, cells))
        seconds = sum(one.seconds for mine in race.history.measurements for one in mine)
        return int(race.names[race.winner]), seconds, race.chance_of_winner()


def _one_split(simulation: Simulation, members: np.ndarray) -> tuple[int, float]:
    """The pick and the seconds of grid search on one split."""
    problem, top, n_test = simulation.problem, simulation.top, simulation.n_rows // N_SPLITS
    fits = [simulation.measure(Cell(str(member), top, 0, n_test)) for member in members]
    seconds = sum(one.fit_time + problem.seconds(int(one.cell.name), top, n_test) for one in fits)
    return members[np.argmax([one.test_score for one in fits])], seconds


def _runs(problem: Problem, settings: Mapping[Any, Setting], seed: int) -> Iterator[dict]:
    full, truth = int(problem.sizes[-1]), problem.error[:, -1]
    shares = {
        one.share for one in settings.values() if one.share == 1 or full >= MIN_ROWS_FOR_A_16TH
    }
    for share in shares:
        simulation = Simulation(problem, full // share, problem.generator(seed))
        refit = problem.at(problem.fit_seconds, simulation.n_rows)
        for members in problem.searches.values():
            best, (peer, peer_seconds) = truth[members].min(), _one_split(simulation, members)
            for key, setting in settings.items():
                if setting.share == share:
                    pick, seconds, chance = _race(simulation, members, setting)
                    yield {
                        "setting": key,
                        "data": problem.name,
                        "scoring": problem.scoring,
                        "log_speed": np.log((peer_seconds + refit[peer]) / (seconds + refit[pick])),
                        "best_error": best,
                        "regret": truth[pick] - best,
                        "peer_regret": truth[peer] - best,
                        "chance": chance,
                    }


def _run_source(source: Path | Problem, settings: Mapping, n_seeds: int, every: bool) -> list[dict]:
    problems = table_problems(source) if isinstance(source, Path) else iter([source])
    return [
        run
        for problem in (problems if every else [next(problems)])
        for seed in range(n_seeds)
        for run in _runs(problem, settings, seed)
    ]


def run_races(
    sources: list, settings: Mapping[Any, Setting], n_seeds: int, *, every_scorer: bool = False
) -> pd.DataFrame:
    """A row for each race. Speed is against grid search on one split, refit included."""
    jobs = (delayed(_run_source)(source, settings, n_seeds, every_scorer) for source in sources)
    return pd.DataFrame([run for runs in Parallel(-1)(jobs) for run in runs])
