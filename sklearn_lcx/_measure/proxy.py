"""What it takes to pass for a fitted model with scikit-learn's scorers."""

from typing import Any

from sklearn.utils import get_tags


class Proxy:
    """Has a model's tags, and its class, which a scorer's error messages name."""

    def __init__(self, model: Any) -> None:
        self._model = model

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._model.__class__

    def __sklearn_tags__(self) -> Any:
        return get_tags(self._model)
