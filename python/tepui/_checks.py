"""Checks of plain arguments, with errors that name them."""

import operator
from collections.abc import Sequence
from typing import SupportsIndex


def word(value: SupportsIndex, what: str) -> int:
    """An integer that fits in 32 bits, without a sign."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{what} must be an integer, not {type(value).__name__}") from None
    if not 0 <= number < 2**32:
        raise ValueError(f"{what} must be from 0 to {2**32 - 1}, not {number}")
    return number


def choice(value: str, choices: Sequence[str], what: str) -> int:
    """The position of a value among those allowed."""
    if value not in choices:
        raise ValueError(f"{what} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices.index(value)
