"""The instructions that touch the heap, a class or another method."""

from typing import Any, Literal, NamedTuple, Protocol

from layoutinspect.classfile import grammar
from layoutinspect.classfile.descriptors import OBJECT, method_type
from layoutinspect.classfile.instructions import INVOKES, Instruction
from layoutinspect.classfile.pool import ConstantPool
from layoutinspect.runtime.model import Body, Method, Symbols
from layoutinspect.runtime.translate.addressing import Addressing
from layoutinspect.runtime.translate.path import Path
from layoutinspect.runtime.translate.values import Value, literal, type_of

_NUMBER_TYPES = {grammar.INTEGER: "I", grammar.FLOAT: "F", grammar.LONG: "J", grammar.DOUBLE: "D"}
_ELEMENTS = {"i": "I", "l": "J", "f": "F", "d": "D", "a": "L", "b": "B", "c": "C", "s": "S"}
MIRROR = "_mirror"
"""After the name of a linked `putstatic` site: the global that holds the object with the field."""
CALLED = frozenset(("dispatch", "new", "newarray", "anewarray", "multianewarray", *INVOKES))
"""The kinds of site that link themselves when they are first called."""
Question = Literal["field", "constant", "target"]


def parameters_of(op: str, operand: int, symbols: Symbols) -> tuple[str, ...]:
    """Of a call, with its receiver."""
    parameters = method_type(_descriptor(op, operand, symbols)).parameters
    return parameters if op in ("invokestatic", "invokedynamic") else ("L", *parameters)


def _descriptor(op: str, operand: int, symbols: Symbols) -> str:
    if op == "invokedynamic" and isinstance(symbols, ConstantPool):
        return symbols.dynamic(operand).descriptor
    return symbols.member(operand).descriptor


class Sites(Protocol):
    """What translation may ask about a method's sites. Nothing is loaded or initialised to answer."""

    method: Method
    body: Body
    addressing: Addressing

    def name(self, kind: str, operand: int) -> str:
        """The global that holds the site once it is linked."""

    def settled(self, question: Question, index: int) -> Any:
        """What is known already, and can be built in: a field's index, a constant, whether a call has one target."""


class Result(NamedTuple):
    """An expression that must be evaluated at once."""

    text: str
    type: str
    is_new: bool = False
    allocates: bool = False


class Effects:
    """Each method is named after its instruction, emits its statements, and returns what it pushes, if anything."""

    def __init__(self, sites: Sites) -> None:
        self._sites = sites
        self._symbols = sites.body.symbols
        self._at = sites.addressing

    def translate(self, path: Path, instruction: Instruction) -> Result | Value | None:
        op = instruction.op
        name = op[1:] if op[1:] in ("aload", "astore") else "invoke" if op.startswith("invoke") else op
        result: Result | Value | None = getattr(self, f"_{name}")(path, instruction)
        return result

    def _site(self, path: Path, instruction: Instruction, kind: str = "", only_if: str = "") -> str:
        name = self._sites.name(kind or instruction.op, instruction.operand)
        if name not in path.known and (kind or instruction.op) not in CALLED:
            path.emit_link(f"{only_if}{name} is None", name[1:])
            if not only_if:
                path.known.add(name)
        return name

    def _ldc(self, path: Path, instruction: Instruction) -> Result | Value:
        pool = self._symbols
        assert isinstance(pool, ConstantPool)
        tag = pool.tag(instruction.operand)
        if tag in _NUMBER_TYPES:
            number = pool.value(instruction.operand)
            assert not isinstance(number, str)
            return literal(number, _NUMBER_TYPES[tag])
        type = type_of(pool.dynamic(instruction.operand).descriptor) if tag == grammar.DYNAMIC else "A"
        return Result(self._site(path, instruction, "ldc"), type, is_new=True)

    _ldc2 = _ldc

    def _getstatic(self, path: Path, instruction: Instruction) -> Result | Value:
        descriptor = self._symbols.member(instruction.operand).descriptor
        constant = self._sites.settled("constant", instruction.operand)
        if constant is not None:
            return literal(constant, type_of(descriptor))
        return Result(f"_{self._at.code(descriptor)}[{self._site(path, instruction)}]", type_of(descriptor))

    def _putstatic(self, path: Path, instruction: Instruction) -> None:
        descriptor, value = self._symbols.member(instruction.operand).descriptor, path.pop()
        site = self._site(path, instruction)
        self._store(path, f"{site}{MIRROR}.raw", f"_{self._at.code(descriptor)}[{site}]", descriptor, value)

    def _store(self, path: Path, holder: str, place: str, descriptor: str, value: Value) -> None:
        path.emit(self._at.store(place, descriptor, value.text, value.exact))
        if barrier := self._at.barrier(holder, place, descriptor):
            path.emit(barrier)

    def _field(self, path: Path, instruction: Instruction) -> tuple[str, str, str]:
        descriptor, holder = self._symbols.member(instruction.operand).descriptor, path.pop_simple()
        index = self._sites.settled("field", instruction.operand)
        place = self._at.place(
            holder.text, self._site(path, instruction, "field") if index is None else index, descriptor
        )
        path.require_not_null(holder)
        return holder.text, place, descriptor

    def _getfield(self, path: Path, instruction: Instruction) -> Result:
        _, place, descriptor = self._field(path, instruction)
        return Result(place, type_of(descriptor))

    def _putfield(self, path: Path, instruction: Instruction) -> None:
        value = path.pop()
        self._store(path, *self._field(path, instruction), value)

    def _element(self, path: Path, descriptor: str) -> tuple[str, Value]:
        index, array = path.pop_simple(), path.pop_simple()
        path.require_not_null(array)
        length = self._at.length(array.text)
        is_positive = index.constant is not None and index.constant >= 0
        path.emit(
            f"if not {'' if is_positive else '0<='}{index.text}<{length}: throw_bounds({array.text},{index.text})"
        )
        return self._at.element(array.text, index.text, descriptor), array

    def _aload(self, path: Path, instruction: Instruction) -> Result:
        descriptor = _ELEMENTS[instruction.op[0]]
        return Result(self._element(path, descriptor)[0], type_of(descriptor))

    def _astore(self, path: Path, instruction: Instruction) -> None:
        descriptor, value = _ELEMENTS[instruction.op[0]], path.pop()
        place, array = self._element(path, descriptor)
        if descriptor == "L" and value.constant is None:
            accepts = f"element_tests[{self._at.class_word(array.text)}][{self._at.class_word(value.text)}]"
            path.emit(f"if {value.text} and not {accepts}: throw_store({value.text})")
        self._store(path, array.text, place, descriptor, value)

    def _arraylength(self, path: Path, instruction: Instruction) -> Result:
        path.require_not_null(array := path.pop())
        return Result(self._at.length(array.text), "I")

    def _new(self, path: Path, instruction: Instruction) -> Result:
        return Result(f"{self._site(path, instruction)}()", "A", is_new=True, allocates=True)

    def _newarray(self, path: Path, instruction: Instruction) -> Result:
        lengths = [path.pop().exact for _ in range(instruction.extra or 1)]
        return Result(
            f"{self._site(path, instruction)}({','.join(reversed(lengths))})", "A", is_new=True, allocates=True
        )

    _anewarray = _multianewarray = _newarray

    def _is_instance(self, path: Path, instruction: Instruction, value: Value) -> str:
        return f"{self._site(path, instruction, 'type', f'{value.text} and ')}[{self._at.class_word(value.text)}]"

    def _checkcast(self, path: Path, instruction: Instruction) -> Value:
        value = path.pop()
        test = self._is_instance(path, instruction, value)
        path.emit(f"if {value.text} and not {test}: throw_cast({value.text},{test.partition('[')[0]})")
        return value

    def _instanceof(self, path: Path, instruction: Instruction) -> Result:
        value = path.pop()
        return Result(f"1 if {value.text} and {self._is_instance(path, instruction, value)} else 0", "I")

    def _monitorenter(self, path: Path, instruction: Instruction) -> None:
        path.require_not_null(subject := path.pop())
        path.emit_allocating(f"monitorenter({subject.text})")

    def _monitorexit(self, path: Path, instruction: Instruction) -> None:
        path.require_not_null(subject := path.pop())
        path.emit(f"monitorexit({subject.text})")

    def _invoke(self, path: Path, instruction: Instruction) -> Result | None:
        op, operand = instruction.op, instruction.operand
        if op == "invokespecial" and self._symbols.member(operand) == (OBJECT, "<init>", "()V"):
            path.pop()
            return None
        returns = method_type(_descriptor(op, operand, self._symbols)).returns
        arguments = [path.pop_as(each[0]) for each in reversed(parameters_of(op, operand, self._symbols))][::-1]
        is_virtual = op in ("invokevirtual", "invokeinterface") and not self._sites.settled("target", operand)
        target = self._site(path, instruction, "dispatch" if is_virtual else op)
        if op not in ("invokestatic", "invokedynamic"):
            path.require_not_null(arguments[0], target)
        if is_virtual:
            target += f"[{self._at.class_word(arguments[0].text)}]"
        call = f"{target}({','.join(each.exact for each in arguments)})"
        if returns != "V":
            return Result(call, type_of(returns), allocates=True)
        path.emit_allocating(call)
        return None
