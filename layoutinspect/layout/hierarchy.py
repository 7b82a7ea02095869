"""Classes joined to their supertypes, in the form that `methods` works on."""

from functools import cached_property
from typing import NamedTuple

from layoutinspect.classfile.shape import ACC_ABSTRACT, ACC_FINAL, ACC_INTERFACE, ACC_PUBLIC, ACC_SYNTHETIC
from layoutinspect.classpath.linkage import Linkage, Linkages
from layoutinspect.classpath.loader import Found
from layoutinspect.errors import InputError, UnresolvedError
from layoutinspect.layout.engine import MAX_DEPTH, Layouts
from layoutinspect.layout.hidden import ADDED_BY_VM
from layoutinspect.layout.methods import Signature

_EVENT_METHODS = (("begin", "()V"), ("end", "()V"), ("commit", "()V"), ("isEnabled", "()Z"), ("shouldCommit", "()Z"))


class MissingInterfaceError(UnresolvedError):
    def __str__(self) -> str:
        return f"{self.name}: its interface {self.missing} is not on the class path"


class LinkedMethod(NamedTuple):
    owner: "LinkedType"
    flags: int


class LinkedType:
    def __init__(
        self, found: Found, linkage: Linkage, superclass: "LinkedType | None", interfaces: list["LinkedType"]
    ) -> None:
        self.found = found
        self.linkage = linkage
        self.name = found.shape.name
        self.flags = found.shape.flags
        self.is_interface = bool(self.flags & ACC_INTERFACE)
        self.package = linkage.loader, self.name.rpartition(".")[0]
        self.superclass = superclass
        self.interfaces = interfaces
        self.height: int = 1 + max((each.height for each in (superclass, *interfaces) if each), default=-1)
        self.method_flags = {(name, descriptor): flags for name, descriptor, flags in linkage.methods}

    @cached_property
    def methods(self) -> dict[Signature, LinkedMethod]:
        return {signature: LinkedMethod(self, flags) for signature, flags in self.method_flags.items()}


class Hierarchy:
    """Each class is linked once, after its supertypes."""

    def __init__(self, layouts: Layouts) -> None:
        self._layouts = layouts
        self._linkages = Linkages(layouts.classes)
        self._linked: dict[str, LinkedType] = {}
        self._failed: dict[str, InputError] = {}

    def of(self, name: str) -> LinkedType:
        """Raises UnresolvedError if a supertype is missing, and InputError for other faults."""
        if name not in self._linked:
            self._layouts.of(name)  # which names any fault among the superclasses
            path: dict[str, tuple[Found, Linkage]] = {}
            try:
                self._link_upwards(name, path)
            except InputError as error:
                self._failed.update(dict.fromkeys(path, error))
                if isinstance(error, UnresolvedError):
                    raise MissingInterfaceError(name, error.missing) from None
                raise InputError(f"{name}: {error}") from None
        return self._linked[name]

    def forget(self) -> None:
        """Frees the types at once. Those from before are not to be used with those from after."""
        for linked in self._linked.values():
            vars(linked).pop("methods", None)  # which are in a cycle with their owner
        for source in {linked.found.source for linked in self._linked.values()}:
            source.release_pages()
        self._linked.clear()

    def _link_upwards(self, name: str, path: dict[str, tuple[Found, Linkage]]) -> None:
        """`path` holds the types that wait for a supertype. A loop, since Python's stack is shorter than MAX_DEPTH."""
        pending = [name]
        while pending:
            current = pending[-1]
            if current in self._failed:
                raise self._failed[current]
            if current in self._linked:
                pending.pop()
            elif current in path:
                self._linked[current] = self._link(*path[current])
                del path[current]
            else:
                found = self._layouts.classes.find(current)
                if found is None:
                    raise UnresolvedError(name, current)
                path[current] = found, (linkage := self._linkages.of(found))
                for supertype in filter(None, (*linkage.interfaces, found.shape.superclass)):
                    if supertype in path:
                        raise InputError(f"the supertypes form a cycle through {supertype}")
                    pending.append(supertype)

    def _link(self, found: Found, linkage: Linkage) -> LinkedType:
        shape = found.shape
        superclass = self._linked[shape.superclass] if shape.superclass else None
        linked = LinkedType(found, linkage, superclass, [self._linked[name] for name in linkage.interfaces])
        if superclass and superclass.is_interface:
            raise InputError(f"{shape.name} extends {superclass.name}, which is an interface")
        if impostor := next((each for each in linked.interfaces if not each.is_interface), None):
            raise InputError(f"{shape.name} implements {impostor.name}, which is no interface")
        if linked.height > MAX_DEPTH:
            raise InputError(f"its supertypes are more than {MAX_DEPTH:,} deep")
        self._instrument_event(linked)
        return linked

    def _instrument_event(self, linked: LinkedType) -> None:
        """Flight Recorder opens the final methods of its Event, and overrides them in each class it adds fields to."""
        shape = linked.found.shape
        if shape.name in self._layouts.vm.machine.events.roots:
            linked.method_flags = {signature: flags & ~ACC_FINAL for signature, flags in linked.method_flags.items()}
        elif not (shape.flags & (ACC_ABSTRACT | ACC_INTERFACE) or shape.is_value_class):
            self._layouts.of(shape.name)
            if any(field.flags & ADDED_BY_VM for field in self._layouts.loaded_fields(shape)):
                linked.method_flags |= dict.fromkeys(_EVENT_METHODS, ACC_PUBLIC | ACC_SYNTHETIC)
