"""Which code a call runs and which casts succeed, each worked out once for a class."""

from collections.abc import Callable
from typing import Generic, NoReturn, TypeVar

from layoutinspect.classfile.descriptors import method_type, type_name
from layoutinspect.layout.methods import Signature, Unselectable, resolve_interface_method, resolve_method, select
from layoutinspect.runtime.failures import NeedsJdkError
from layoutinspect.runtime.model import Function, JavaClass, Method, Objects, Upcalls

T = TypeVar("T")


class ByClassWord(dict[int, T], Generic[T]):
    """Fills itself in, so that translated code needs only a subscript."""

    __slots__ = ("_classes", "_work_out")

    def __init__(self, objects: Objects, work_out: Callable[[JavaClass], T]) -> None:
        self._classes = objects.by_word
        self._work_out = work_out

    def __missing__(self, word: int) -> T:
        self[word] = result = self._work_out(self._classes[word])
        return result


class Calls:
    def __init__(self, objects: Objects, vm: Upcalls) -> None:
        self._objects, self._vm = objects, vm
        self.element_tests = ByClassWord(objects, lambda array: self.instance_test(array.component or array))
        self.tested: dict[int, JavaClass] = {}
        """The class of each instance test, by the test's identity."""

    def resolve(self, cls: JavaClass, signature: Signature) -> Method:
        if not self._vm.has_jdk:
            self._vm.stand_in(cls, signature)
        method = (resolve_interface_method if cls.is_interface else resolve_method)(cls, signature)
        return method or self.missing(cls, signature)

    def missing(self, cls: JavaClass, signature: Signature) -> NoReturn:
        if not self._vm.has_jdk:
            raise NeedsJdkError(f"{cls.name}.{signature[0]}")
        parameters, returns = method_type(signature[1])
        result = "void" if returns == "V" else type_name(returns)
        described = f"'{result} {cls.name}.{signature[0]}({', '.join(map(type_name, parameters))})'"
        self._vm.throw("java.lang.NoSuchMethodError", described)

    def dispatch(self, resolved: Method) -> dict[int, Function]:
        def choose(receiver: JavaClass) -> Function:
            selected = select(receiver, resolved, resolved.signature)
            if isinstance(selected, Unselectable):
                return self.refusal(receiver, resolved, selected)
            return self._vm.function(selected)

        if resolved.dispatch is None:
            resolved.dispatch = ByClassWord(self._objects, choose)
        return resolved.dispatch

    def refusal(self, receiver: JavaClass, resolved: Method, why: Unselectable[Method]) -> Function:
        def refuse(*arguments: object) -> NoReturn:
            if why.reason == "conflict":
                cause = f"Conflicting default methods: {' '.join(map(str, why.candidates))}"
            elif receiver.is_subtype_of(resolved.owner):
                self._vm.throw("java.lang.AbstractMethodError", f"{receiver.name} does not implement {resolved}")
            else:
                cause = f"Class {receiver.name} does not implement the requested interface {resolved.owner.name}"
            self._vm.throw("java.lang.IncompatibleClassChangeError", cause)

        return refuse

    def instance_test(self, target: JavaClass) -> dict[int, bool]:
        def is_instance(cls: JavaClass) -> bool:
            if cls.is_subtype_of(target):
                return True
            if (
                target.is_opaque
                and target.is_interface
                and any(each.is_opaque and each.superclass for each in cls.supertypes)
            ):
                raise NeedsJdkError(f"what {cls.name} implements")
            return False

        if target.instance_test is None:
            target.instance_test = ByClassWord(self._objects, is_instance)
            self.tested[id(target.instance_test)] = target
        return target.instance_test
