"""Results that print as a few plain lines, in a terminal and in a notebook."""

import html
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
