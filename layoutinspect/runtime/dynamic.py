"""`invokedynamic`. We know what each of javac's bootstrap methods would make, and make that ourselves."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from layoutinspect.classfile import grammar
from layoutinspect.classfile.descriptors import method_type
from layoutinspect.classfile.pool import ConstantPool, Dynamic
from layoutinspect.runtime.access import nesting
from layoutinspect.runtime.arithmetic import wrap_I
from layoutinspect.runtime.conversions import BOXES, UNBOXED, text_of
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.failures import NeedsJdkError, UnsupportedError
from layoutinspect.runtime.lambdas import link_lambda
from layoutinspect.runtime.model import Function, JavaClass, Method, Ref, Slot, is_reference
from layoutinspect.runtime.strings import STRING

_ARGUMENT, _CONSTANT = "\1", "\2"


def link_call_site(runtime: Runtime, method: Method, index: int) -> Function:
    host = method.owner
    assert host.file is not None
    site = host.file.pool.dynamic(index)
    handle, arguments = host.bootstrap_methods[site.bootstrap_index]
    link = _LINKERS.get(handle.member.owner)
    if link is None:
        raise UnsupportedError(f"invokedynamic through {handle.member.owner}.{handle.member.name} is not supported")
    if not runtime.has_jdk and link is not _link_concatenation:
        raise NeedsJdkError(handle.member.owner)
    code = link(runtime, host, site, host.file.pool, arguments)
    return code if link is link_lambda else runtime.bridge(code, site.descriptor, has_receiver=False)


def _link_concatenation(
    runtime: Runtime, host: JavaClass, site: Dynamic, pool: ConstantPool, arguments: Sequence[int]
) -> Function:
    parameters = method_type(site.descriptor).parameters
    recipe, *constants = [str(pool.value(each)) for each in arguments] or [_ARGUMENT * len(parameters)]
    pieces = [constants.pop(0) if piece == _CONSTANT else piece for piece in re.split("([\1\2])", recipe)]
    holes = [at for at, piece in enumerate(re.split("([\1\2])", recipe)) if piece == _ARGUMENT]
    shares_characters = (
        runtime.has_jdk and runtime.library.shares_concatenated_characters and not recipe.strip(_ARGUMENT)
    )

    def concatenate(*values: Any) -> Ref | int:
        texts = pieces.copy()
        for at, value in enumerate(values):
            texts[holes[at]] = text_of(runtime, parameters[at], value)
        text = "".join(texts)
        runtime.clock.charge(20)
        if shares_characters and text:
            for reference in (each for each in values if isinstance(each, Ref)):
                if reference and reference.cls.name == STRING and runtime.strings.text(reference) == text:
                    return runtime.construct(STRING, "(Ljava/lang/String;)V", reference)
        return runtime.strings.raw(text)

    return concatenate


def _link_record_method(
    runtime: Runtime, host: JavaClass, site: Dynamic, pool: ConstantPool, arguments: Sequence[int]
) -> Function:
    components = [host.fields[pool.method_handle(each).member[1:]] for each in arguments[2:]]

    def value(this: Ref, slot: Slot) -> Any:
        return this.load(slot.offset, slot.descriptor)

    def helper(slot: Slot, name: str, on_objects: str, count: int, returns: str) -> Function:
        if is_reference(slot.descriptor):
            return runtime.static("java.util.Objects", on_objects, f"({'Ljava/lang/Object;' * count}){returns}")
        return runtime.static(BOXES[slot.descriptor], name, f"({slot.descriptor * count})I")

    def to_string(this: Ref) -> Ref:
        row = nesting(host)
        texts = [f"{slot.name}={text_of(runtime, slot.descriptor, value(this, slot))}" for slot in components]
        return runtime.strings.new(f"{row.simple_name if row else host.name.rpartition('.')[2]}[{', '.join(texts)}]")

    def hash_code(this: Ref) -> int:
        result = 0
        for slot in components:
            result = result * 31 + helper(slot, "hashCode", "hashCode", 1, "I")(value(this, slot))
        return wrap_I(result)

    def equals(this: Ref, other: Ref) -> int:
        if not other or other.cls is not host:
            return 0
        for slot in components:
            answer = helper(slot, "compare", "equals", 2, "Z")(value(this, slot), value(other, slot))
            if bool(answer) != is_reference(slot.descriptor):
                return 0
        return 1

    methods: dict[str, Function] = {"toString": to_string, "hashCode": hash_code, "equals": equals}
    return methods[site.name]


def _link_switch(
    runtime: Runtime, host: JavaClass, site: Dynamic, pool: ConstantPool, labels: Sequence[int]
) -> Function:
    tests = [_label_test(runtime, host, pool, label, site.name == "enumSwitch") for label in labels]

    def first_match(subject: Ref, start: int) -> int:
        return next((at for at in range(start, len(tests)) if tests[at](subject)), len(tests)) if subject else -1

    return first_match


def _label_test(
    runtime: Runtime, host: JavaClass, pool: ConstantPool, label: int, on_enum: bool
) -> Callable[[Ref], bool]:
    def is_constant(subject: Ref, name: object) -> bool:
        return runtime.strings.text(subject["name"]) == name

    def arguments_of(index: int) -> Sequence[int]:
        return host.bootstrap_methods[pool.dynamic(index).bootstrap_index].arguments

    if pool.tag(label) == grammar.CLASS:
        cls = runtime.classes.require(pool.class_name(label), host.loader)
        return lambda subject: subject.cls.is_subtype_of(cls)
    if pool.tag(label) == grammar.DYNAMIC:  # EnumDesc.of(ClassDesc.of(class), constant)
        _, class_desc, constant = arguments_of(label)
        enum = runtime.classes.require(str(pool.value(arguments_of(class_desc)[1])), host.loader)
        return lambda subject: subject.cls.is_subtype_of(enum) and is_constant(subject, pool.value(constant))
    wanted = pool.value(label)
    if on_enum:
        return lambda subject: is_constant(subject, wanted)
    if isinstance(wanted, str):
        return lambda subject: subject.cls.name == STRING and runtime.strings.text(subject) == wanted
    return lambda subject: subject.cls.name in UNBOXED and subject["value"] == wanted


_LINKERS = {
    "java.lang.invoke.LambdaMetafactory": link_lambda,
    "java.lang.invoke.StringConcatFactory": _link_concatenation,
    "java.lang.runtime.ObjectMethods": _link_record_method,
    "java.lang.runtime.SwitchBootstraps": _link_switch,
}
