"""Results that print as a few plain lines, in a terminal and in a notebook."""

import html
import math
import textwrap


class PrintsSummary:
    """Show ``str(self)`` wherever the object is displayed."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return as_html(str(self))


def as_html(text: str) -> str:
    """Text that stays text, with its columns aligned."""
    return f"<pre>{html.escape(text)}</pre>"


def paragraph(*sentences: str) -> str:
    """Sentences, wrapped to fit a terminal."""
    return textwrap.fill(" ".join(filter(None, sentences)), 79)


def rows(size: float) -> str:
    """A training size in words."""
    return "unlimited rows" if size == float("inf") else f"{size:,.0f} rows"


def number(value: float, beside: float = 0.0, digits: int = 3) -> str:
    """A number as people write it, without the digits that are lost ``beside`` a larger one."""
    size = max(abs(value), abs(beside) / 10)
    if not 1e-7 < size < 1e15:
        return f"{value:.{digits}g}"
    decimals = max(digits - 1 - math.floor(math.log10(size)), 0)
    text = f"{round(value, decimals) + 0.0:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def chance(probability: float) -> str:
    """A probability that never claims to be certain."""
    if probability > 0.99:
        return "over 99%"
    return "under 1%" if probability < 0.01 else f"{probability:.0%}"
