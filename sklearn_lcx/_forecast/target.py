"""Check a user's target, which is easily given as an error where a score was meant."""

from numbers import Real

import numpy as np

from .observed import ObservedCurve
from .text import number


def resolve_target(
    curve: ObservedCurve, target_error: float | None, target_score: float | None
) -> float:
    """The target as an error."""
    metric, guess = curve.metric, curve.error_of_guessing
    if (target_error is None) == (target_score is None):
        raise ValueError("Pass one of target_error and target_score.")
    if target_score is not None:
        error = float(metric.flip(target_score)) if isinstance(target_score, Real) else np.nan
        if not 0 <= error <= metric.worst_error:
            lowest = metric.perfect_score - metric.worst_error
            raise ValueError(
                f"target_score must be a score of {metric.name!r}, between {lowest:g} and "
                f"{metric.perfect_score:g}; got {target_score!r}. An error or a loss goes in "
                "target_error."
            )
        given, other = f"target_score={target_score!r}", f"target_error={target_score!r}"
    else:
        error = float(target_error) if isinstance(target_error, Real) else np.nan
        if not 0 <= error <= metric.worst_error:
            raise ValueError(
                f"target_error must be an error between 0 and {metric.worst_error:g}, not a "
                f"percentage; got {target_error!r}. A score goes in target_score."
            )
        given, other = f"target_error={target_error!r}", f"target_score={target_error!r}"
        if np.isnan(guess) and metric.kind == "rate":  # it is over a half among many classes
            guess = max(0.5, curve.test.max())
    is_mixed_up = 0 <= metric.flip(error) < guess  # the same number makes sense the other way
    if error > guess and (is_mixed_up or target_score is None):
        hint = f" Did you mean {other}?" * bool(is_mixed_up)
        raise ValueError(
            f"{given} is no better than guessing, whose {metric.error_name} is about "
            f"{number(guess)}. Ask for a lower target_error or a higher target_score.{hint}"
        )
    return error
