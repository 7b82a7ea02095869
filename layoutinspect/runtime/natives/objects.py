"""Object, String and arrays."""

from functools import partial
from typing import Any, NoReturn

from layoutinspect.classfile.descriptors import method_type
from layoutinspect.runtime.conversions import ACCESSORS, accepts, boxed, cast, converted, widens
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.model import NULL, Function, JavaClass, Method, Ref, raw
from layoutinspect.runtime.natives.table import after_initialiser, made_for, native, returning

OBJECT, SYSTEM, ARRAY = "java.lang.Object", "java.lang.System", "java.lang.reflect.Array"
_MOST_DIMENSIONS = 255
_COPIED_PER_STEP = 256

returning(None, f"{OBJECT} java.lang.Record", "<init>")
returning(0, "java.lang.StringUTF16", "isBigEndian")


@native(OBJECT, "getClass")
def get_class(runtime: Runtime, this: Ref) -> Ref:
    return runtime.classes.mirror(this.cls)


@native(OBJECT, "hashCode")
@native(SYSTEM, "identityHashCode")
def identity_hash(runtime: Runtime, this: Ref) -> int:
    runtime.clock.charge(30)
    return runtime.heap.identity_hash(this.offset) if this else 0


@native(OBJECT, "equals")
def equals(runtime: Runtime, this: Ref, other: Ref) -> int:
    return int(this == other)


@native(OBJECT, "toString")
def to_string(runtime: Runtime, this: Ref) -> Ref:
    return runtime.strings.new(f"{this.cls.name}@{runtime.call(this, 'hashCode', '()I') & 0xFFFF_FFFF:x}")


@native(OBJECT, "clone")
def clone(runtime: Runtime, this: Ref) -> Ref:
    cls, heap = this.cls, runtime.heap
    if not cls.is_subtype_of(runtime.classes.jdk("java.lang.Cloneable")):
        runtime.throw("java.lang.CloneNotSupportedException", cls.name)
    copy = runtime.new_array(cls, len(this.elements)) if cls.component else runtime.new(cls)
    source, header = this.offset, runtime.vm.header.size
    heap.memory.bytes.move(copy.offset + header, source + header, heap.size_at(source, cls.klass) - header)
    heap.written(copy.offset)
    return copy


@native("java.lang.String", "intern")
def intern(runtime: Runtime, this: Ref) -> Ref:
    return runtime.strings.intern(runtime.strings.text(this), this)


@after_initialiser("java.lang.String")
def choose_coding(runtime: Runtime, cls: JavaClass) -> None:
    cls.put_static("COMPACT_STRINGS", int(runtime.strings.are_compact))


@made_for(SYSTEM, "arraycopy", uses_objects=False)
def arraycopy(runtime: Runtime, method: Method) -> Function:
    """Most copies are short and within one class of array, and holding the arrays would cost more than the copy."""
    heap, checked = runtime.heap, runtime.bridge(partial(_checked_copy, runtime), method.descriptor, False)
    offset_of, klass_at, length_of, move = heap.offset_of, heap.klass_at, heap.length_of, heap.memory.bytes.move

    def copy(source: int, first: int, target: int, to: int, count: int) -> None:
        if source and target and 0 <= count < _COPIED_PER_STEP:
            here, there = offset_of(source), offset_of(target)
            klass = klass_at(here)
            if (
                (size := klass.element_size)
                and klass is klass_at(there)
                and 0 <= first <= length_of(here) - count
                and 0 <= to <= length_of(there) - count
                and not (klass.holds_references and heap.has_barrier)
            ):
                move(there + klass.elements_at + to * size, here + klass.elements_at + first * size, count * size)
                return
        checked(source, first, target, to, count)

    return copy


def _checked_copy(runtime: Runtime, source_ref: Ref, first: int, target_ref: Ref, to: int, count: int) -> None:
    source_class, target_class = source_ref.cls, target_ref.cls
    element, wanted = source_class.component, target_class.component
    if not element or not wanted:
        end, cls = ("destination", target_class) if element else ("source", source_class)
        _refuse_copy(runtime, f"{end} type {cls.name} is not an array")
    if element is not wanted and (element.is_primitive or wanted.is_primitive):
        _refuse_copy(runtime, f"type mismatch: can not copy {_kind(element)}[] into {_kind(wanted)}[]")
    source, target = source_ref.elements, target_ref.elements
    if min(first, to, count) < 0 or first + count > len(source) or to + count > len(target):
        message = _bounds_message(
            _kind(element), count, ("source", first, len(source)), ("destination", to, len(target))
        )
        runtime.throw(
            "java.lang.ArrayIndexOutOfBoundsException", message if runtime.library.explains_bad_indices else None
        )
    runtime.clock.charge(count // _COPIED_PER_STEP)
    fitting = count
    if element is not wanted and not element.is_subtype_of(wanted):
        runtime.clock.charge(5 * count)
        elements = enumerate(source[first : first + count])
        fitting = next(
            (at for at, each in elements if each and not runtime.objects.class_of(each).is_subtype_of(wanted)), count
        )
    target[to : to + fitting] = source[first : first + fitting]
    target_ref.wrote(to, fitting)
    if fitting < count and wanted.is_subtype_of(element):
        elements_of = f"one of the elements of {element.name}[] to the type of the destination array"
        _refuse_copy(runtime, f"element type mismatch: can not cast {elements_of}, {wanted.name}")
    if fitting < count:
        _refuse_copy(runtime, f"type mismatch: can not copy {element.name}[] into {wanted.name}[]")


def _kind(element: JavaClass) -> str:
    return element.name if element.is_primitive else "object array"


def _refuse_copy(runtime: Runtime, why: str) -> NoReturn:
    runtime.throw(
        "java.lang.ArrayStoreException", f"arraycopy: {why}" if runtime.library.explains_bad_indices else None
    )


def _bounds_message(kind: str, count: int, *ends: tuple[str, int, int]) -> str:
    for end, index, length in ends:
        if index < 0:
            return f"arraycopy: {end} index {index} out of bounds for {kind}[{length}]"
    for end, index, length in ends:
        if count >= 0 and index + count > length:
            return f"arraycopy: last {end} index {index + count} out of bounds for {kind}[{length}]"
    return f"arraycopy: length {count} is negative"


@native(ARRAY, "newArray")
def new_array(runtime: Runtime, component_ref: Ref, length: int) -> Ref:
    component = component_ref.mirrored
    if component.name == "void" or component.name.count("[") >= _MOST_DIMENSIONS:
        runtime.throw("java.lang.IllegalArgumentException")
    return runtime.new_array(runtime.classes.array_of(component), length)


@native(ARRAY, "multiNewArray")
def new_nested_arrays(runtime: Runtime, component: Ref, lengths_ref: Ref) -> Ref:
    cls, lengths = component.mirrored, list(lengths_ref.elements[: _MOST_DIMENSIONS + 1])
    if cls.name == "void" or not 0 < len(lengths) <= _MOST_DIMENSIONS - cls.name.count("["):
        runtime.throw("java.lang.IllegalArgumentException")
    for _ in lengths:
        cls = runtime.classes.array_of(cls)
    return runtime.new_array(cls, *lengths)


@native(ARRAY, "getLength")
def get_length(runtime: Runtime, array: Ref) -> int:
    if not array.cls.component:
        runtime.throw("java.lang.IllegalArgumentException", "Argument is not an array")
    return len(array.elements)


@made_for(ARRAY, ACCESSORS)
def element_access(runtime: Runtime, method: Method) -> Function:
    parameters, returns = method_type(method.descriptor)

    def access(array: Ref, index: int, *value: Any) -> Any:
        value_ref = boxed(runtime, parameters[-1], value[0]) if value else NULL
        if not 0 <= index < get_length(runtime, array):
            runtime.throw("java.lang.ArrayIndexOutOfBoundsException")
        element = array.cls.component
        assert element is not None
        if method.name == "get":
            return boxed(runtime, element.descriptor, runtime.objects.value(element.descriptor, array.elements[index]))
        if not (accepts(runtime, element, value_ref) if value else widens(element.descriptor, returns)):
            what = "argument" if element.is_primitive else "array element"
            runtime.throw("java.lang.IllegalArgumentException", f"{what} type mismatch")
        if value:
            array.elements[index] = raw(cast(runtime, element, value_ref))
            array.wrote(index)
        return converted(returns, array.elements[index])

    return access


@made_for("java.util.Objects", "requireNonNull(Ljava/lang/Object;)")
def require_not_null(runtime: Runtime, method: Method) -> Function | None:
    """javac calls it for inner classes, which should need no JDK."""
    return None if runtime.has_jdk else lambda this: this.not_null()
