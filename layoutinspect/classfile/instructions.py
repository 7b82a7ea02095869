"""The instruction decoder (JVMS 6.5), shared by the interpreter and the escape analysis.

An instruction is named by its mnemonic, with the forms that differ only in encoding made one:

| `op`                                               | `operand`             | `extra`    | Also stands for      |
|----------------------------------------------------|-----------------------|------------|----------------------|
| `iconst`, `lconst`, `fconst`, `dconst`             | the value, as an int  |            | `_n`, bipush, sipush |
| `ldc`, `ldc2`                                      | a constant's index    |            | `_w`                 |
| `iload` ... `astore`, `ret`                        | a local variable      |            | `_n`, wide           |
| `iinc`                                             | a local variable      | the step   | wide                 |
| `if...`, `goto`, `jsr`                             | the target's bci      |            | `_w`                 |
| `switch`, whose `cases` map a key to a bci         | the default's bci     |            | table and lookup     |
| `newarray`                                         | a key of ARRAY_TYPES  |            |                      |
| `multianewarray`                                   | a constant's index    | dimensions |                      |
| any other that names a class, a field or a method  | a constant's index    |            |                      |
"""

import struct
from collections.abc import Callable, Iterable

from msgspec import Struct

from layoutinspect.classfile.code import Code
from layoutinspect.errors import ClassFormatError

ARRAY_TYPES = dict(enumerate("ZCFDBSIJ", start=4))
"""The element descriptor for each operand of `newarray`."""


class Instruction(Struct, gc=False):
    bci: int
    op: str
    operand: int = 0
    extra: int = 0
    cases: dict[int, int] | None = None


def _typed(prefixes: str, *stems: str) -> list[str]:
    return [prefix + stem for stem in stems for prefix in prefixes]


def _numbered(first: int, ops: Iterable[str]) -> dict[int, str]:
    return dict(enumerate(ops, start=first))


_CONDITIONS = ("eq", "ne", "lt", "ge", "gt", "le")
_CONVERSIONS = [f"{source}2{target}" for source in "ilfd" for target in "ilfd" if source != target]
_SHUFFLES = ("pop", "pop2", "dup", "dup_x1", "dup_x2", "dup2", "dup2_x1", "dup2_x2", "swap")

_WITHOUT_OPERAND = {
    **_numbered(0, ("nop", "aconst_null")),
    **_numbered(46, _typed("ilfdabcs", "aload")),
    **_numbered(79, (*_typed("ilfdabcs", "astore"), *_SHUFFLES)),
    **_numbered(96, _typed("ilfd", "add", "sub", "mul", "div", "rem", "neg")),
    **_numbered(120, _typed("il", "shl", "shr", "ushr", "and", "or", "xor")),
    **_numbered(133, (*_CONVERSIONS, "i2b", "i2c", "i2s", "lcmp", "fcmpl", "fcmpg", "dcmpl", "dcmpg")),
    **_numbered(172, (*_typed("ilfda", "return"), "return")),
    **_numbered(190, ("arraylength", "athrow")),
    **_numbered(194, ("monitorenter", "monitorexit")),
}
_CONSTANTS = {"iconst": range(-1, 6), "lconst": range(2), "fconst": range(3), "dconst": range(2)}
_ONE_BYTE = {
    **{opcode: (op, 0) for opcode, op in _WITHOUT_OPERAND.items()},
    **dict(enumerate(((op, value) for op, values in _CONSTANTS.items() for value in values), start=2)),
    **dict(enumerate(((op, local) for op in _typed("ilfda", "load") for local in range(4)), start=26)),
    **dict(enumerate(((op, local) for op in _typed("ilfda", "store") for local in range(4)), start=59)),
}
_ON_A_LOCAL = {**_numbered(21, _typed("ilfda", "load")), **_numbered(54, _typed("ilfda", "store")), 169: "ret"}
_SHORT_JUMPS = {
    **_numbered(153, (stem + condition for stem in ("if", "if_icmp") for condition in _CONDITIONS)),
    **_numbered(165, ("if_acmpeq", "if_acmpne", "goto", "jsr")),
    **_numbered(198, ("ifnull", "ifnonnull")),
}
_ON_A_CONSTANT = {
    **_numbered(19, ("ldc", "ldc2")),
    **_numbered(178, ("getstatic", "putstatic", "getfield", "putfield")),
    **_numbered(182, ("invokevirtual", "invokespecial", "invokestatic")),
    187: "new",
    189: "anewarray",
    192: "checkcast",
    193: "instanceof",
}
_IINC, _TABLESWITCH, _LOOKUPSWITCH, _WIDE = 132, 170, 171, 196

INVOKES = ("invokevirtual", "invokespecial", "invokestatic", "invokeinterface", "invokedynamic")

JUMPS = frozenset(_SHORT_JUMPS.values())
"""The ops whose operand is a bci, besides `switch`."""

ENDS = frozenset((*_typed("ilfda", "return"), "return", "athrow", "goto", "switch", "ret"))
"""The ops that never go on to the next instruction."""

_Form = tuple[str, Callable[[bytes, int], tuple[int, ...]], int]
"""The op, what reads its operands from its first byte on, and its size."""


def _forms(layout: str, ops: dict[int, str]) -> dict[int, _Form]:
    reader = struct.Struct(">x" + layout)
    return {opcode: (op, reader.unpack_from, reader.size) for opcode, op in ops.items()}


_FORMS = {
    **_forms("B", {**_ON_A_LOCAL, 18: "ldc", 188: "newarray"}),
    **_forms("b", {16: "iconst"}),
    **_forms("h", {**_SHORT_JUMPS, 17: "iconst"}),
    **_forms("i", {200: "goto", 201: "jsr"}),
    **_forms("Hxx", {185: "invokeinterface", 186: "invokedynamic"}),
    **_forms("HB", {197: "multianewarray"}),
    **_forms("Bb", {_IINC: "iinc"}),
}
_WIDE_FORMS = {**_forms("xH", _ON_A_LOCAL), **_forms("xHh", {_IINC: "iinc"})}
_COMMON = {
    **dict.fromkeys(range(256), ("", 0, 0)),
    **{opcode: (op, operand, 1) for opcode, (op, operand) in _ONE_BYTE.items()},
    **{opcode: (op, 0, 3) for opcode, op in _ON_A_CONSTANT.items()},
}
"""By opcode, the op, the operand and the size of the two forms that most instructions have."""


def decode(code: Code, open_ended: bool = False) -> list[Instruction]:
    """In order. Every jump and handler is checked to lead to an instruction; types and stack depths are not checked.

    With `open_ended`, the caller sees that control cannot run off the end: old code may end in dead code.
    """
    data = code.bytecode
    instructions: list[Instruction] = []
    add = instructions.append
    targets = {bci for handler in code.handlers for bci in (handler.start, handler.target)}
    bci, end = 0, len(data)
    try:
        while bci < end:
            opcode = data[bci]
            op, operand, size = _COMMON[opcode]
            if size == 1:
                add(Instruction(bci, op, operand))
                bci += 1
                continue
            if size == 3:
                add(Instruction(bci, op, data[bci + 1] * 256 + data[bci + 2]))
                bci += 3
                continue
            if opcode in (_TABLESWITCH, _LOOKUPSWITCH):
                default, cases, size = _switch(data, bci)
                instruction = Instruction(bci, "switch", default, 0, cases)
                targets.update((default, *cases.values()))
            else:
                op, read, size = _WIDE_FORMS[data[bci + 1]] if opcode == _WIDE else _FORMS[opcode]
                instruction = Instruction(bci, op, *read(data, bci))  # type: ignore[arg-type]
                if op in JUMPS:
                    instruction.operand += bci
                    targets.add(instruction.operand)
                elif op == "newarray" and instruction.operand not in ARRAY_TYPES:
                    raise _corrupt(f"the newarray at bci {bci} has no element type")
            add(instruction)
            bci += size
    except KeyError:
        raise _corrupt(f"there is no instruction at bci {bci} (opcode {data[bci]})") from None
    except (IndexError, struct.error):
        raise _corrupt(f"the instruction at bci {bci} runs past the end of its method") from None
    if instructions[-1].op not in ENDS and not open_ended:
        raise _corrupt("a method's code runs off its end")
    if targets and (stray := targets.difference([instruction.bci for instruction in instructions])):
        raise _corrupt(f"a jump or a handler leads to bci {min(stray)}, where no instruction starts")
    return instructions


def _switch(data: bytes, bci: int) -> tuple[int, dict[int, int], int]:
    """The default, the cases and the size."""
    at = bci + 4 & ~3
    keys: Iterable[int]
    if data[bci] == _TABLESWITCH:
        default, low, high = struct.unpack_from(">iii", data, at)
        keys, numbers = range(low, high + 1), struct.unpack_from(f">{high - low + 1}i", data, at + 12)
        offsets, end = numbers, at + 12 + 4 * len(numbers)
    else:
        default, count = struct.unpack_from(">ii", data, at)
        numbers = struct.unpack_from(f">{2 * count}i", data, at + 8)
        keys, offsets, end = numbers[::2], numbers[1::2], at + 8 + 4 * len(numbers)
    return bci + default, {key: bci + offset for key, offset in zip(keys, offsets, strict=True)}, end - bci


def _corrupt(cause: str) -> ClassFormatError:
    return ClassFormatError(f"corrupt class file: {cause}")
