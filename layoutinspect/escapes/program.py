"""The code that the analysis can see, and which of it a call runs."""

from functools import cached_property
from typing import NamedTuple

from layoutinspect.classfile import grammar
from layoutinspect.classfile.code import BootstrapMethod, Code, bootstrap_methods, code_of
from layoutinspect.classfile.descriptors import OBJECT, PRIMITIVE_NAMES, type_name
from layoutinspect.classfile.instructions import ARRAY_TYPES, Instruction, decode
from layoutinspect.classfile.pool import MemberRef
from layoutinspect.classfile.reader import ClassFile, Member
from layoutinspect.classfile.shape import ACC_FINAL, ACC_NATIVE, ACC_PRIVATE, ACC_STATIC
from layoutinspect.classpath.jdk import IndexSource
from layoutinspect.errors import ClassFormatError, ClassNotFoundError, InputError, UnresolvedError
from layoutinspect.escapes.flow import Effect, TooComplexError, effects_of
from layoutinspect.layout import methods
from layoutinspect.layout.engine import Layouts
from layoutinspect.layout.hierarchy import Hierarchy, LinkedMethod, LinkedType
from layoutinspect.layout.methods import Signature, Unselectable

_MOST_BYTES_KEPT = 10 << 20
"""Of class files. What is made from them weighs about twenty times as much."""
_FINALIZE = ("finalize", "()V")
_JUST_RETURN = b"\xb1"
_KNOWN_TO_THE_VM = ("java.lang.ref.Reference", "java.lang.Thread")
_METAFACTORY = ("java.lang.invoke.LambdaMetafactory", "metafactory")
_HANDLE_OPS = {5: "invokevirtual", 6: "invokestatic", 7: "invokespecial", 9: "invokeinterface"}


class Unknown(NamedTuple):
    why: str
    """Follows the name of a method or a class: "which is native"."""


class Lambda(NamedTuple):
    """An object whose one method passes what it captured, and then its arguments, to `target`."""

    signature: Signature
    op: str
    target: MemberRef
    host: "Unit"


class Unit:
    """A class file."""

    def __init__(self, file: ClassFile) -> None:
        self.file = file
        self._types: dict[int, str] = {}
        self.bodies = {(method.name, method.descriptor): Body(self, method) for method in file.methods}

    def allocated_type(self, instruction: Instruction) -> str:
        if instruction.op == "newarray":
            return PRIMITIVE_NAMES[ARRAY_TYPES[instruction.operand]] + "[]"
        named = self._types.get(instruction.operand)
        if named is None:
            name = self.file.pool.class_name(instruction.operand)
            try:
                named = self._types[instruction.operand] = type_name(name) if name.startswith("[") else name
            except ValueError as error:
                raise ClassFormatError(f"corrupt class file: {error}") from None
        return f"{named}[]" if instruction.op == "anewarray" else named

    def lambda_at(self, instruction: Instruction) -> Lambda | None:
        """None for any other invokedynamic."""
        pool = self.file.pool
        site = pool.dynamic(instruction.operand)
        if site.bootstrap_index >= len(self._bootstraps):
            raise ClassFormatError("corrupt class file: an invokedynamic has no bootstrap method")
        handle, arguments = self._bootstraps[site.bootstrap_index]
        if handle.member[:2] != _METAFACTORY or len(arguments) != 3 or pool.tag(arguments[1]) != grammar.METHOD_HANDLE:
            return None
        kind, target = pool.method_handle(arguments[1])
        if kind not in _HANDLE_OPS:
            return None
        return Lambda((site.name, pool.method_type(arguments[0])), _HANDLE_OPS[kind], target, self)

    @cached_property
    def _bootstraps(self) -> list[BootstrapMethod]:
        return bootstrap_methods(self.file)


class Body:
    """A method. Its properties raise ClassFormatError."""

    def __init__(self, unit: Unit, method: Member) -> None:
        self.unit = unit
        self.method = method

    @cached_property
    def code(self) -> Code | None:
        return code_of(self.unit.file, self.method)

    @cached_property
    def effects(self) -> list[Effect] | None:
        """As a callee. None if it is too complex to trace."""
        assert self.code is not None
        try:
            return effects_of(self.method, self.code, decode(self.code), self.unit.file.pool, is_callee=True)
        except TooComplexError:
            return None

    def line(self, bci: int) -> int | None:
        return self.code.line(bci) if self.code else None


class Program:
    """The world is open: any class that is not final may have subclasses that we have not seen."""

    def __init__(self, layouts: Layouts) -> None:
        self.layouts = layouts
        self.missing: set[str] = set()
        """Classes that were needed and are not on the class path."""
        self.lacked_jdk_code = False
        self._hierarchy = Hierarchy(layouts)
        self._units: dict[str, Unit | None] = {}
        self._targets: dict[tuple[str, MemberRef, str | None], Body | Unknown] = {}
        self._born: dict[str, str | Unknown | None] = {}
        self._bytes_kept = 0

    @property
    def is_full(self) -> bool:
        return self._bytes_kept > _MOST_BYTES_KEPT

    def forget(self) -> None:
        """Drops the code that was read. A Body from before is not to be used with one from after."""
        for unit in filter(None, self._units.values()):
            unit.bodies.clear()  # which frees them now: they are in a cycle with their unit
        self._hierarchy.forget()
        self._units, self._targets, self._bytes_kept = {}, {}, 0

    def unit(self, name: str) -> Unit | None:
        """None for a class of the embedded index."""
        if name not in self._units:
            found = self.layouts.classes.find(name)
            if found is None:
                raise UnresolvedError(name, name)
            unit = self._units[name] = None if isinstance(found.source, IndexSource) else Unit(found.class_file())
            self._bytes_kept += len(unit.file.data) if unit else 0
        return self._units[name]

    def target(self, op: str, callee: MemberRef, caller: Unit, receiver: str | None) -> Body | Unknown:
        """`receiver` is the exact class of the object that a virtual call goes to, if that is known."""
        if op == "invokespecial" and callee.name != "<init>" and callee.owner != caller.file.name:
            is_super_call = callee.owner not in caller.file.interfaces
            receiver = caller.file.superclass if is_super_call else None
        key = op, callee, receiver
        target = self._targets.get(key)
        if target is None:
            try:
                target = self._traceable(self._find(op, callee, receiver))
            except InputError as error:
                target = self._unusable(error, callee.owner)
            self._targets[key] = target
        return target

    def escapes_at_birth(self, name: str) -> str | Unknown | None:
        """Why the VM itself gets hold of every object of a class, if it does."""
        if name not in self._born:
            try:
                self._born[name] = self._why_the_vm_holds(self._hierarchy.of(name))
            except InputError as error:
                self._born[name] = self._unusable(error, name)
        return self._born[name]

    def _why_the_vm_holds(self, type_: LinkedType) -> str | None:
        if known := next((each.name for each in methods.lineage(type_) if each.name in _KNOWN_TO_THE_VM), None):
            return f"known to the VM, as every `{known}` is"
        finalizing = next((each.name for each in methods.lineage(type_) if _FINALIZE in each.method_flags), OBJECT)
        if finalizing == OBJECT:
            return None
        unit = self.unit(finalizing)
        code = unit.bodies[_FINALIZE].code if unit else None
        return None if code and code.bytecode == _JUST_RETURN else "registered for finalization"

    def _find(self, op: str, callee: MemberRef, receiver: str | None) -> Body | Unknown:
        if callee.owner.startswith("[") or (receiver or "").endswith("]"):
            return Unknown("which the VM implements for arrays")
        signature = callee.name, callee.descriptor
        unit = self.unit(callee.owner)
        declared = unit.bodies.get(signature) if unit else None
        is_exact = op in ("invokestatic", "invokespecial") and receiver is None
        if declared and (is_exact or declared.method.flags & ACC_PRIVATE):
            return declared  # with no need for its supertypes to be there
        if callee.name == "<init>" or (is_exact and unit is None):
            return Unknown("which does not exist") if unit else self._jdk_code()
        selected = self._select(op, self._hierarchy.of(callee.owner), signature, receiver)
        if isinstance(selected, Unknown):
            return selected
        if selected.flags & ACC_NATIVE:
            return Unknown("which is native")
        unit = self.unit(selected.owner.name)
        return unit.bodies.get(signature, Unknown("which the VM adds")) if unit else self._jdk_code()

    def _select(self, op: str, owner: LinkedType, signature: Signature, receiver: str | None) -> LinkedMethod | Unknown:
        resolve = methods.resolve_interface_method if owner.is_interface else methods.resolve_method
        resolved = resolve(owner, signature)
        if resolved is None:
            return Unknown("which was not found")
        exact = self._hierarchy.of(receiver) if receiver else owner
        if op == "invokespecial":
            selected = methods.select_special(exact, signature)
        elif resolved.flags & (ACC_STATIC | ACC_FINAL | ACC_PRIVATE):
            return resolved
        elif receiver or owner.flags & ACC_FINAL:
            selected = methods.select(exact, resolved, signature)
        else:
            return Unknown("which any implementation can supply" if owner.is_interface else "which can be overridden")
        return Unknown("which is abstract") if isinstance(selected, Unselectable) else selected

    def _traceable(self, found: Body | Unknown) -> Body | Unknown:
        if isinstance(found, Unknown):
            return found
        if found.code is None:
            return Unknown("which is native" if found.method.flags & ACC_NATIVE else "which is abstract")
        return Unknown("which is too complex to follow") if found.effects is None else found

    def _jdk_code(self) -> Unknown:
        self.lacked_jdk_code = True
        return Unknown("whose code is not at hand without --java-home")

    def _unusable(self, error: InputError, name: str) -> Unknown:
        if not isinstance(error, UnresolvedError | ClassNotFoundError):
            return Unknown("whose class is malformed")
        missing = error.missing if isinstance(error, UnresolvedError) else name
        self.missing.add(missing)
        return Unknown(f"for which `{missing}` is not on the class path")
