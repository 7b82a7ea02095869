"""Operands as Python expressions, and the arithmetic on them."""

from collections.abc import Callable
from functools import partial

from msgspec import Struct

from layoutinspect.runtime.arithmetic import compare

_SMALL = 0x3FFF_FFFF  # Python compares numbers of up to 30 bits fastest
_BITS = {"I": 32, "J": 64}
_TYPES = {"i": "I", "l": "J", "f": "F", "d": "D", "a": "A"}


class Value(Struct, frozen=True, gc=False):
    """An expression that has no effect and cannot fail, so it may be evaluated later than Java would."""

    text: str
    type: str
    """I, J, F, D, A for a reference, or R for a return address."""
    uses: frozenset[str] = frozenset()
    is_simple: bool = False
    """A variable or a literal, which can be repeated at no cost."""
    may_overflow: bool = False
    """Right in its low bits only. A chain of operations is wrapped once, at its end."""
    constant: int | None = None
    comparison: tuple[str, str, int] | None = None
    """For the result of lcmp and its kin: the operands, and the result if one is NaN."""

    @property
    def exact(self) -> str:
        if not self.may_overflow:
            return self.text
        return f"(w if -{_SMALL}<(w:={self.text})<{_SMALL} else wrap_{self.type}(w))"


def type_of_op(op: str) -> str:
    return _TYPES[op[0]]


def type_of(descriptor: str) -> str:
    return "A" if descriptor[0] in "L[" else descriptor if descriptor in "JFD" else "I"


def variable(name: str, type: str) -> Value:
    return Value(name, type, frozenset((name,)), True)


def literal(number: float, type: str) -> Value:
    if type in "FD":
        return Value(f"({float(number)!r})", type, is_simple=True)
    return Value(f"({number:d})" if number < 0 else f"{number:d}", type, is_simple=True, constant=int(number))


def _made(text: str, type: str, *operands: Value, may_overflow: bool = False) -> Value:
    return Value(text, type, operands[0].uses | operands[-1].uses, False, may_overflow)


def _ring(symbol: str, left: Value, right: Value) -> Value:
    return _made(f"({left.text}{symbol}{right.text})", left.type, left, right, may_overflow=True)


def _bitwise(symbol: str, left: Value, right: Value) -> Value:
    is_masked = symbol == "&" and any(each.constant is not None and each.constant >= 0 for each in (left, right))
    may_overflow = (left.may_overflow or right.may_overflow) and not is_masked
    return _made(f"({left.text}{symbol}{right.text})", left.type, left, right, may_overflow=may_overflow)


def _shift(stem: str, value: Value, distance: Value) -> Value:
    bits = _BITS[value.type]
    fixed = None if distance.constant is None else distance.constant % bits
    by = f"({distance.text}&{bits - 1})" if fixed is None else fixed
    if stem == "shr":
        return _made(f"({value.exact}>>{by})", value.type, value, distance)
    text = f"({value.text}<<{by})" if stem == "shl" else f"(({value.text}&{(1 << bits) - 1})>>{by})"
    return _made(text, value.type, value, distance, may_overflow=stem == "shl" or not fixed)


def _floating(form: str, left: Value, right: Value) -> Value:
    text = form.format(left.text, right.text)
    return _made(f"single({text})" if left.type == "F" else text, left.type, left, right)


def _compared(if_unordered: int, left: Value, right: Value) -> Value:
    text = f"compare({left.exact},{right.exact},{if_unordered})"
    return Value(text, "I", left.uses | right.uses, comparison=(left.exact, right.exact, if_unordered))


def divided(stem: str, left: Value, right: Value) -> Value:
    """The divisor is known not to be zero, and both operands are simple."""
    if right.constant is not None and right.constant > 0:
        symbol = "//" if stem == "div" else "%"
        text = f"({left.text}{symbol}{right.text} if {left.text}>=0 else -(-{left.text}{symbol}{right.text}))"
        return _made(text, left.type, left, right)
    function = "quotient" if stem == "div" else "remainder"
    return _made(f"{function}({left.text},{right.text})", left.type, left, right, may_overflow=stem == "div")


def _converted(form: str, type: str, value: Value, may_overflow: bool = False) -> Value:
    return _made(form.format(low=value.text, exact=value.exact), type, value, may_overflow=may_overflow)


BINARY: dict[str, Callable[[Value, Value], Value]] = {
    **{t + stem: partial(_ring, symbol) for t in "il" for stem, symbol in (("add", "+"), ("sub", "-"), ("mul", "*"))},
    **{t + stem: partial(_bitwise, symbol) for t in "il" for stem, symbol in (("and", "&"), ("or", "|"), ("xor", "^"))},
    **{t + stem: partial(_shift, stem) for t in "il" for stem in ("shl", "shr", "ushr")},
    **{
        t + stem: partial(_floating, form)
        for t in "fd"
        for stem, form in {
            "add": "({}+{})",
            "sub": "({}-{})",
            "mul": "({}*{})",
            "div": "divide({},{})",
            "rem": "float_remainder({},{})",
        }.items()
    },
    "lcmp": partial(_compared, 0),
    **{f"{t}cmp{suffix}": partial(_compared, result) for t in "fd" for suffix, result in (("l", -1), ("g", 1))},
}

UNARY: dict[str, Callable[[Value], Value]] = {
    **{f"{t}neg": partial(_converted, "(-{low})", _TYPES[t], may_overflow=t in "il") for t in "ilfd"},
    **{f"{t}2i": partial(_converted, "truncate({exact},32)", "I") for t in "fd"},
    **{f"{t}2l": partial(_converted, "truncate({exact},64)", "J") for t in "fd"},
    **{f"{t}2d": partial(_converted, "float({exact})", "D") for t in "ilf"},
    **{f"{t}2f": partial(_converted, "single({exact})", "F") for t in "id"},
    "l2f": partial(_converted, "long_to_single({exact})", "F"),
    "i2l": partial(_converted, "{exact}", "J"),
    "l2i": partial(_converted, "{low}", "I", may_overflow=True),
    "i2b": partial(_converted, "(({low}+128&255)-128)", "I"),
    "i2s": partial(_converted, "(({low}+32768&65535)-32768)", "I"),
    "i2c": partial(_converted, "({low}&65535)", "I"),
}

_SYMBOLS = {"eq": "==", "ne": "!=", "lt": "<", "ge": ">=", "gt": ">", "le": "<="}
_OPPOSITES = {"lt": ">=", "ge": "<", "gt": "<=", "le": ">"}
_TRUE_FOR = {"eq": (0,), "ne": (-1, 1), "lt": (-1,), "ge": (0, 1), "gt": (1,), "le": (-1, 0)}


def condition(relation: str, left: Value, right: Value) -> str | bool:
    """A bool if it is known now."""
    if left.constant is not None and right.constant is not None:
        return compare(left.constant, right.constant, 0) in _TRUE_FOR[relation]
    if left.comparison and right.constant == 0:
        first, second, if_unordered = left.comparison
        if if_unordered and relation in _OPPOSITES and if_unordered in _TRUE_FOR[relation]:
            return f"not {first}{_OPPOSITES[relation]}{second}"
        return f"{first}{_SYMBOLS[relation]}{second}"
    if right.constant == 0 and relation in ("eq", "ne"):
        return left.exact if relation == "ne" else f"not {left.exact}"
    return f"{left.exact}{_SYMBOLS[relation]}{right.exact}"
