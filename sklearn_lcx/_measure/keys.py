"""The keys of cached work. A candidate's key holds the outcome of a probe made in this run.

So entries made before a change are out of reach, and there is never anything to invalidate.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import count
from typing import Any

import joblib
from sklearn import get_config

from .cache import Cache
from .dataset import Dataset
from .fingerprint import Fingerprint, fingerprint
from .measurement import Cell, Measurement
from .probe import Probe, Report
from .scoring import Scorer
from .sources import CORE, Sources
from .subsampling import Assessment


class Keys:
    """The keys of some seeded estimators. Make it before any fit, which could alter their state.

    ``assessments`` gives those of a probe of some size.
    """

    def __init__(
        self,
        cache: Cache,
        estimators: Mapping[str, Any],
        data: Dataset,
        scorers: list[Scorer],
        assessments: Callable[[int], list[Assessment]],
    ) -> None:
        self._cache, self._estimators, self._assessments = cache, estimators, assessments
        self._keys: dict[str, str] = {}
        self._unchecked: dict[str, tuple[Fingerprint, dict[str, str]]] = {}
        sources, common = Sources(), (scorers, data.score_params, data.metric_params, get_config())
        for name, estimator in estimators.items():
            with suppress(Exception):  # what cannot be pickled gets no key
                # The parameters are there twice, because __getstate__ could leave one out.
                own = (estimator, estimator.get_params(), data.fit_params[name])
                found = fingerprint((own, common), sources)
                modules = sources.digest({*CORE, "sys", *found.modules})
                self._unchecked[name] = found, modules

    def key(self, name: str, *details: Any) -> Any:
        """The key of one piece of a candidate's work, or None if it must not be cached."""
        return (self._keys[name], details) if name in self._keys else None

    def check(
        self, cells: Iterable[Cell], run: Callable[[Iterator[Any]], Iterable[Measurement]]
    ) -> None:
        """Probe the candidates that have no key yet, on more rows until a fit succeeds."""
        sizes: dict[str, list[int]] = {}
        for name, size in sorted({cell[:2] for cell in cells if cell.name in self._unchecked}):
            sizes.setdefault(name, []).append(size)
        for name in sizes:
            with suppress(LookupError):  # a new smallest size must not change the probe
                sizes[name].insert(0, self._probe_size(name))
        while sizes:
            probes = {name: self._probe(name, mine.pop(0)) for name, mine in sizes.items()}
            for done in run(iter(probes.values())):
                name = done.cell.name
                if done.model:
                    self._keys[name] = self._make_key(probes[name], done.model)
                if done.model or done.is_fatal:
                    del self._unchecked[name]
            sizes = {name: mine for name, mine in sizes.items() if mine and name in self._unchecked}

    def _probe(self, name: str, size: int) -> Probe:
        return Probe(Cell(name, size, 0), self._estimators[name], self._assessments(size))

    def _probe_size(self, name: str, *succeeded: int) -> int:
        """The first size at which a probe ever ``succeeded``. With none, a LookupError."""
        return self._cache.get(self._unchecked[name][0].outline, lambda: succeeded[0])

    def _make_key(self, probe: Probe, report: Report) -> str:
        found, modules = self._unchecked[probe.cell.name]
        self._probe_size(probe.cell.name, probe.cell.size)
        inputs = [item for item in found.tallies.items() if item[0] not in report.logs]
        rows = [(one.rows.fit, one.rows.test) for one in probe.assessments]
        key = joblib.hash((repr((found.outline, modules, inputs, report.constants)), rows))
        # Rounding before a digest would split some near-equal outcomes. So outcomes are kept,
        # and the first that matches lends its digest.
        entry = joblib.hash(report.outcome), report.outcome
        kept = (self._cache.get((key, slot), lambda: entry) for slot in count())
        return key + next(digest for digest, outcome in kept if outcome.matches(report.outcome))
