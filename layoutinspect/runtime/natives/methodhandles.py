"""Method handles that call one method or constructor directly. They can be bound to a receiver, and no more."""

from typing import Any, NoReturn

from layoutinspect.classfile.descriptors import method_type
from layoutinspect.classfile.pool import MemberRef
from layoutinspect.classfile.shape import ACC_FINAL, ACC_STATIC, ClassShape, Field
from layoutinspect.layout.methods import resolve_interface_method, resolve_method
from layoutinspect.runtime.conversions import boxed, boxed_all, cast
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.failures import UnsupportedError
from layoutinspect.runtime.model import Function, JavaClass, Method, Ref
from layoutinspect.runtime.natives.members import member_of, number_of
from layoutinspect.runtime.natives.table import made_for, native, returning
from layoutinspect.runtime.natives.varhandles import LOOKUP

METHOD_HANDLE = "java.lang.invoke.MethodHandle"
_OURS = ClassShape(
    "java.lang.invoke.SimulatedMethodHandle",
    METHOD_HANDLE,
    ACC_FINAL,
    (Field("slot", "I"), Field("bound", "Ljava/lang/Object;")),
)

returning(None, METHOD_HANDLE, "<clinit>")


def _refuse(what: object) -> NoReturn:
    raise UnsupportedError(f"{what} is not supported: a method handle can only be bound to a receiver and invoked")


@made_for(METHOD_HANDLE, "*")
@made_for(LOOKUP, "findSpecial findGetter findSetter findStaticGetter findStaticSetter unreflectGetter bind")
@made_for("java.lang.invoke.LambdaForm java.lang.invoke.MethodHandleImpl", "<clinit>")
def adaptation(runtime: Runtime, method: Method) -> Function:
    return lambda *arguments: _refuse(method)


def _handle(runtime: Runtime, method: Method) -> Ref:
    this = runtime.new(runtime.classes.built_in(_OURS))
    this["slot"] = number_of(runtime, method)
    return this


@native(METHOD_HANDLE, "bindTo")
def bind(runtime: Runtime, this: Ref, receiver: Ref) -> Ref:
    if this["bound"] or not receiver:
        _refuse("binding null, or a second argument,")
    bound = _handle(runtime, member_of(runtime, this))
    bound["bound"] = receiver
    return bound


@native(LOOKUP, "unreflect unreflectConstructor")
def unreflect(runtime: Runtime, this: Ref, method: Ref) -> Ref:
    return _handle(runtime, member_of(runtime, method))


@made_for(LOOKUP, "findStatic findVirtual findConstructor")
def finder(runtime: Runtime, method: Method) -> Function:
    def find(this: Ref, mirror: Ref, *described: Ref) -> Ref:
        cls, name = mirror.mirrored, runtime.strings.text(described[0]) if described[1:] else "<init>"
        descriptor = runtime.call(described[-1], "toMethodDescriptorString", "()Ljava/lang/String;")
        signature = name, runtime.strings.text(descriptor)
        found = (resolve_interface_method if cls.is_interface else resolve_method)(cls, signature)
        if not found or bool(found.flags & ACC_STATIC) != (method.name == "findStatic"):
            runtime.throw("java.lang.NoSuchMethodException", f"no such method: {cls.name}.{name}")
        return _handle(runtime, found)

    return find


def link_invocation(runtime: Runtime, host: JavaClass, call: MemberRef) -> Function:
    given, expected = method_type(call.descriptor)

    def invoke(this: Ref, *arguments: Any) -> Any:
        method: Method = member_of(runtime, this)
        owner, is_constructor = method.owner, method.name == "<init>"
        is_virtual = not is_constructor and not method.flags & ACC_STATIC
        wanted, returns = method_type(method.descriptor)
        wanted = (owner.descriptor, *wanted) if is_virtual else wanted
        returns = owner.descriptor if is_constructor else returns
        is_bound = bool(this["bound"])
        # The type of a receiver is not compared.
        passed = given[1:] if is_virtual and not is_bound else given
        is_unlike = (wanted[1:] if is_virtual or is_bound else wanted, returns) != (passed, expected)
        if len(given) != len(wanted[1:] if is_bound else wanted) or (call.name == "invokeExact" and is_unlike):
            runtime.throw("java.lang.invoke.WrongMethodTypeException", f"{method} is no {call.descriptor}")
        argument_refs = ([this["bound"]] if is_bound else []) + boxed_all(runtime, given, arguments)
        types = [runtime.classes.of_descriptor(each, owner.loader) for each in wanted]
        runtime.initialise(owner, "a method handle")
        values = [cast(runtime, *pair) for pair in zip(types, argument_refs, strict=True)]
        if is_constructor:
            result = runtime.construct(owner, method.descriptor, *values)
        elif is_virtual:
            result = runtime.invoke_virtual(method, *values)
        else:
            result = runtime.invoke(method, *values)
        result_ref = boxed(runtime, returns, result)
        return cast(runtime, runtime.classes.of_descriptor(expected, host.loader), result_ref)

    return invoke
