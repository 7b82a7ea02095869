"""The attributes that running or analysing bytecode needs, with their constants looked up."""

from bisect import bisect_right
from collections.abc import Iterator
from operator import itemgetter
from typing import Any, NamedTuple

from layoutinspect.classfile.attributes import parse_attribute
from layoutinspect.classfile.pool import ConstantPool, MethodHandle
from layoutinspect.classfile.reader import ClassFile, Member
from layoutinspect.errors import ClassFormatError

_MAX_CODE_BYTES = 65535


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
        parsed = parse_attribute("Code", body)
        if not 0 < len(parsed.code) <= _MAX_CODE_BYTES:
            raise ClassFormatError(f"corrupt class file: a method has {len(parsed.code):,} bytes of code")
        self.max_stack: int = parsed.max_stack
        self.max_locals: int = parsed.max_locals
        self.bytecode: bytes = parsed.code
        self.handlers = [
            Handler(
                row.start_pc, row.end_pc, row.handler_pc, pool.class_name(row.catch_type) if row.catch_type else None
            )
            for row in parsed.exception_table
        ]
        self._attributes = parsed.attributes
        self._body = body
        self._pool = pool
        self._lines: list[tuple[int, int]] | None = None

    def line(self, bci: int) -> int | None:
        """The source line of an instruction; None if the class was compiled without line numbers."""
        if self._lines is None:
            self._lines = sorted((row.start_pc, row.line_number) for row in self.rows("LineNumberTable"))
        after = bisect_right(self._lines, bci, key=itemgetter(0))
        return self._lines[after - 1][1] if after else None

    def variable_name(self, number: int, bci: int) -> str | None:
        rows = (row for row in self.rows("LocalVariableTable") if row.index == number)
        return next((self._pool.name(row.name_index) for row in rows if 0 <= bci - row.start_pc <= row.length), None)

    def rows(self, attribute: str) -> Iterator[Any]:
        """Of one of its attributes that is a table."""
        for name, start, end in self._attributes:
            if self._pool.name(name) == attribute:
                yield from parse_attribute(attribute, self._body[start:end])


class Nesting(NamedTuple):
    """A row of InnerClasses."""

    inner: str
    outer: str | None
    simple_name: str | None
    flags: int
    """As in the source."""


def code_of(file: ClassFile, method: Member) -> Code | None:
    """None for an abstract or a native method."""
    body = file.attribute("Code", method)
    return None if body is None else Code(body, file.pool)


def bootstrap_methods(file: ClassFile) -> list[BootstrapMethod]:
    return [
        BootstrapMethod(file.pool.method_handle(row.bootstrap_method_ref), tuple(row.bootstrap_arguments))
        for row in file.parsed("BootstrapMethods") or ()
    ]


def inner_classes(file: ClassFile) -> Iterator[Nesting]:
    pool = file.pool
    for row in file.parsed("InnerClasses") or ():
        yield Nesting(
            pool.class_name(row.inner_class_info_index),
            pool.class_name(row.outer_class_info_index) if row.outer_class_info_index else None,
            pool.name(row.inner_name_index) if row.inner_name_index else None,
            row.inner_class_access_flags,
        )


def enclosing_method(file: ClassFile) -> str:
    """The name of the method that declares a local or an anonymous class; empty if there is none."""
    found = file.parsed("EnclosingMethod")
    return file.pool.name_and_type(found.method_index)[0] if found and found.method_index else ""


def source_file(file: ClassFile) -> str | None:
    index = file.parsed("SourceFile")
    return None if index is None else file.pool.name(index)
