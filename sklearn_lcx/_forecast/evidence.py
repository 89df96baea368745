"""What other models reached on the same rows as the user's."""

from typing import Literal, NamedTuple

Kind = Literal["flexible", "simple", "given", "guess"]


class Comparison(NamedTuple):
    """A reference model, trained on ``size`` rows, against the user's on the same test rows.

    ``own_error`` is that of the user's model, at the largest size of its curve. ``lead`` is the
    log of its ratio to the reference's ``error``, and ``noise`` the standard error of that.
    """

    name: str
    kind: Kind
    size: int
    error: float
    own_error: float
    lead: float
    noise: float
