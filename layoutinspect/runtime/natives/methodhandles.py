"""Method handles that call one method or constructor directly. Their leading arguments can be bound, and no more."""

from typing import Any, NoReturn

from layoutinspect.classfile.descriptors import OBJECT, method_type
from layoutinspect.classfile.pool import MemberRef
from layoutinspect.classfile.shape import ACC_FINAL, ACC_STATIC, ClassShape, Field
from layoutinspect.layout.methods import resolve_interface_method, resolve_method
from layoutinspect.runtime.conversions import boxed, boxed_all, cast
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.failures import UnsupportedError
from layoutinspect.runtime.model import Function, JavaClass, Method, Ref
from layoutinspect.runtime.natives.classes import mirrors
from layoutinspect.runtime.natives.members import member_of, number_of
from layoutinspect.runtime.natives.table import made_for, native, returning
from layoutinspect.runtime.natives.varhandles import LOOKUP

METHOD_HANDLE = "java.lang.invoke.MethodHandle"
_CALL_SITE, _CONSTANT_SITE = "java.lang.invoke.CallSite", "java.lang.invoke.ConstantCallSite"
_OURS = ClassShape(
    "java.lang.invoke.SimulatedMethodHandle",
    METHOD_HANDLE,
    ACC_FINAL,
    (Field("slot", "I"), Field("bound", "[Ljava/lang/Object;")),
)

returning(None, f"{METHOD_HANDLE} {_CALL_SITE} {_CONSTANT_SITE}", "<clinit>")


def _refuse(what: object) -> NoReturn:
    raise UnsupportedError(f"{what} is not supported: a method handle can only be bound to arguments and invoked")


@made_for(METHOD_HANDLE, "*")
@made_for("java.lang.invoke.LambdaMetafactory", "altMetafactory")
@made_for(LOOKUP, "findSpecial findGetter findSetter findStaticGetter findStaticSetter unreflectGetter bind")
@made_for("java.lang.invoke.LambdaForm java.lang.invoke.MethodHandleImpl", "<clinit>")
def adaptation(runtime: Runtime, method: Method) -> Function:
    return lambda *arguments: _refuse(method)


def _handle(runtime: Runtime, method: Method) -> Ref:
    this = runtime.new(runtime.classes.built_in(_OURS))
    this["slot"] = number_of(runtime, method)
    return this


@native(METHOD_HANDLE, "bindTo")
def bind(runtime: Runtime, this: Ref, argument: Ref) -> Ref:
    bound = _handle(runtime, member_of(runtime, this))
    bound["bound"] = runtime.array_of(OBJECT, [*_bound(this), argument])
    return bound


def _bound(this: Ref) -> list[Ref]:
    array: Ref = this["bound"]
    return array.references() if array else []


def _type_of(method: Method) -> tuple[tuple[str, ...], str]:
    parameters, returns = method_type(method.descriptor)
    if method.name == "<init>":
        return parameters, method.owner.descriptor
    return parameters if method.flags & ACC_STATIC else (method.owner.descriptor, *parameters), returns


@native(METHOD_HANDLE, "type")
def type_of_handle(runtime: Runtime, this: Ref) -> object:
    method: Method = member_of(runtime, this)
    parameters, returns = _type_of(method)
    result, *left = (
        runtime.classes.of_descriptor(each, method.owner.loader) for each in (returns, *parameters[len(_bound(this)) :])
    )
    descriptor = "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;"
    make = runtime.static("java.lang.invoke.MethodType", "methodType", descriptor)
    return make(runtime.classes.mirror(result), mirrors(runtime, left))


def _descriptor(runtime: Runtime, type_ref: Ref) -> str:
    return runtime.strings.text(runtime.call(type_ref, "toMethodDescriptorString", "()Ljava/lang/String;"))


@native("java.lang.invoke.LambdaMetafactory", "metafactory")
def make_lambda(runtime: Runtime, lookup: Ref, name: Ref, made: Ref, erased: Ref, target: Ref, specific: Ref) -> Ref:
    """For libraries that call it themselves."""
    from layoutinspect.runtime.lambdas import define_lambda, handle_to

    site = runtime.strings.text(name), _descriptor(runtime, made)
    factory = define_lambda(
        runtime,
        lookup["lookupClass"].mirrored,
        site,
        [_descriptor(runtime, erased)],
        handle_to(member_of(runtime, target)),
        _descriptor(runtime, specific),
    )
    this = runtime.new(_CONSTANT_SITE)
    this["target"] = _handle(runtime, factory)
    return this


@native(_CONSTANT_SITE, "getTarget dynamicInvoker")
def target_of(runtime: Runtime, this: Ref) -> object:
    return this["target"]


@native(LOOKUP, "unreflect unreflectConstructor")
def unreflect(runtime: Runtime, this: Ref, method: Ref) -> Ref:
    return _handle(runtime, member_of(runtime, method))


@made_for(LOOKUP, "findStatic findVirtual findConstructor")
def finder(runtime: Runtime, method: Method) -> Function:
    def find(this: Ref, mirror: Ref, *described: Ref) -> Ref:
        cls, name = mirror.mirrored, runtime.strings.text(described[0]) if described[1:] else "<init>"
        signature = name, _descriptor(runtime, described[-1])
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
        (wanted, returns), bound = _type_of(method), _bound(this)
        left, first = wanted[len(bound) :], int(is_virtual and not bound)  # the type of a receiver is not compared
        is_unlike = (left[first:], returns) != (given[first:], expected)
        if len(bound) + len(given) != len(wanted) or (call.name == "invokeExact" and is_unlike):
            runtime.throw("java.lang.invoke.WrongMethodTypeException", f"{method} is no {call.descriptor}")
        argument_refs = bound + boxed_all(runtime, given, arguments)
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
