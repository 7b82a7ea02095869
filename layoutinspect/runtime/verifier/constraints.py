"""The static constraints (JVMS 4.9.1) that `decode` leaves. They hold for unreachable code too."""

import struct

from layoutinspect.classfile import grammar
from layoutinspect.classfile.descriptors import slots
from layoutinspect.classfile.instructions import Instruction
from layoutinspect.classfile.stack import FIXED_EFFECTS, stack_effect
from layoutinspect.errors import ClassFormatError
from layoutinspect.runtime.verifier.method import Method
from layoutinspect.runtime.verifier.types import THROWABLE, VerifyError, checked, class_type, in_words

_MAX_DIMENSIONS = 255
_TABLESWITCH = 170
_FIRST_WITH_ANY_PADDING = _FIRST_WITH_EXACT_SCOPES = 51
_LOCAL_WIDTHS = {
    **{prefix + stem: max(FIXED_EFFECTS[prefix + stem]) for prefix in "ilfda" for stem in ("load", "store")},
    "iinc": 1,
    "ret": 1,
}
_CLASS_OPS = ("new", "anewarray", "multianewarray", "checkcast", "instanceof")
_CONSTANTS = {
    "ldc": {
        **dict.fromkeys((grammar.INTEGER, grammar.FLOAT, grammar.STRING), 0),
        grammar.CLASS: 49,
        grammar.METHOD_HANDLE: 51,
        grammar.METHOD_TYPE: 51,
        grammar.DYNAMIC: 55,
    },
    "ldc2": {grammar.LONG: 0, grammar.DOUBLE: 0, grammar.DYNAMIC: 55},
    **{op: {grammar.CLASS: 0} for op in _CLASS_OPS},
    **{op: {grammar.FIELDREF: 0} for op in ("getfield", "putfield", "getstatic", "putstatic")},
    **{op: {grammar.METHODREF: 0, grammar.INTERFACE_METHODREF: 52} for op in ("invokespecial", "invokestatic")},
    "invokevirtual": {grammar.METHODREF: 0},
    "invokeinterface": {grammar.INTERFACE_METHODREF: 0},
    "invokedynamic": {grammar.INVOKE_DYNAMIC: 51},
}
"""The kinds of constant that each op may name, and from which class-file version."""


def check_constraints(method: Method) -> None:
    _check_ranges(method)
    for instruction in method.instructions:
        op = instruction.op
        method.bci = instruction.bci
        if op in _LOCAL_WIDTHS:
            if instruction.operand + _LOCAL_WIDTHS[op] > method.code.max_locals:
                raise VerifyError(f"{op} uses local variable {instruction.operand}, beyond max_locals")
        elif op in _CONSTANTS:
            _check_constant(method, instruction)
        elif instruction.cases is not None:
            _check_switch(method, list(instruction.cases))
    method.bci = 0


def _check_ranges(method: Method) -> None:
    code = method.code
    bounds = {*method.position, len(code.bytecode)}
    for row in code.rows("LocalVariableTable"):
        method.bci = row.start_pc
        is_cut = row.start_pc not in method.position or row.start_pc + row.length not in bounds
        if row.index + slots(method.file.pool.name(row.descriptor_index)) > code.max_locals:
            raise ClassFormatError(f"the LocalVariableTable has variable {row.index}, beyond max_locals")
        if is_cut and method.file.major_version >= _FIRST_WITH_EXACT_SCOPES:
            raise ClassFormatError(f"the scope of variable {row.index} starts or ends within an instruction")
    for handler in code.handlers:
        method.bci = handler.target
        if handler.start >= handler.end or handler.end not in bounds:
            raise ClassFormatError(f"this handler covers bci {handler.start} to {handler.end}, which is no range")
        if handler.catches is not None and not method.hierarchy.is_assignable(class_type(handler.catches), THROWABLE):
            raise VerifyError(f"this handler catches {handler.catches}, which is no Throwable")


def _check_constant(method: Method, instruction: Instruction) -> None:
    op, index, pool = instruction.op, instruction.operand, method.file.pool
    tag = pool.tag(index)
    if tag not in _CONSTANTS[op] or method.file.major_version < _CONSTANTS[op][tag]:
        raise VerifyError(f"{op} cannot use constant #{index}")
    if tag == grammar.CLASS:
        _check_class(instruction, method.named_class(index))
    elif tag == grammar.DYNAMIC:
        if slots(checked(pool.dynamic(index).descriptor)) != FIXED_EFFECTS[op][1]:
            raise VerifyError(f"constant #{index} is of the wrong size for {op}")
    elif tag == grammar.FIELDREF:
        field = pool.member(index)
        checked(field.descriptor)
        if field.owner.startswith("[") and op.endswith("field"):
            raise VerifyError(f"{op} names a field of an array")
    elif op.startswith("invoke"):
        _check_call(method, instruction)


def _check_class(instruction: Instruction, type: str) -> None:
    op, dimensions = instruction.op, len(type) - len(type.lstrip("["))
    if op == "new" and dimensions:
        raise VerifyError("new cannot make an array")
    if op == "anewarray" and dimensions == _MAX_DIMENSIONS:
        raise VerifyError(f"an array cannot have more than {_MAX_DIMENSIONS} dimensions")
    if op == "multianewarray" and not 0 < instruction.extra <= dimensions:
        raise VerifyError(f"multianewarray cannot make {instruction.extra} dimensions of {in_words(type)}")


def _check_call(method: Method, instruction: Instruction) -> None:
    op, pool = instruction.op, method.file.pool
    _, name, descriptor = (pool.dynamic if op == "invokedynamic" else pool.member)(instruction.operand)
    if name.startswith("<") and not (op == "invokespecial" and name == "<init>" and descriptor.endswith(")V")):
        raise VerifyError(f"{op} cannot call {name}")
    if op in ("invokeinterface", "invokedynamic"):
        count = stack_effect(instruction, pool)[0] if op == "invokeinterface" else 0
        if tuple(method.code.bytecode[instruction.bci + 3 : instruction.bci + 5]) != (count, 0):
            raise VerifyError(f"the last two bytes of this {op} must be {count} and 0")


def _check_switch(method: Method, keys: list[int]) -> None:
    data, bci = method.code.bytecode, method.bci
    table_at = bci + 4 & ~3
    if method.file.major_version < _FIRST_WITH_ANY_PADDING and any(data[bci + 1 : table_at]):
        raise VerifyError("the padding of a switch must be zero")
    if data[bci] == _TABLESWITCH:
        if not keys:
            raise VerifyError("a tableswitch has its low key above its high one")
    elif keys != sorted(keys) or len(keys) != struct.unpack_from(">i", data, table_at + 4)[0]:
        raise VerifyError("the keys of a lookupswitch must increase")
