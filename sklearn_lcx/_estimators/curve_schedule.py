"""Measure a curve until its forecast for the rows at hand is sharp, and fit its laws."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from .._forecast.fit import MIN_SIZES, fit_observed, observe
from .._forecast.law import Forecast
from .._measure.engine import Engine, describe_failures
from .._measure.measurement import Cell, Measurement, MeasurementError, tabulate
from .._measure.pooling import effective_test_rows
from .._measure.splits import DEFAULT_FOLDS

_VAGUE = 0.08  # the width of a 90% interval as a share of the error, apart from the test set's luck
_FEWEST_SPLITS, _ROWS_FOR_LARGER = 3, 50_000  # a larger size gets as many splits as these allow
_MOST_REPEATS, _ROWS_FOR_REPEATS = 10, 100_000  # more repeats are for curves that train on fewer


def fit_law(
    engine: Engine, measured: Sequence[Measurement], label: str | None, method: str
) -> Forecast | None:
    """The law of one metric; None if it has scores at too few sizes."""
    measured = [one.of_metric(label) for one in measured]
    n_repeats = max(one.cell.repeat for one in measured) + 1
    fields = "train_score", "test_score", "fit_time"
    sizes, train, test, seconds = tabulate(measured, fields, n_repeats)
    if len(sizes) < MIN_SIZES:
        return None
    metric = engine.scorers[label].metric_of([train, test])
    n_test = engine.count_test_rows([one for one in measured if one.cell.size == sizes[-1]], label)
    baseline = engine.baseline_score(label)
    baseline_error = None if baseline is None else float(metric.flip(baseline))
    observed = observe(sizes, train, test, n_test, metric, baseline_error, engine.data.n_rows)
    n_effective = effective_test_rows(measured, metric, max(engine.rows.n_splits, DEFAULT_FOLDS))
    return fit_observed(observed, method, seconds, n_effective)


def measure_curve(
    engine: Engine, name: str, train_sizes: ArrayLike | None, n_repeats: int | None, later: float
) -> list[Measurement]:
    """Measure an estimator, with a cost of ``later`` to come. Given sizes are all that it gets."""
    rows, measured = engine.rows, list[Measurement]()
    sizes = rows.resolve_sizes(train_sizes).tolist()

    def measure(n_repeats: int) -> Forecast | None:
        done = {one.cell for one in measured}
        cells = (Cell(name, size, repeat) for size in sizes for repeat in range(n_repeats))
        costs = {
            cell: float(cell.size)
            for cell in cells
            if cell not in done and cell.size <= rows.capacity(cell.repeat)
        }
        measured.extend(engine.measure(costs, later=later))
        return fit_law(engine, measured, engine.scorer.label, "prior")

    law = measure(n_repeats or rows.n_splits)
    if law is None:
        n_sizes = len({one.cell.size for one in measured if not one.failure})
        raise MeasurementError(
            f"A power law needs {MIN_SIZES} sizes, but fits succeeded at {n_sizes}.\n"
            + describe_failures(measured)
        )
    if law.observed.sizes[-1] < rows.common_capacity() <= sizes[-1]:
        raise MeasurementError(
            f"No fit on a whole training split succeeded.\n{describe_failures(measured)}"
        )
    if train_sizes is not None:
        return measured

    def is_vague(law: Forecast | None) -> bool:
        """Whether to go on, which makes no sense after a size at which every fit failed."""
        return law is not None and law.observed.sizes[-1] == sizes[-1] and law._vagueness > _VAGUE

    if is_vague(law) and (larger := rows.larger_size(sizes[-1])):
        sizes.append(larger)
        enough = max(_ROWS_FOR_LARGER // larger, _FEWEST_SPLITS)
        n_splits = rows.n_splits if rows.needs_all_splits else min(enough, rows.n_splits)
        law = measure(n_repeats or n_splits)
    if n_repeats is None and is_vague(law) and rows.has_more_subsamples(sizes[-1]):
        most = min(_MOST_REPEATS, _ROWS_FOR_REPEATS // sum(sizes))
        measure(most - most % rows.n_splits)  # whole rounds, so that the splits count alike
    return measured
