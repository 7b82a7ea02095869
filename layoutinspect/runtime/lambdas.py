"""Lambdas and method references: a hidden class with one method, written here as instructions."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NoReturn

from layoutinspect.classfile import grammar
from layoutinspect.classfile.descriptors import OBJECT, PRIMITIVE_NAMES, method_type, slots
from layoutinspect.classfile.instructions import Instruction
from layoutinspect.classfile.lambdas import lambda_shape
from layoutinspect.classfile.pool import ConstantPool, Dynamic, MemberRef, MethodHandle
from layoutinspect.classfile.shape import (
    ACC_PRIVATE,
    ACC_PUBLIC,
    ACC_STATIC,
    ClassShape,
)
from layoutinspect.layout.methods import Signature
from layoutinspect.runtime.conversions import BOXES, UNBOXED, box_descriptor
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.failures import UnsupportedError
from layoutinspect.runtime.model import Body, Function, JavaClass, Method, is_reference, name_in
from layoutinspect.runtime.translate.values import type_of

_INVOKES = {5: "invokevirtual", 6: "invokestatic", 7: "invokespecial", 8: "invokespecial", 9: "invokeinterface"}
_VIRTUAL, _STATIC, _CONSTRUCTOR = 5, 6, 8
_SERIALIZABLE = 1
_PREFIXES = {"I": "i", "J": "l", "F": "f", "D": "d", "A": "a"}


class _Writer:
    """It is its own constant pool."""

    def __init__(self) -> None:
        self._instructions: list[Instruction] = []
        self._symbols: list[MemberRef] = []

    def class_name(self, index: int) -> str:
        return self._symbols[index].owner

    def member(self, index: int) -> MemberRef:
        return self._symbols[index]

    def add(self, op: str, operand: int = 0) -> None:
        self._instructions.append(Instruction(len(self._instructions), op, operand))

    def refer(self, op: str, owner: str, name: str = "", descriptor: str = "") -> None:
        self.add(op, len(self._symbols))
        self._symbols.append(MemberRef(owner, name, descriptor))

    def convert(self, source: str, target: str) -> None:
        if is_reference(source) and is_reference(target):
            if target != source and name_in(target) != OBJECT:
                self.refer("checkcast", name_in(target))
        elif is_reference(target):
            primitive = UNBOXED.get(name_in(target), source)
            self.convert(source, primitive)
            self.refer("invokestatic", BOXES[primitive], "valueOf", f"({primitive}){box_descriptor(primitive)}")
        elif is_reference(source):
            primitive = UNBOXED.get(name_in(source), target)
            box = BOXES[primitive] if primitive in "ZC" else "java.lang.Number"
            self.refer("checkcast", box)
            self.refer("invokevirtual", box, f"{PRIMITIVE_NAMES[primitive]}Value", f"(){primitive}")
            self.convert(primitive, target)
        elif _prefix(source) != _prefix(target):
            self.add(f"{_prefix(source)}2{_prefix(target)}")

    def finish(self, returns: str) -> Body:
        self.add("return" if returns == "V" else f"{_prefix(returns)}return")
        return Body(self._instructions, self)


def _prefix(descriptor: str) -> str:
    return _PREFIXES[type_of(descriptor)]


def link_lambda(
    runtime: Runtime, host: JavaClass, site: Dynamic, pool: ConstantPool, arguments: Sequence[int]
) -> Function:
    extras = arguments[4:]  # of altMetafactory: marker interfaces and bridges, each list after its length
    markers = [pool.class_name(each) for each in extras if pool.tag(each) == grammar.CLASS]
    if len(arguments) > 3 and int(pool.value(arguments[3])) & _SERIALIZABLE:
        markers.append("java.io.Serializable")
    erased = [pool.method_type(each) for each in (arguments[0], *extras) if pool.tag(each) == grammar.METHOD_TYPE]
    target, specific = pool.method_handle(arguments[1]), pool.method_type(arguments[2])
    factory = define_lambda(runtime, host, (site.name, site.descriptor), erased, target, specific, markers)
    make = runtime.function(factory)
    if method_type(site.descriptor).parameters:
        return make
    only = runtime.objects.hold(make())
    return lambda: only.raw


def define_lambda(
    runtime: Runtime,
    host: JavaClass,
    site: Signature,
    erased: Sequence[str],
    target: MethodHandle,
    specific: str,
    markers: Sequence[str] = (),
) -> Method:
    """Returns the static method that makes an instance from the captured values."""
    interface = method_type(site[1]).returns
    interfaces = [name_in(interface), *markers]
    name = f"{host.name}$$Lambda${next(runtime.state(_lambda_numbers))}"
    shape = lambda_shape(name, site[1])
    cls = runtime.classes.define(shape, host.loader, list(dict.fromkeys(interfaces)))
    cls.is_hidden, cls.in_jdk = True, host.in_jdk
    for descriptor in erased:
        cls.add_method(site[0], descriptor, ACC_PUBLIC, _forwarder(shape, descriptor, specific, target))
    if "java.io.Serializable" in interfaces:
        refusal = Method(cls, "writeReplace", "()Ljava/lang/Object;", ACC_PRIVATE)
        refusal.function, cls.methods[refusal.signature] = _refuse_serialization, refusal
    cls.add_method("<new>", site[1], ACC_STATIC, _factory(shape))
    runtime.initialise(cls, "a lambda")
    return cls.methods["<new>", site[1]]


def _lambda_numbers() -> Iterator[int]:
    return count(1)


def _refuse_serialization(this: int) -> NoReturn:
    raise UnsupportedError("serializing a lambda is not supported")


def _factory(shape: ClassShape) -> Body:
    writer, local = _Writer(), 0
    writer.refer("new", shape.name)
    for field in shape.fields:
        writer.add("dup")
        writer.add(f"{_prefix(field.descriptor)}load", local)
        writer.refer("putfield", shape.name, field.name, field.descriptor)
        local += slots(field.descriptor)
    return writer.finish("L")


def handle_to(method: Method) -> MethodHandle:
    kind = _STATIC if method.flags & ACC_STATIC else _CONSTRUCTOR if method.name == "<init>" else _VIRTUAL
    return MethodHandle(kind, MemberRef(method.owner.name, *method.signature))


def _forwarder(shape: ClassShape, descriptor: str, specific: str, target: MethodHandle) -> Body:
    writer, member = _Writer(), target.member
    wanted, result = method_type(member.descriptor)
    owner = member.owner.replace(".", "/") if member.owner[0] == "[" else f"L{member.owner.replace('.', '/')};"
    if target.kind == _CONSTRUCTOR:
        writer.refer("new", member.owner)
        writer.add("dup")
        result = owner
    elif target.kind != _STATIC:
        wanted = (owner, *wanted)
    for field in shape.fields:
        writer.add("aload", 0)
        writer.refer("getfield", shape.name, field.name, field.descriptor)
    (given, returns), local = method_type(descriptor), 1
    for source, checked, final in zip(
        given, method_type(specific).parameters, wanted[len(shape.fields) :], strict=True
    ):
        writer.add(f"{_prefix(source)}load", local)
        writer.convert(source, checked)
        writer.convert(checked, final)
        local += slots(source)
    writer.refer(_INVOKES[target.kind], *member)
    if returns != "V":
        writer.convert(result, returns)
    return writer.finish(returns)
