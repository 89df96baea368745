"""Short labels that tell candidates apart by the parameters in which they differ."""

import textwrap
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

from .._forecast.text import number

_VALUE_WIDTH = 40


class Candidate(NamedTuple):
    """The name of an estimator, which may be empty, and the parameters that a grid gave it."""

    family: str
    params: Mapping[str, Any]


def label_candidates(
    candidates: Mapping[str, Candidate], shown: Collection[str], max_parts: float = 4
) -> dict[str, str]:
    """A distinct label for each name in ``shown``.

    A label has at most ``max_parts``, counting an ellipsis, unless it takes more to tell it apart.
    """
    labels = {}
    for family in {candidates[name].family for name in shown}:
        members = {name: one.params for name, one in candidates.items() if one.family == family}
        columns = _differing_columns(members)
        mine = [name for name in shown if name in members]
        needed, short = _telling_keys(columns, mine), _shorten_keys(columns)
        for name in mine:
            keys = [key for key in columns if name in columns[key]]
            kept = [key for key in keys if key in needed or len(keys) <= max_parts]
            for key in keys:
                if key not in kept and len(kept) + 1 < max_parts:
                    kept.append(key)
            parts = [f"{short[key]}={columns[key][name]}" for key in keys if key in kept]
            listed = ", ".join(parts + ["..."] * (len(parts) < len(keys)))
            labels[name] = f"{family}({listed})" if family and listed else family or listed
    return dict(zip(shown, numbered([labels[name] or "defaults" for name in shown]), strict=True))


def _differing_columns(members: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, str]]:
    """The text of each value, by parameter and candidate. A lone candidate keeps them all."""
    columns = {}
    for key in dict.fromkeys(key for params in members.values() for key in params):
        values = {name: params[key] for name, params in members.items() if key in params}
        texts = _write_values([*values.values()])
        if len(set(texts)) > 1 or len(values) < len(members) or len(members) == 1:
            columns[key] = dict(zip(values, texts, strict=True))
    return columns


def _telling_keys(columns: Mapping[str, Mapping[str, str]], names: Sequence[str]) -> list[str]:
    """Take the parameter that tells the most candidates apart, until no other would add any."""

    def n_distinct(keys: Collection[str]) -> int:
        return len({tuple(columns[key].get(name) for key in keys) for name in names})

    kept: list[str] = []
    while n_distinct(kept) < n_distinct(columns):
        rest = (key for key in columns if key not in kept)
        kept.append(max(rest, key=lambda key: n_distinct([*kept, key])))
    return kept


def _shorten_keys(keys: Collection[str]) -> dict[str, str]:
    """Leave out the steps that lead to a parameter, as far as no other one ends the same."""

    def endings(key: str) -> list[str]:
        parts = key.split("__")
        return ["__".join(parts[k:]) for k in reversed(range(len(parts)))]

    counts = Counter(ending for key in keys for ending in endings(key))
    return {key: next((one for one in endings(key) if counts[one] == 1), key) for key in keys}


def _spellings(value: Any) -> Iterator[str]:
    """Ways to write a value, the shortest first."""
    if isinstance(value, Real) and not isinstance(value, Integral):
        for digits in range(3, 16):
            # A thousands separator would read as the end of the value.
            yield (text := number(float(value), digits=digits).replace(",", ""))
            if float(text) == value:
                break
        yield repr(float(value))  # 1.0 often means something else than 1
    elif hasattr(value, "__name__"):
        yield value.__name__
    else:
        if hasattr(value, "get_params"):
            yield type(value).__name__
        yield textwrap.shorten(str(value), _VALUE_WIDTH, placeholder=" ...").strip() or "''"
        yield " ".join(str(value).split())[-_VALUE_WIDTH:]


def _write_values(values: Sequence[Any]) -> list[str]:
    """Write each value in the first of its ways that no different value shares."""
    identities = [repr(one) for one in values]
    spellings = {key: [*_spellings(one)] for key, one in zip(identities, values, strict=True)}
    counts = Counter(one for mine in spellings.values() for one in set(mine))
    texts = [
        next((one for one in mine if counts[one] == 1 and one != "..."), mine[-1])
        for mine in spellings.values()
    ]
    written = dict(zip(spellings, numbered(texts), strict=True))
    return [written[key] for key in identities]


def numbered(texts: Sequence[str]) -> list[str]:
    """Number the texts that occur more than once."""
    counts, seen = Counter(texts), Counter[str]()
    distinct = []
    for text in texts:
        seen[text] += 1
        distinct.append(f"{text} #{seen[text]}" if counts[text] > 1 else text)
    return distinct
