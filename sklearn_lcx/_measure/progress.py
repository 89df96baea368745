"""A progress bar for work whose total is only estimated."""

import sys
from typing import Self

from .measurement import Measurement


class Progress:
    """Shows the share of the expected cost that is done. Beyond ``verbose=1``, also each fit."""

    def __init__(self, verbose: int) -> None:
        self.enabled = verbose > 0 and sys.stderr is not None  # a windowed program has none
        self._prints_fits = verbose > 1 and sys.stdout is not None
        self._done = self._total = 0.0
        self._n_fits = 0

    def __enter__(self) -> Self:
        if self.enabled:
            from tqdm.auto import tqdm  # late: in some notebooks the import alone warns

            layout = "{l_bar}{bar}| {elapsed} gone, about {remaining} left{postfix}"
            # A notebook's widget cannot change its total, so the bar counts shares of 1.
            self._bar = tqdm(total=1, bar_format=layout, smoothing=0, miniters=0)
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        if self.enabled:
            if error_type is None:
                self._bar.n = 1
            self._bar.close()

    def expect(self, cost: float) -> None:
        """Set the cost that is still to come."""
        self._total = self._done + cost

    def advance(self, cost: float, fit: Measurement) -> None:
        """Count one finished fit."""
        self._done += cost
        self._n_fits += 1
        if self.enabled:
            if self._prints_fits:
                outcome = fit.failure or f"score {fit.test_score:g}"
                name, size, *_ = fit.cell
                self._bar.write(f"{name}, on {size:,} rows: {outcome} ({fit.seconds:.1f} s)")
            self._bar.set_postfix_str(f"{self._n_fits} fits", refresh=False)
            self._bar.update(max(min(self._done / self._total, 0.99) - self._bar.n, 0))
