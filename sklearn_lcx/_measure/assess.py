"""Score a fitted model by one metric, on no more rows than that needs."""

from contextlib import suppress

import numpy as np

from .dataset import Dataset
from .influence import block_shares
from .measurement import MIN_TEST_ROWS, Cell, Measurement
from .precision import is_precise
from .predictor import Predictor
from .scoring import Evaluation
from .subsampling import Assessment
from .warning_log import record_warnings

_MIN_TRAIN_ROWS_SCORED = 1000


def assess(cell: Cell, model: Predictor, assessment: Assessment, data: Dataset) -> Measurement:
    """A cell's measurement, but for its times."""
    assessor = _Assessor(model, assessment, data)
    test, n_test = assessor.score_test()
    return Measurement(
        cell,
        assessor.score_train(n_test, in_race=cell.n_test > 0),
        test.score,
        n_test=n_test,
        influence=test.influence,
        is_constant=test.is_constant,
        block_shares=assessor.block_shares(n_test),
        error=assessment.scorer.error_of(test.score),
    )


class _Assessor:
    def __init__(self, model: Predictor, assessment: Assessment, data: Dataset) -> None:
        self.model, self.data = model, data
        self.scorer, self.rows, self.min_test_rows = assessment

    def _arguments(self, rows: np.ndarray) -> tuple:
        params = self.data.take_params(self.data.score_params, rows)
        return self.model, rows, self.data.take_targets(rows), params

    def score_test(self) -> tuple[Evaluation, int]:
        """Score ever more test rows. Return the outcome and their number."""
        scorer, rows = self.scorer, self.rows
        done, n_rows = np.zeros(0, int), self.min_test_rows
        while True:
            new = len(done) + np.argsort(rows.test[len(done) : n_rows])
            done, n_rows = np.concatenate([done, new]), 4 * n_rows
            found = scorer.evaluate(
                *self._arguments(rows.test[done]), blocks=rows.blocks[done], unscored=rows.unscored
            )
            can_go_on = len(done) < len(rows.test) and found.response is not None
            if not can_go_on or is_precise(scorer, found, len(done)):
                break
        if not np.isfinite(found.score):
            raise ValueError(f"The test score is {found.score}.")
        return found, len(done)

    def _score(self, rows: np.ndarray) -> float:
        model, X, y, params = self._arguments(rows)
        return self.scorer.score(model, X, y, params, self.rows.unscored)

    def _is_sum(self, rows: np.ndarray, score: float) -> bool:
        """Whether the scores of two halves of the rows add up to that of the whole."""
        with record_warnings(), suppress(Exception):  # a half may be too small for the scorer
            halves = sum(self._score(half) for half in np.array_split(rows, 2))
            return bool(np.isclose(halves, score, rtol=1e-4, atol=0))
        return False

    def score_train(self, n_test: int, *, in_race: bool) -> float:
        """The training score, on the scale of a test score on so many rows."""
        scorer = self.scorer
        if not scorer.allows_sampling:
            n_rows = n_test
        elif in_race:
            n_rows = max(self.min_test_rows, MIN_TEST_ROWS) // 4
        else:
            n_rows = n_test // 4 if scorer.name == "accuracy" else n_test
            n_rows = max(n_rows, _MIN_TRAIN_ROWS_SCORED)
        rows = np.sort(self.rows.train[:n_rows])
        score = self._score(rows) if len(rows) else np.nan
        if not scorer.allows_sampling and 1 < len(rows) < n_test and self._is_sum(rows, score):
            score *= n_test / len(rows)
        return score if np.isfinite(score) else np.nan

    def block_shares(self, n_test: int) -> np.ndarray | None:
        """See ``Measurement``."""
        rows = self.rows
        if not rows.is_clustered:
            return None
        params = self.data.take_params(self.data.score_params, rows.test[:n_test])
        return block_shares(rows.blocks[:n_test], params.get("sample_weight", 1))
