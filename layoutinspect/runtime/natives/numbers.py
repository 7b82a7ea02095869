"""Floating-point bits, and the functions that HotSpot takes from a maths library."""

import math
import struct
from collections.abc import Callable

from layoutinspect.classfile.shape import ACC_NATIVE
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.model import Function, Method
from layoutinspect.runtime.natives.table import made_for

_BIT_CASTS = {"floatToRawIntBits": "fi", "intBitsToFloat": "if", "doubleToRawLongBits": "dq", "longBitsToDouble": "qd"}
_FUNCTIONS = (
    "sin cos tan asin acos atan atan2 exp expm1 log log10 log1p sqrt cbrt pow sinh cosh tanh hypot IEEEremainder"
)
_INTRINSICS = {"sin", "cos", "tan", "exp", "log", "log10", "sqrt", "pow"}
_POLES = {"log": 0, "log10": 0, "log1p": -1}


@made_for("java.lang.Float java.lang.Double", " ".join(_BIT_CASTS))
def bit_cast(runtime: Runtime, method: Method) -> Function:
    source, target = (struct.Struct(code) for code in _BIT_CASTS[method.name])
    return lambda value: target.unpack(source.pack(value))[0]


@made_for("java.lang.Math java.lang.StrictMath", _FUNCTIONS)
def maths(runtime: Runtime, method: Method) -> Function | None:
    """Where a real JVM runs the JDK's Java code, so do we."""
    name = method.name
    if not (method.flags & ACC_NATIVE or (method.owner.name == "java.lang.Math" and name in _INTRINSICS)):
        return None
    corrected: dict[str, Callable[..., float]] = {"pow": _power, "cbrt": _cube_root}
    function: Callable[..., float] = corrected.get(name) or getattr(math, name.removeprefix("IEEE"))

    def total(*arguments: float) -> float:
        try:
            return function(*arguments)
        except ValueError:
            return -math.inf if _POLES.get(name) == arguments[0] else math.nan
        except OverflowError:
            return math.copysign(math.inf, arguments[0] if name == "sinh" else 1)

    return total


def _cube_root(value: float) -> float:
    """Some C libraries miss even the root of 27, so one exact Newton step follows."""
    from fractions import Fraction

    if not value or not math.isfinite(value):
        return value
    root = Fraction(math.cbrt(value))
    return float(root - (root**3 - Fraction(value)) / (3 * root**2))


def _power(base: float, exponent: float) -> float:
    if math.isnan(exponent) or (abs(base) == 1 and math.isinf(exponent)):
        return math.nan
    try:
        return math.pow(base, exponent)
    except (OverflowError, ValueError):
        if base < 0 and not exponent.is_integer():
            raise ValueError from None
        return math.copysign(math.inf, base if exponent % 2 == 1 else 1)
