"""Reading and writing fields, and calling methods and constructors, by reflection."""

from functools import partial
from typing import Any, NoReturn

from layoutinspect.classfile.descriptors import PRIMITIVE_NAMES, method_type, type_name
from layoutinspect.classfile.shape import ACC_FINAL, ACC_PUBLIC, ACC_STATIC
from layoutinspect.errors import HeapError
from layoutinspect.runtime.access import may_access
from layoutinspect.runtime.conversions import ACCESSORS, accepts, boxed, cast, converted, widens
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.model import NULL, Function, JavaClass, Method, Ref, Slot, Thrown
from layoutinspect.runtime.natives.classes import REFLECTION, caller
from layoutinspect.runtime.natives.members import ACCESSIBLE, CONSTRUCTOR, FIELD, METHOD, member_of
from layoutinspect.runtime.natives.table import made_for, native, returning

_BAD_ARGUMENT, _BAD_ACCESS = "java.lang.IllegalArgumentException", "java.lang.IllegalAccessException"
_ENUM = 0x4000

returning(None, REFLECTION, "<clinit> ensureMemberAccess registerMethodsToFilter registerFieldsToFilter")
returning(1, REFLECTION, "verifyMemberAccess quickCheckMemberAccess")
returning(None, "sun.reflect.misc.ReflectUtil", "ensureMemberAccess checkPackageAccess")
returning(1, ACCESSIBLE, "checkCanSetAccessible")


def _accessible_member(runtime: Runtime, this: Ref) -> Any:
    member = member_of(runtime, this)
    calling = None if this["override"] else caller(runtime)
    if calling and not calling.in_jdk:
        owner = member.owner
        if not may_access(calling, member) or not (owner.flags & ACC_PUBLIC or owner.package == calling.package):
            words = runtime.static("java.lang.reflect.Modifier", "toString", "(I)Ljava/lang/String;")(member.flags)
            form = "class {} cannot access" if runtime.library.has_modules else "Class {} can not access"
            which = f'a member of class {owner.name} with modifiers "{runtime.strings.text(words)}"'
            runtime.throw(_BAD_ACCESS, f"{form.format(calling.name)} {which}")
    return member


@made_for(FIELD, ACCESSORS)
def field_access(runtime: Runtime, method: Method) -> Function:
    parameters, returns = method_type(method.descriptor)

    def refuse(error: str, slot: Slot, value_ref: Ref) -> NoReturn:
        modifiers = [word for word, flag in (("static", ACC_STATIC), ("final", ACC_FINAL)) if slot.flags & flag]
        kind = " ".join([*modifiers, type_name(slot.descriptor)])
        given = value_ref.cls.name if value_ref else "null value"
        runtime.throw(error, f"Can not set {kind} field {slot.owner.name}.{slot.name} to {given}")

    def read(slot: Slot, holder: Ref) -> Any:
        found = holder.load(slot.offset, slot.descriptor)
        if returns not in PRIMITIVE_NAMES:
            return boxed(runtime, slot.descriptor, found)
        if not widens(slot.descriptor, returns):
            field = f'{type_name(slot.descriptor)} field "{slot.owner.name}.{slot.name}"'
            cause = f"Attempt to get {field} with illegal data type conversion to {type_name(returns)}"
            runtime.throw(_BAD_ARGUMENT, cause)
        return converted(returns, found)

    def access(this: Ref, holder: Ref, *value: Any) -> Any:
        value_ref = boxed(runtime, parameters[-1], value[0]) if value else NULL
        slot: Slot = _accessible_member(runtime, this)
        if slot.is_static:
            holder = runtime.initialise(slot.owner, "reflection").mirror
        elif not holder.cls.is_subtype_of(slot.owner):
            refuse(_BAD_ARGUMENT, slot, holder)
        if not value:
            return read(slot, holder)
        is_fixed = slot.is_static or slot.owner.is_record or not this["override"]
        if slot.flags & ACC_FINAL and is_fixed:
            refuse(_BAD_ACCESS, slot, value_ref)
        wanted = this["type"].mirrored
        if not accepts(runtime, wanted, value_ref):
            refuse(_BAD_ARGUMENT, slot, value_ref)
        return holder.store(slot.offset, slot.descriptor, cast(runtime, wanted, value_ref))

    return access


@native(METHOD, "invoke(Ljava/lang/Object;[Ljava/lang/Object;)")
def invoke(runtime: Runtime, this: Ref, receiver: Ref, arguments: Ref) -> Ref:
    method: Method = _accessible_member(runtime, this)
    if method.flags & ACC_STATIC:
        runtime.initialise(method.owner, "reflection")
        result = _call(runtime, this, partial(runtime.invoke, method), arguments)
    else:
        cls = receiver.cls
        if not cls.is_subtype_of(method.owner):
            runtime.throw(_BAD_ARGUMENT, "object is not an instance of declaring class")
        result = _call(runtime, this, partial(runtime.invoke_virtual, method, receiver), arguments)
    return boxed(runtime, method_type(method.descriptor).returns, result)


@native(CONSTRUCTOR, "newInstance newInstanceWithCaller")
def new_instance(runtime: Runtime, this: Ref, arguments: Ref, *access: int) -> Ref:
    constructor: Method = _accessible_member(runtime, this)
    cls: JavaClass = this["clazz"].mirrored  # for serialization, a subclass of its owner
    if cls.flags & _ENUM:
        runtime.throw(_BAD_ARGUMENT, "Cannot reflectively create enum objects")
    if cls.klass.layout.kind != "class":
        runtime.throw("java.lang.InstantiationException")
    made = runtime.new(cls)
    _call(runtime, this, partial(runtime.invoke, constructor, made), arguments)
    return made


def _call(runtime: Runtime, this: Ref, function: Function, arguments_ref: Ref) -> Any:
    types = [each.mirrored for each in this["parameterTypes"].references()]
    given = arguments_ref.references() if arguments_ref else []
    if len(given) != len(types):
        counts = f": {len(given)} expected: {len(types)}" if runtime.library.counts_arguments else ""
        runtime.throw(_BAD_ARGUMENT, f"wrong number of arguments{counts}")
    if not all(accepts(runtime, *pair) for pair in zip(types, given, strict=True)):
        runtime.throw(_BAD_ARGUMENT, "argument type mismatch")
    arguments = [cast(runtime, *pair) for pair in zip(types, given, strict=True)]
    try:
        return function(*arguments)
    except (Thrown, HeapError) as error:
        wrapper = "java.lang.reflect.InvocationTargetException"
        raise Thrown(runtime.construct(wrapper, "(Ljava/lang/Throwable;)V", runtime.caught(error))) from None
