"""Java's arithmetic where Python's differs. Translated methods call these by name."""

import math
from array import array

_single = array("f", [0])


def wrap_I(value: int) -> int:
    return (value + 0x8000_0000 & 0xFFFF_FFFF) - 0x8000_0000


def wrap_J(value: int) -> int:
    return (value + 0x8000_0000_0000_0000 & 0xFFFF_FFFF_FFFF_FFFF) - 0x8000_0000_0000_0000


def quotient(dividend: int, divisor: int) -> int:
    return dividend // divisor if (dividend < 0) == (divisor < 0) else -(-dividend // divisor)


def remainder(dividend: int, divisor: int) -> int:
    return dividend % abs(divisor) if dividend >= 0 else -(-dividend % abs(divisor))


def single(value: float) -> float:
    """Rounded to a Java float."""
    _single[0] = value
    return _single[0]


def long_to_single(value: int) -> float:
    """Rounding to a double first could round twice, so the bits that it would drop are kept as one sticky bit."""
    dropped = max(abs(value).bit_length() - 53, 0)
    sticky = bool(abs(value) % (1 << dropped))
    return single(math.copysign((abs(value) >> dropped | sticky) << dropped, value))


def divide(dividend: float, divisor: float) -> float:
    if divisor:
        return dividend / divisor
    return dividend * math.copysign(math.inf, divisor) if dividend else math.nan


def float_remainder(dividend: float, divisor: float) -> float:
    return math.fmod(dividend, divisor) if divisor and math.isfinite(dividend) else math.nan


def truncate(value: float, bits: int) -> int:
    limit = 1 << bits - 1
    return 0 if math.isnan(value) else limit - 1 if value >= limit else -limit if value <= -limit else int(value)


def compare(left: float, right: float, if_unordered: int) -> int:
    return 0 if left == right else -1 if left < right else 1 if left > right else if_unordered


_CALLED = wrap_I, wrap_J, quotient, remainder, single, long_to_single, divide, float_remainder, truncate, compare
HELPERS: dict[str, object] = {"inf": math.inf, "nan": math.nan, "float": float} | {
    each.__name__: each for each in _CALLED
}
