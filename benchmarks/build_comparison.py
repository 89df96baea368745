"""Learn the race's model of how two candidates will compare, from recorded curves.

An example is a pair of candidates part of the way up a schedule, and the true ratio of their
errors at that size and at larger ones.
"""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from networks import Design, build, pinball
from problems import Problem, exact_problem, lcdb_problems, table_problems
from recorded import CREDIT, FAMILY, SCORING, lcdb_parser
from recordings import recording_paths
from simulation import N_SPLITS, Simulation

from sklearn_lcx._forecast.network import run_networks
from sklearn_lcx._forecast.spread import deviate
from sklearn_lcx._race.features import describe
from sklearn_lcx._race.history import History
from sklearn_lcx._race.posterior import decode, interpolation
from sklearn_lcx._race.schedule import Rung

# Searches to draw from each table, each data set of the database, and exact laws.
FROM_A_TABLE = {"accuracy": 200, "r2": 240, "roc_auc": 80, "neg_mean_absolute_error": 60}
FROM_OTHER_SCORERS, FROM_A_DATA_SET, FROM_EXACT_LAWS = 40, 160, 1500
LEVELS = np.array([0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97], np.float32)[:, None, None, None]
Examples = dict[str, np.ndarray]


def random_schedule(top: int, n_rows: int, rng: np.random.Generator) -> list[Rung]:
    """Not the race's own schedule, so that the model holds for any."""
    growth, n_test = rng.uniform(3, 11), int(2 ** rng.uniform(10, 12.5))
    first = min(rng.uniform(150, 600), top / rng.uniform(2, 6))
    n_steps = max(round(np.log(top / first) / np.log(growth)), 1)
    sizes = [
        size for size in np.geomspace(first, top, n_steps + 1).round().astype(int) if size >= 30
    ]
    rungs = [Rung(size, [0], min(max(n_test, size // 5), n_rows - size, 20_000)) for size in sizes]
    repeats = [[1], [2], [3, 4]][: rng.choice([0, 0, 1, 2, 3])]
    n_test = min(2 * rungs[-1].n_test, n_rows // N_SPLITS)
    return rungs + [Rung(top, more, n_test) for more in repeats]


def pairs_of_a_search(problem: Problem, rng: np.random.Generator) -> Iterator[Examples]:
    is_exact = problem.name == "exact"
    share = 2 ** rng.uniform(6, 15) if is_exact else rng.choice([1, 1, 1, 1, 2, 4, 8, 16, 16, 32])
    if (n_rows := int(problem.sizes[-1] / share)) < 100:
        return
    simulation = Simulation(
        problem, n_rows, rng, shared=min(rng.uniform(0.5, 1.1 + 0.2 * is_exact), 1)
    )
    searches = [*problem.searches.values()] * 3 + [np.arange(len(problem.candidates))]
    members = rng.permutation(searches[rng.integers(len(searches))])[: rng.choice([4, 8, 12, 12])]
    rungs = random_schedule(simulation.top, n_rows, rng)
    history = History(len(members), rungs)
    for rung in rungs:
        for row, member in enumerate(members):
            history.add(row, [*map(simulation.measure, rung.cells(str(member)))])

    for rung in sorted({*range(history.sizes.argmax() + 1), len(rungs) - 1}):
        # The pairs that matter are of a leader and those near it. Either may have gone further.
        order = np.argsort(-history.test[:, rung], kind="stable")
        leader = order[min(rng.geometric(0.55), len(order)) - 1]
        others = order[order != leader]
        chance = np.maximum(0.85 ** (np.arange(len(others)) * (rung + 1) / 2), 0.25)
        others = others[rng.random(len(others)) < chance]
        history.last[:] = rung
        goes_on = [[leader], others, []][rng.choice(3, p=[0.3, 0.2, 0.5])]
        history.last[goes_on] = rng.integers(rung, len(rungs), len(goes_on))
        pair = np.array(np.broadcast_arrays(others, leader))
        pairs = describe(history, simulation.metric, others, leader)

        size = rungs[rung].size
        larger = problem.sizes[(size < problem.sizes) & (problem.sizes <= 1024 * size)]
        targets = np.array([size, *rng.choice(larger, 3), larger[-1]])
        errors = np.stack([problem.at(problem.error, target) for target in targets], axis=-1)
        levels = np.log(errors[members[pair]] + pairs.resolution[:, None])
        yield {
            "features": pairs.features.swapaxes(0, 1),
            "log_ratio": pairs.log_ratio,
            "noise": pairs.noise,
            "knots": np.tile(interpolation(np.log2(targets / size)), (len(others), 1, 1)),
            "truth": levels[0] - levels[1],
            "is_exact": np.full(len(others), is_exact),
            "fold": np.full(len(others), problem.fold),
        }


def join(parts: Iterable[Examples]) -> Examples:
    parts = list(parts)
    return {
        key: np.concatenate([part[key] for part in parts], dtype=np.float32) for key in parts[0]
    }


def draw(problems: Iterable[tuple[Problem, float]], seed: int) -> Examples:
    rng = np.random.default_rng(seed)
    repeated = (problem for problem, count in problems for _ in range(round(count)))
    return join(part for problem in repeated for part in pairs_of_a_search(problem, rng))


def from_table(path: Path, seed: int) -> Examples:
    problems = table_problems(path)
    return draw(((p, FROM_A_TABLE.get(p.scoring, FROM_OTHER_SCORERS)) for p in problems), seed)


def from_lcdb(folder: Path | None, metric: str, seed: int) -> Examples:
    """Large data sets are drawn more often, and the members of large families less."""
    members = Counter(FAMILY.values())

    def count(problem: Problem) -> float:
        share = (1 if metric == "accuracy" else 0.15) * (1 if problem.sizes[-1] >= 8000 else 0.15)
        return FROM_A_DATA_SET * share / members[FAMILY[int(problem.name)]] ** 0.5

    problems = [(problem, count(problem)) for problem in lcdb_problems(folder, metric, 500)]
    if metric == "accuracy":  # few recorded curves come near zero, so some are scaled down to it
        factors = 10 ** np.random.default_rng(seed).uniform(-2.5, -1, len(problems))
        problems += [(p.scaled(f), n / 4) for (p, n), f in zip(problems, factors, strict=True)]
    return draw(problems, seed)


def from_exact_laws(seed: int) -> Examples:
    rng = np.random.default_rng([seed, 1])
    return draw(((exact_problem(rng), 1) for _ in range(FROM_EXACT_LAWS)), seed)


def loss(batch: dict[str, Any], weights: dict[str, Any]) -> Any:
    """The pinball loss, in units of the forecast's own width: sharp forecasts count as much."""
    import torch

    features = batch["features"].movedim(2, 0)
    outputs = run_networks(features + 0.1 * torch.randn_like(features), weights, torch)
    *table, exactness = decode(outputs, batch["log_ratio"], batch["noise"], torch)
    centre, below, above = ((batch["knots"] * part[..., None, :]).sum(-1) for part in table)
    levels, t = torch.tensor(LEVELS), torch.tensor(deviate(LEVELS), dtype=torch.float32)
    miss = batch["truth"] - centre - t * torch.where(t < 0, below, above)
    importance = (levels * (1 - levels)) ** -0.5 / (below + above + 0.01).detach()
    wrong = torch.nn.functional.binary_cross_entropy_with_logits(exactness, batch["is_exact"])
    return (pinball(miss, levels) * importance).mean() + wrong


def recordings_parser(description: str) -> argparse.ArgumentParser:
    parser = lcdb_parser(description)
    parser.add_argument("--recordings", type=Path, help="folder of NAME.npz; default: record them")
    return parser


def main() -> None:
    options = recordings_parser(__doc__).parse_args()
    jobs = [(from_lcdb, options.lcdb, metric) for metric in SCORING] + [(from_exact_laws,)]
    jobs += [(from_table, path) for path in recording_paths(options.recordings)]
    parts = Parallel(-1)(delayed(job)(*rest, seed) for seed, (job, *rest) in enumerate(jobs))
    design = Design(loss, n_networks=4, hidden=(48, 48), n_steps=4000)
    credit = f"Learnt from the tables credited in benchmarks/tables.csv, and from {CREDIT}"
    build("comparison", join(parts), design, credit)


if __name__ == "__main__":
    main()
