"""The race on numbers alone. Each mechanism has a test that fails without it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sklearn_lcx._forecast.metric import resolve_metric
from sklearn_lcx._measure.influence import influence
from sklearn_lcx._measure.measurement import Measurement
from sklearn_lcx._race.costs import Costs
from sklearn_lcx._race.features import describe
from sklearn_lcx._race.history import History
from sklearn_lcx._race.posterior import Posterior
from sklearn_lcx._race.race import Race
from sklearn_lcx._race.schedule import make_schedule
from sklearn_lcx._race.standings import conclude, standings

ACCURACY = resolve_metric("accuracy", None)


def run(laws, n_rows=20_000, *, shared=0.9, seed=0, tol=None, target=None, timed=False, rungs=99):
    """Race errors of a + b / n**0.5. On a ``shared`` part of the rows, all have the same luck."""

    def measure(cell):
        a, b, *seconds_per_row = laws[cell.name]
        common, is_shared = np.random.default_rng([seed, cell.repeat]).random((2, 50_000))
        own = np.random.default_rng([seed, cell.repeat, *cell.name.encode()]).random(50_000)
        ease = np.where(is_shared < shared, common, own)[: cell.n_test]
        losses = 1.0 * (ease < a + b / cell.size**0.5)
        train = max(a - 0.7 * b / cell.size**0.5, 0)
        seconds = sum(seconds_per_row) * cell.size
        return Measurement(
            cell, 1 - train, 1 - losses.mean(), seconds, 0, len(ease), influence(losses)
        )

    top = int(0.8 * n_rows)
    schedule = make_schedule(n_rows, top, 8, [top] * 5)[:rungs]
    history = History(len(laws), schedule)
    costs = Costs(history, n_rows, timed=timed)
    race = Race(sorted(laws), history, costs, lambda _: ACCURACY, target or n_rows, tol)
    while cells := race.plan():
        race.record(map(measure, cells))
    return race


def table_of(race):
    table, _ = standings(*conclude(race), race.target)
    return {name: {key: table[key][k] for key in table} for k, name in enumerate(table["name"])}


def rows_spent(race):
    return sum(one.cell.size for mine in race.history.measurements for one in mine)


@settings(max_examples=25)
@given(
    laws=st.lists(st.tuples(st.floats(0.02, 0.4), st.floats(0.1, 1)), min_size=2, max_size=6),
    n_rows=st.sampled_from([2000, 10_000, 1_000_000]),
)
def test_a_race_ends_near_the_best_and_repeats_no_cell(laws, n_rows):
    race = run({str(k): law for k, law in enumerate(laws)}, n_rows, shared=1)
    cells = [one.cell[:3] for mine in race.history.measurements for one in mine]
    assert len(cells) == len(set(cells))
    errors = [a + b / n_rows**0.5 for a, b in laws]
    assert errors[race.winner] < min(errors) + 0.01


@given(n_rows=st.integers(10, 10**8), n_splits=st.integers(1, 300), smallest=st.integers(1, 2000))
def test_a_schedule_climbs_to_the_top_and_uses_each_split_once(n_rows, n_splits, smallest):
    top = n_rows * 4 // 5
    rungs = make_schedule(n_rows, top, min(smallest, top // 2), [top] * n_splits)
    sizes = [rung.size for rung in rungs]
    assert sizes == sorted(sizes)
    assert 1 <= sizes[0] < sizes[-1] == top
    assert [k for rung in rungs if rung.size == top for k in rung.repeats] == [*range(n_splits)]
    assert all(1 <= rung.n_test <= n_rows - rung.size for rung in rungs)


def test_the_probability_of_being_best_follows_the_evidence():
    table = table_of(run({"good": (0.1, 1), "twin": (0.1, 1), "poor": (0.3, 1)}))
    assert table["poor"]["probability_best"] < 0.03
    assert 0.1 < table["twin"]["probability_best"] < 0.9
    assert table_of(run({"good": (0.1, 1), "poor": (0.3, 1)}))["good"]["probability_best"] > 0.95


def test_the_winner_is_the_best_about_as_often_as_it_is_said_to_be():
    rng, said, is_best = np.random.default_rng(0), [], []
    for seed in range(60):
        levels = 0.15 + 0.01 * rng.standard_normal(4)
        race = run({str(k): (a, 1) for k, a in enumerate(levels)}, 5000, shared=0.5, seed=seed)
        said.append(race.chance_of_winner())
        is_best.append(race.winner == levels.argmin())
    assert np.mean(is_best) == pytest.approx(np.mean(said), abs=0.15)


def test_models_that_miss_the_same_rows_are_told_apart_sooner():
    laws = {"a": (0.2, 0.5), "b": (0.21, 0.5)}
    paired, unpaired = (
        [run(laws, shared=shared, seed=seed, tol=2e-4) for seed in range(8)] for shared in (1, 0)
    )
    assert sum(map(rows_spent, paired)) < 0.6 * sum(map(rows_spent, unpaired))


def test_a_steeper_curve_is_expected_to_pass_a_flat_one():
    race = run({"flat": (0.15, 0.1), "steep": (0.08, 4)}, shared=1, tol=0, rungs=2)
    assert race.history.test[0, 1] > race.history.test[1, 1]
    assert race.names[race.winner] == "steep"


def test_swapping_a_pair_mirrors_its_forecast():
    history = run({"a": (0.15, 0.5), "b": (0.12, 3)}).history
    pairs = describe(history, ACCURACY, np.array([0, 1, 0]), [1, 0, 0])
    centre, below, above = Posterior.infer(pairs, history.sizes, 20_000, leader=2).at(50_000)
    assert (centre[0], below[0]) == pytest.approx((-centre[1], above[1]))
    assert centre[0] != 0


def test_tol_sets_the_price():
    laws = {str(k): (0.1 + 0.003 * k, 1) for k in range(8)}
    spent = [rows_spent(run(laws, shared=0.5, tol=tol)) for tol in (0, 1e-4, 1e-3, 1e-1)]
    assert spent[0] >= 8 * 5 * 16_000
    assert (np.diff(spent) < 0).all()


@pytest.mark.parametrize("seed", range(10))
def test_a_loser_changes_nothing_for_the_others(seed):
    laws = {str(k): (0.1 + 0.002 * k, 1) for k in range(4)}
    without, beside = (run(laws | more, seed=seed) for more in ({}, {"loser": (0.6, 0.1)}))
    assert without.winner == beside.winner
    np.testing.assert_array_equal(without.history.n_tried, beside.history.n_tried[:4])


def test_a_slow_leader_need_not_climb_beside_a_quick_challenger():
    laws = {"slow": (0.1, 1, 1), "quick": (0.16, 1, 1e-4)}
    table = table_of(run(laws, 1_000_000, timed=True))
    assert table["slow"]["status"] == "winner"
    assert table["slow"]["largest_size"] < table["quick"]["largest_size"]


def test_even_a_lone_candidate_is_measured_near_the_top():
    assert table_of(run({"only": (0.1, 1)}, 1_000_000))["only"]["largest_size"] > 80_000


def test_rare_mistakes_get_more_test_rows():
    common, rare = (run({"only": (a, 0.01)}, 100_000).history.n_test[0, 1] for a in (0.2, 0.004))
    assert rare > 5 * common == 10_000


def test_a_crowd_of_equals_does_not_all_climb_nor_one_by_one(monkeypatch):
    rounds, plan = [], Race.plan
    monkeypatch.setattr(Race, "plan", lambda race: rounds.append(1) or plan(race))
    race = run({str(k): (0.2, 1) for k in range(400)}, 5000, shared=0.5)
    assert (race.history.n_tried > 1).sum() < 350
    assert len(rounds) < 80
