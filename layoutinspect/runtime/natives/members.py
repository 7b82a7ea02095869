"""The objects that describe fields, methods, constructors and record components, with their annotations."""

from collections.abc import Sequence
from typing import Any

from layoutinspect.classfile.attributes import parse_attribute
from layoutinspect.classfile.descriptors import method_type
from layoutinspect.classfile.shape import ACC_PUBLIC
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.model import NULL, Function, JavaClass, Method, Ref, Slot
from layoutinspect.runtime.natives.classes import CLASS, mirrors, signature_in
from layoutinspect.runtime.natives.table import made_for, native

FIELD, METHOD, CONSTRUCTOR = (f"java.lang.reflect.{name}" for name in ("Field", "Method", "Constructor"))
ACCESSIBLE, EXECUTABLE = "java.lang.reflect.AccessibleObject", "java.lang.reflect.Executable"
_COMPONENT, _PARAMETER = "java.lang.reflect.RecordComponent", "java.lang.reflect.Parameter"
_ANNOTATIONS, _TYPE_ANNOTATIONS = "RuntimeVisibleAnnotations", "RuntimeVisibleTypeAnnotations"
_RAW_FIELDS = {
    "annotations": _ANNOTATIONS,
    "parameterAnnotations": "RuntimeVisibleParameterAnnotations",
    "annotationDefault": "AnnotationDefault",
}


@made_for(CLASS, "getReflectionFactory")
def reflection_factory(runtime: Runtime, method: Method) -> Function:
    """The factory relies on a class that a real JVM initialises as it starts."""

    def get() -> object:
        runtime.initialise(runtime.classes.jdk(ACCESSIBLE))
        return runtime.original(method)

    return get


class _Members(list[Slot | Method]):
    """What the Field, Method and Constructor objects stand for, by their `slot`."""

    def __init__(self) -> None:
        self.numbers: dict[Slot | Method, int] = {}


def member_of(runtime: Runtime, this: Ref) -> Any:
    return runtime.state(_Members)[this["slot"]]


def number_of(runtime: Runtime, member: Slot | Method) -> int:
    members = runtime.state(_Members)
    if members.numbers.setdefault(member, len(members)) == len(members):
        members.append(member)
    return members.numbers[member]


def _attribute(member: Slot | Method, name: str) -> bytes | None:
    file = member.owner.file
    if file is None:
        return None
    if isinstance(member, Method):
        return member.member and file.attribute(name, member.member)
    if name.encode() not in file.data:
        return None
    return file.attribute(name, next(each for each in file.fields if each[:2] == (member.name, member.descriptor)))


def declared_exceptions(method: Method) -> list[str]:
    file = method.owner.file
    return file.class_names("Exceptions", method.member) if file and method.member else []


def reflect(runtime: Runtime, member: Slot | Method) -> Ref:
    classes, loader = runtime.classes, member.owner.loader
    this = runtime.new(FIELD if isinstance(member, Slot) else CONSTRUCTOR if member.name == "<init>" else METHOD)
    this["slot"] = number_of(runtime, member)
    this["modifiers"] = member.flags

    this["clazz"] = classes.mirror(member.owner)
    this["signature"] = signature_in(runtime, member.owner, _attribute(member, "Signature"))
    for name, attribute in _RAW_FIELDS.items():
        if body := _attribute(member, attribute):
            this[name] = runtime.byte_array(body)
    if member.name != "<init>":
        this["name"] = runtime.strings.intern(member.name)
    if isinstance(member, Slot):
        this["type"] = classes.mirror(classes.of_descriptor(member.descriptor, loader))
    else:
        parameters, returns = method_type(member.descriptor)
        this["parameterTypes"] = mirrors(runtime, [classes.of_descriptor(each, loader) for each in parameters])
        this["exceptionTypes"] = mirrors(
            runtime, [classes.require(each, loader) for each in declared_exceptions(member)]
        )
        if member.name != "<init>":
            this["returnType"] = classes.mirror(classes.of_descriptor(returns, loader))
    return this


def _declared_fields(runtime: Runtime, cls: JavaClass) -> list[Slot]:
    runtime.classes.link(cls)
    return [cls.fields[field.name, field.descriptor] for field in cls.shape.fields]


@made_for(CLASS, "getDeclaredFields0 getDeclaredMethods0 getDeclaredConstructors0")
def declared_members(runtime: Runtime, method: Method) -> Function:
    kind = "java.lang.reflect." + method.name.removeprefix("getDeclared").removesuffix("s0")

    def reflect_all(this: Ref, public_only: int) -> Ref:
        cls = this.mirrored
        methods = [
            each
            for each in cls.methods.values()
            if (each.name == "<init>" if kind == CONSTRUCTOR else not each.name.startswith("<"))
        ]
        members: Sequence[Slot | Method] = _declared_fields(runtime, cls) if kind == FIELD else methods
        listed = [each for each in members if each.flags & ACC_PUBLIC or not public_only]
        return runtime.array_of(kind, [reflect(runtime, each) for each in listed])

    return reflect_all


@native(CLASS, "getDeclaredField")
def declared_field(runtime: Runtime, this: Ref, name_ref: Ref) -> Ref:
    """Much of the JDK asks for one field, and should not load the types of all."""
    name = runtime.strings.text(name_ref)
    slot = next((each for each in _declared_fields(runtime, this.mirrored) if each.name == name), None)
    return reflect(runtime, slot) if slot else runtime.throw("java.lang.NoSuchFieldException", name)


@native(EXECUTABLE, "getParameters0")
def parameters(runtime: Runtime, this: Ref) -> Ref:
    method: Method = member_of(runtime, this)
    file, info = method.owner.file, _attribute(method, "MethodParameters")
    if not file or not info:
        return NULL
    made, descriptor = [], "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V"
    for at, row in enumerate(parse_attribute("MethodParameters", info)):
        name = runtime.strings.intern(file.pool.name(row.name_index) if row.name_index else None)
        made.append(runtime.construct(_PARAMETER, descriptor, name, row.access_flags, this, at))
    return runtime.array_of(_PARAMETER, made)


@native(CLASS, "getRecordComponents0")
def record_components(runtime: Runtime, this: Ref) -> Ref:
    cls = this.mirrored
    assert cls.file is not None
    pool, info, components = cls.file.pool, cls.file.attribute("Record"), []
    for row in parse_attribute("Record", info) if info else ():
        name, descriptor = pool.name(row.name_index), pool.name(row.descriptor_index)
        attributes = {pool.name(index): info[start:end] for index, start, end in row.attributes if info}
        components.append(component := runtime.new(_COMPONENT))
        component["clazz"] = this
        component["name"] = runtime.strings.intern(name)
        component["type"] = runtime.classes.mirror(runtime.classes.of_descriptor(descriptor, cls.loader))
        component["accessor"] = reflect(runtime, cls.methods[name, f"(){descriptor}"])
        component["signature"] = signature_in(runtime, cls, attributes.get("Signature"))
        component["annotations"] = runtime.byte_array(attributes.get(_ANNOTATIONS))
        component["typeAnnotations"] = runtime.byte_array(attributes.get(_TYPE_ANNOTATIONS))
    return runtime.array_of(_COMPONENT, components)


@made_for(CLASS, "getRawAnnotations getRawTypeAnnotations")
def class_annotations(runtime: Runtime, method: Method) -> Function:
    def raw(this: Ref) -> Ref:
        file = this.mirrored.file
        return runtime.byte_array(file.attribute(method.name.replace("getRaw", "RuntimeVisible")) if file else None)

    return raw


@native(f"{FIELD} {EXECUTABLE}", "getTypeAnnotationBytes0")
def type_annotations(runtime: Runtime, this: Ref) -> Ref:
    return runtime.byte_array(_attribute(member_of(runtime, this), _TYPE_ANNOTATIONS))


@made_for(CLASS, "getConstantPool")
def constant_pool(runtime: Runtime, method: Method) -> Function:
    def make(this: Ref) -> Ref:
        pool = runtime.new(runtime.classes.of_descriptor(method.descriptor[2:], runtime.classes.boot))
        pool[runtime.library.constant_pool_holder] = this
        return pool

    return make


@made_for(
    "sun.reflect.ConstantPool jdk.internal.reflect.ConstantPool", "getUTF8At getIntAt getLongAt getFloatAt getDoubleAt"
)
def constant(runtime: Runtime, method: Method) -> Function:
    def read(this: Ref, index: int) -> object:
        file = this[runtime.library.constant_pool_holder].mirrored.file
        assert file is not None
        return runtime.strings.intern(file.pool.name(index)) if method.name == "getUTF8At" else file.pool.value(index)

    return read
