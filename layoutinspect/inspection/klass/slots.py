"""What fills the dispatch tables: for each slot, the method that a call through it runs."""

from typing import Literal

from msgspec import Struct

from layoutinspect.classfile.shape import ACC_PRIVATE
from layoutinspect.inspection.klass.tables import Tables
from layoutinspect.layout.hierarchy import LinkedMethod, LinkedType
from layoutinspect.layout.methods import Signature, Unselectable, maximally_specific, select

Role = Literal["new", "override", "inherited", "default", "miranda", "conflict"]


class Slot(Struct, frozen=True, gc=False):
    name: str
    descriptor: str
    introduced_by: str
    """The class whose vtable first had the slot; in an itable, the interface."""
    supplied_by: str | None
    """The type that declares the method; None if defaults conflict."""
    role: Role
    abstract: bool
    """Whether a call through it fails for want of a method to run."""


class InterfaceEntry(Struct, frozen=True):
    interface: str
    methods: list[Slot]


def vtable_slots(tables: Tables) -> list[Slot]:
    """Those of each superclass first. Within one class the VM's order cannot be told from class files."""
    levels = []
    level: Tables | None = tables
    while level:
        owner = level.type
        declared = [(signature, owner.methods[signature]) for signature in level.new_methods]
        promised = [(signature, maximally_specific(owner, signature)[0]) for signature in sorted(level.mirandas)]
        levels.append([_slot(tables.type, owner, *each) for each in declared + promised])
        level = level.parent
    return [slot for slots in reversed(levels) for slot in slots]


def itable_entries(tables: Tables) -> list[InterfaceEntry]:
    entries = []
    for interface in tables.itable:
        owner, slots = interface.type, []
        for signature, is_own in interface.slots:
            resolved = owner.methods[signature] if is_own else maximally_specific(owner, signature)[0]
            slots.append(_slot(tables.type, owner, signature, resolved))
        entries.append(InterfaceEntry(owner.name, slots))
    return entries


def _slot(type_: LinkedType, introducer: LinkedType, signature: Signature, resolved: LinkedMethod) -> Slot:
    # An interface has Object's vtable, whatever it declares again.
    selected = resolved if type_.is_interface else select(type_, resolved, signature)
    if not isinstance(selected, Unselectable):
        owner = selected.owner
    elif selected.reason == "conflict":
        return Slot(*signature, introducer.name, None, "conflict", True)
    else:
        owner = selected.candidates[0].owner
    abstract = isinstance(selected, Unselectable)
    role: Role
    if owner.is_interface and not resolved.flags & ACC_PRIVATE:
        role = "miranda" if abstract else "default"
    elif owner is type_:
        role = "new" if introducer is type_ else "override"
    else:
        role = "inherited"
    return Slot(*signature, introducer.name, owner.name, role, abstract)
