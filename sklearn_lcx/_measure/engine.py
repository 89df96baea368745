"""The measuring engine that the curve, the selectors and the search share."""

import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.exceptions import FitFailedWarning
from sklearn.utils import check_random_state, get_tags

from .cache import Cache
from .cell import Job, describe_exception
from .copies import share_of_copies
from .dataset import Dataset
from .keys import Keys
from .measurement import MAX_SPLITS, MIN_TEST_ROWS, Cell, Measurement
from .pool import Pool
from .progress import Progress
from .refit import Refit
from .scoring import Scorer
from .seeding import MAX_SEED, seeded_clone
from .sharing import StepStore, shared_prefixes
from .subsampling import Assessment, Subsampler
from .warning_log import record_warnings, warn_again, warn_once_each


class Engine:
    """Measures cells of named estimators on one data set.

    ``options`` has ``cv``, ``memory``, ``n_jobs``, ``random_state`` and ``verbose``.
    ``default_seed`` stands in for a ``random_state`` of None. See ``Subsampler`` for
    ``exact_folds``, and ``Measurement`` for ``keep_exceptions``.

    With several ``scorers``, the first is the primary one: ``scorer``, ``rows`` and the scores
    of a measurement are its own. A method's ``label`` asks for another, and
    ``Measurement.of_metric`` gives its measurements.
    """

    def __init__(
        self,
        estimators: Mapping[str, Any],
        data: Dataset,
        scorers: Scorer | Sequence[Scorer],
        options: Any,
        *,
        default_seed: int | None = None,
        exact_folds: bool = False,
        keep_exceptions: bool = False,
        pre_dispatch: int | str = "2*n_jobs",
    ) -> None:
        scorers = [scorers] if isinstance(scorers, Scorer) else scorers
        self.estimators, self.data, self.keeps_exceptions = estimators, data, keep_exceptions
        if any(get_tags(one).input_tags.pairwise for one in estimators.values()):
            data.check_is_kernel()
        self._cache = Cache.open(options.memory, data)
        random_state = default_seed if options.random_state is None else options.random_state
        if self._cache and random_state is None:
            self._seed = int(self._cache.data_key[:7], 16)  # a second run must draw the same rows
        else:
            self._seed = int(check_random_state(random_state).randint(MAX_SEED // 2))
        self.rows = Subsampler(data, options.cv, scorers, self._seed, exact_folds=exact_folds)
        self._pool = Pool(data, self._cache, options.n_jobs, pre_dispatch)
        self.progress = Progress(options.verbose)
        self._templates: dict[tuple[str, int], Any] = {}
        self._prefixes = shared_prefixes(estimators, data.fit_params)
        self._store = StepStore()
        self._early_refit: Measurement | None = None
        self.refit_seconds = 0.0
        self.measurements: list[Measurement] = []
        self._filters = list(warnings.filters)
        self.scorers = {one.label: self._with_ideal_score(one) for one in scorers}
        self.scorer = self.scorers[scorers[0].label]
        self._rows = {label: self.rows.for_scorer(one) for label, one in self.scorers.items()}
        self._keys = None
        if self._cache:
            seeded = {name: self._seeded(name) for name in estimators}
            self._keys = Keys(self._cache, seeded, data, [*self.scorers.values()], self._probe)

    def _probe(self, size: int) -> list[Assessment]:
        return [rows.assessment(0, size, rows.min_test_rows) for rows in self._rows.values()]

    def warn_of_data(self) -> None:
        """Warn of whatever in the data makes scores mean something else than they seem to."""
        if unscored := max(rows.unscored_classes for rows in self._rows.values()):
            warnings.warn(
                f"The classes {list(unscored)} of y have too few rows to be in every fold. "
                "Models are trained on them, but they count in no score. Check their labels.",
                stacklevel=4,
            )
        if self.data.groups is None and (share := share_of_copies(self.data, *self.rows.splits[0])):
            warnings.warn(
                f"{share:.0%} of the test rows are also among the training rows. If they are "
                "copies, scores are too good: drop them, or give the copies of a row one label "
                "in `groups`. If new rows will repeat old ones as often, all is well.",
                stacklevel=4,
            )

    @property
    def n_workers(self) -> int:
        """The number of cells that can run at once."""
        return self._pool.n_workers

    @contextmanager
    def running(self) -> Iterator[None]:
        """Keep the workers and the progress bar up, and report each warning once at the end."""
        try:
            with record_warnings() as caught, self._pool, self.progress:
                yield
        finally:
            self._store.clear()
        caught += [warning for one in self.measurements for warning in one.warnings]
        warn_once_each(caught)

    def measure(
        self, costs: Mapping[Cell, float], later: float = 0.0, refit: str | None = None
    ) -> list[Measurement]:
        """Measure cells, the costliest first. ``later`` is the cost expected after these.

        Meanwhile, a worker trains the estimator named ``refit``, for :meth:`refit` to return.
        """
        self.progress.expect(sum(costs.values()) + later)
        if self._keys:
            self._keys.check(costs, self._pool.run)
        jobs = map(self._job, self._in_order(costs))
        if self._early_refit and self._early_refit.cell.name == refit:
            refit = None
        done = {}
        for measurement in self._pool.run(chain([self._refit_job(refit)] if refit else [], jobs)):
            if measurement.cell in costs:
                done[measurement.cell] = measurement = self._apply_filters(measurement)
                self.measurements.append(measurement)
                self.progress.advance(costs[measurement.cell], measurement)
            else:
                self._early_refit = measurement
        return [done[cell] for cell in sorted(done)]

    def _apply_filters(self, measurement: Measurement) -> Measurement:
        """A warning that the user has made an error fails its fit, wherever that ran."""
        for caught in measurement.warnings:
            if caught.is_error(self._filters):
                error = caught.as_warning()
                return Measurement(
                    measurement.cell,
                    fit_time=measurement.seconds,
                    failure=describe_exception(error),
                    exception=error,
                )
        return measurement

    def _in_order(self, costs: Mapping[Cell, float]) -> list[Cell]:
        """The costliest first, except that cells which share steps follow their costliest."""
        groups: dict[Any, list[Cell]] = {}
        for cell in sorted(costs, key=lambda cell: (-costs[cell], cell)):
            prefix = self._prefixes.get(cell.name)
            groups.setdefault((prefix[0], *cell[1:3]) if prefix else cell, []).append(cell)
        return [
            cell
            for group in groups.values()
            for cell in sorted(group, key=lambda cell: self._prefixes.get(cell.name, ()))
        ]

    def count_test_rows(self, measurements: Sequence[Measurement], label: str | None = None) -> int:
        """The number of distinct rows that some measurements were tested on."""
        rows = self._rows[label or self.scorer.label]
        tested = [
            rows.test_rows(one.cell.repeat, one.cell.size, one.cell.n_test)[: one.n_test]
            for one in measurements
        ]
        return len(np.unique(np.concatenate(tested)))

    def baseline_score(self, label: str | None = None) -> float | None:
        """The score of a model that ignores the features, if a named scorer can give one."""
        label = label or self.scorer.label
        scorer, data = self.scorers[label], self.data.for_metric(label)
        if not scorer.name or data.y is None:
            return None
        size = self._rows[label].min_test_rows
        size = 2 * max(size, MIN_TEST_ROWS) if scorer.allows_sampling else size
        rows = np.sort(self._rows[label].sample(0, size).train)
        X, y = np.zeros((len(rows), 1)), data.take_targets(rows)
        params = data.take_params(data.score_params, rows)
        dummy = DummyClassifier() if scorer.classifier else DummyRegressor()
        with record_warnings(), suppress(TypeError, ValueError):  # a target it cannot take
            dummy.fit(X, y, sample_weight=params.get("sample_weight"))
            return scorer.score(dummy, X, y, params)
        return None

    def _with_ideal_score(self, scorer: Scorer) -> Scorer:
        """Add the best that a custom scorer gives to flawless predictions of a whole test set."""
        data, scores = self.data.for_metric(scorer.label), []
        if scorer.scoring is not None and scorer.metric is None and data.y is not None:
            subsampler = self.rows.for_scorer(scorer)
            for repeat in range(min(self.rows.n_splits, MAX_SPLITS)):
                rows = np.sort(subsampler.test_rows(repeat, 0))
                with record_warnings(), suppress(Exception):  # it may need more than predictions
                    X, y = data.take(rows, DummyRegressor(), rows)
                    params = data.take_params(data.score_params, rows)
                    scores.append(scorer.score_ideal(X, y, params))
            scorer = replace(scorer, ideal_score=max(filter(np.isfinite, scores), default=None))
        scorer.metric_of([])  # raises if the perfect score cannot be found
        return scorer

    @cached_property
    def _some_targets(self) -> Any:
        return self.data.take_targets(self.rows.sample(0, 1000).fit)

    def _seeded(self, name: str, repeat: int = 0) -> Any:
        """A clone in which every ``random_state`` is set."""
        return seeded_clone(self.estimators[name], self._seed + repeat, self._some_targets)

    def _job(self, cell: Cell) -> Job:
        name, size, repeat, n_test = cell
        if (name, repeat) not in self._templates:
            self._templates[name, repeat] = self._seeded(name, repeat)
        assessments = [rows.assessment(repeat, size, n_test) for rows in self._rows.values()]
        rows = [(one.rows, one.min_test_rows) for one in assessments]
        in_race = n_test > 0  # a race scores fewer training rows
        key = self._keys and self._keys.key(name, repeat, rows, in_race)
        sharing = self._prefixes.get(name, ()), self._store
        return Job(
            cell, self._templates[name, repeat], assessments, key, *sharing, self.keeps_exceptions
        )

    def _refit_job(self, name: str, size: int | None = None) -> Refit:
        rows = None if size is None else self.rows.refit_rows(size)
        key = self._keys and self._keys.key(name, rows)
        return Refit(Cell(name, size or self.data.n_rows, -1), self._seeded(name), rows, key)

    def refit(self, name: str, size: int | None = None) -> Any:
        """Train one estimator on all the rows, or on a subsample of them."""
        job, early = self._refit_job(name, size), self._early_refit
        if (
            early is None
            or early.cell != job.cell
            or not (early.failure or early.model is not None)
        ):
            start = time.perf_counter()
            model = job.fit(self.data, self._cache)
            self.refit_seconds = time.perf_counter() - start
            return model
        if early.failure:  # it killed its worker, and would kill this process too
            raise RuntimeError(early.failure)
        warn_again(early.warnings)
        self.refit_seconds = early.fit_time
        return early.model


def describe_failures(measurements: Sequence[Measurement]) -> str:
    """The sizes at which each estimator failed, with the cause at the largest."""
    failed: dict[str, list[Measurement]] = {}
    for one in sorted(measurements, key=lambda one: one.cell):
        if one.failure:
            failed.setdefault(one.cell.name, []).append(one)
    return "\n".join(
        f"{name}, at sizes {sorted({one.cell.size for one in cells})}: {cells[-1].failure}"
        for name, cells in failed.items()
    )


def warn_of_failures(measurements: Sequence[Measurement]) -> None:
    """One warning for all the cells that were skipped, and one for each metric that failed."""
    if n_failed := sum(one.failure is not None for one in measurements):
        summary = f"{n_failed} of {len(measurements)} fits failed and were skipped."
        warnings.warn(f"{summary}\n{describe_failures(measurements)}", FitFailedWarning, 3)
    scored = [one for one in measurements if one.others and not one.failure]
    for label in scored[0].others if scored else ():
        if causes := describe_failures([one.others[label] for one in scored]):
            warnings.warn(f"Some fits have no score for {label!r}.\n{causes}", FitFailedWarning, 3)
