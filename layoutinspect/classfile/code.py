"""The attributes that running or analysing bytecode needs: Code, BootstrapMethods and SourceFile (JVMS 4.7)."""

import struct
from bisect import bisect_right
from operator import itemgetter
from typing import Any, NamedTuple

from construct import Construct, ConstructError, GreedyBytes, Int16ub, Int32ub, Prefixed, PrefixedArray, Sequence

from layoutinspect.classfile import grammar
from layoutinspect.classfile.pool import ConstantPool, MethodHandle
from layoutinspect.classfile.reader import ClassFile, Member
from layoutinspect.errors import ClassFormatError

_MAX_CODE_BYTES = 65535

_code = Sequence(
    "max_stack" / Int16ub,
    "max_locals" / Int16ub,
    "code" / Prefixed(Int32ub, GreedyBytes),  # if it is cut, the tables after it fail
    "exception_table" / grammar.Rows("HHHH"),
    "attributes" / grammar.attribute_table,
).compile()
_line_number_table = grammar.Rows("HH")
_bootstrap_methods = PrefixedArray(Int16ub, Sequence(Int16ub, PrefixedArray(Int16ub, Int16ub)))


class Handler(NamedTuple):
    """Covers the instructions from `start` up to, but not including, `end`."""

    start: int
    end: int
    target: int
    catches: str | None
    """A binary name; None catches everything."""


class BootstrapMethod(NamedTuple):
    handle: MethodHandle
    arguments: tuple[int, ...]
    """Constant-pool indices."""


class Code:
    """The body of a method. `instructions.decode` reads its `bytecode`."""

    __slots__ = ("_attributes", "_body", "_lines", "_pool", "bytecode", "handlers", "max_locals", "max_stack")

    def __init__(self, body: bytes, pool: ConstantPool) -> None:
        max_stack, max_locals, bytecode, handlers, self._attributes = _parse(_code, body, "Code")
        if not 0 < len(bytecode) <= _MAX_CODE_BYTES:
            raise ClassFormatError(f"corrupt class file: a method has {len(bytecode):,} bytes of code")
        self.max_stack: int = max_stack
        self.max_locals: int = max_locals
        self.bytecode: bytes = bytecode
        self.handlers = [
            Handler(start, end, target, pool.class_name(catches) if catches else None)
            for start, end, target, catches in handlers
        ]
        self._body = body
        self._pool = pool
        self._lines: list[tuple[int, int]] | None = None

    def line(self, bci: int) -> int | None:
        """The source line of an instruction; None if the class was compiled without line numbers."""
        if self._lines is None:
            self._lines = sorted(
                row
                for name, start, end in self._attributes
                if self._pool.name(name) == "LineNumberTable"
                for row in _parse(_line_number_table, self._body[start:end], "LineNumberTable")
            )
        after = bisect_right(self._lines, bci, key=itemgetter(0))
        return self._lines[after - 1][1] if after else None


def code_of(file: ClassFile, method: Member) -> Code | None:
    """None for an abstract or a native method."""
    body = file.attribute("Code", method)
    return None if body is None else Code(body, file.pool)


def bootstrap_methods(file: ClassFile) -> list[BootstrapMethod]:
    body = file.attribute("BootstrapMethods")
    rows = [] if body is None else _parse(_bootstrap_methods, body, "BootstrapMethods")
    return [BootstrapMethod(file.pool.method_handle(handle), tuple(arguments)) for handle, arguments in rows]


def enclosing_method(file: ClassFile) -> str:
    """The name of the method that declares a local or an anonymous class; empty if there is none."""
    body = file.attribute("EnclosingMethod")
    method_index = 0 if body is None else _parse(Sequence(Int16ub, Int16ub), body, "EnclosingMethod")[1]
    return file.pool.name_and_type(method_index)[0] if method_index else ""


def source_file(file: ClassFile) -> str | None:
    body = file.attribute("SourceFile")
    return None if body is None else file.pool.name(_parse(Int16ub, body, "SourceFile"))


def _parse(form: "Construct[Any, Any]", body: bytes, attribute: str) -> Any:
    try:
        return form.parse(body)
    except (ConstructError, IndexError, struct.error):
        raise ClassFormatError(f"corrupt class file: a {attribute} attribute ends early") from None
