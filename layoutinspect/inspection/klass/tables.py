"""HotSpot's dispatch tables: which methods get a slot, and so how long the tables are.

A *miranda* is an interface method, abstract or default, that a class inherits and no class declares. An *overpass* is
a method that the VM writes to throw an error where there is no single default to run.
"""

from functools import cached_property

from layoutinspect.classfile.shape import ACC_ABSTRACT, ACC_FINAL, ACC_PRIVATE, ACC_PROTECTED, ACC_PUBLIC, ACC_STATIC
from layoutinspect.hotspot.klass_facts import KlassFacts
from layoutinspect.layout.hierarchy import LinkedType
from layoutinspect.layout.methods import Signature, Unselectable, select_default

_VISIBLE = ACC_PUBLIC | ACC_PROTECTED
_NOT_INHERITED = ACC_PRIVATE | ACC_STATIC
_NOT_OVERRIDDEN = ACC_FINAL | ACC_STATIC
_WORDS_PER_INTERFACE = 2


class Tables:
    """Of one type, built on those of its direct supertypes. Set algebra does most of it, as Scala's are long."""

    def __init__(
        self, type_: LinkedType, parent: "Tables | None", interfaces: list["Tables"], facts: KlassFacts
    ) -> None:
        self.type = type_
        self.parent = parent
        self._superclasses: tuple[Tables, ...] = (parent, *parent._superclasses) if parent else ()
        self._facts = facts
        self._direct_interfaces = interfaces
        self.interfaces: dict[Tables, None] = dict(parent.interfaces) if parent else {}
        """All of them, inherited ones first."""
        for interface in interfaces:
            self.interfaces |= interface.interfaces
        self.interfaces |= dict.fromkeys(interfaces)
        self.own = {
            signature
            for signature, flags in type_.method_flags.items()
            if not flags & _NOT_INHERITED and signature[0][:1] != "<"
        }
        """The methods that it declares and a subtype can inherit."""
        self._has_code: bool = any(each._has_code for each in (parent, *interfaces) if each) or (
            type_.is_interface and any(not flags & (ACC_ABSTRACT | ACC_STATIC) for flags in type_.method_flags.values())
        )
        """Whether it is or has an interface with an instance method that is not abstract."""

        inherited = parent._promised if parent else set()
        promised = [each._promised for each in interfaces if not parent or each not in parent.interfaces]
        self._promised: set[Signature] = inherited.union(*promised) if promised else inherited
        """The methods of its interfaces; for an interface, its own too."""
        self.mirandas: set[Signature] = set()
        """Those that its superclass does not have yet."""
        self.new_methods: list[Signature] = []
        """The declared methods that take a new slot."""
        if type_.is_interface:
            self._promised = self._promised | self.own
        else:
            if promised:
                self.mirandas = (self._promised - inherited).difference(
                    self.own, *(each.own for each in self._superclasses)
                )
            if not type_.flags & ACC_FINAL:
                self.new_methods = [
                    each
                    for each, flags in type_.method_flags.items()
                    if not flags & _NOT_OVERRIDDEN and each[0][:1] != "<" and self._takes_a_slot(each, flags)
                ]
        self._has_mirandas: bool = bool(self.mirandas or (parent and parent._has_mirandas))
        self.vtable_length: int = (parent.vtable_length if parent else 0) + len(self.new_methods) + len(self.mirandas)

    @property
    def itable(self) -> list["Tables"]:
        """A marker, with neither methods nor superinterfaces, needs no entry."""
        lists_all = self._facts.itable_lists_all_subinterfaces
        interfaces = () if self.type.is_interface else self.interfaces
        return [each for each in interfaces if each.slots or (lists_all and each.interfaces)]

    @property
    def itable_length(self) -> int:
        """In words. An empty entry ends the list of interfaces."""
        if self.type.is_interface:
            return 0
        return _WORDS_PER_INTERFACE + sum(_WORDS_PER_INTERFACE + len(each.slots) for each in self.itable)

    @cached_property
    def slots(self) -> list[tuple[Signature, bool]]:
        """What an interface puts into an itable: its own methods, marked True, and then its overpasses."""
        with_private = self._facts.private_methods_in_itable
        declared = [
            (each, True)
            for each, flags in self.type.method_flags.items()
            if each in self.own or (with_private and flags & _NOT_INHERITED == ACC_PRIVATE)
        ]
        return declared + [(each, False) for each in sorted(self._overpasses())] if self._has_code else declared

    def _overpasses(self) -> set[Signature]:
        """Of an interface."""
        for interface in self.interfaces:  # supertypes first, which keeps the recursion flat
            _ = interface._undecided
        assert self.parent is not None
        public_in_object = (each for each, flags in self.parent.type.method_flags.items() if flags & ACC_PUBLIC)
        return self._undecided.difference(self.own, public_in_object)

    @cached_property
    def _undecided(self) -> set[Signature]:
        """The methods of an interface, inherited or not, that do not lead to exactly one default."""
        undecided = {each for each in self.own if self.type.method_flags[each] & ACC_ABSTRACT}
        # Only a method that arrives by two routes can have another answer here than in a superinterface.
        seen: set[Signature] = set()
        contested: set[Signature] = set()
        for interface in self._direct_interfaces:
            undecided |= interface._undecided - self.own
            contested |= seen & interface._promised
            seen |= interface._promised
        for signature in contested - self.own:
            if isinstance(select_default(self.type, signature), Unselectable):
                undecided.add(signature)
            else:
                undecided.discard(signature)
        return undecided

    def _takes_a_slot(self, signature: Signature, flags: int) -> bool:
        """A method that can be overridden needs a slot, unless the superclass's table has one that it fills."""
        if flags & ACC_PRIVATE:
            return self._facts.private_methods_in_vtable
        # Real JVMs show that a package-private method gets a slot of its own even where it overrides.
        return not (flags & _VISIBLE and self.parent and self._fills_a_slot_of(self.parent, signature))

    def _fills_a_slot_of(self, parent: "Tables", signature: Signature) -> bool:
        """That of a method that it overrides (JVMS 5.4.5), or else that of an interface's method."""
        sees_all = self.type.linkage.major_version >= self._facts.transitive_overrides_since
        matches_a_hidden_one = False
        for each in self._superclasses:
            if (flags := each.type.method_flags.get(signature)) is not None:
                if not flags & _NOT_INHERITED:
                    if flags & _VISIBLE or each.type.package == self.type.package:
                        return True
                    matches_a_hidden_one = True
                if not sees_all:
                    break
        if matches_a_hidden_one and self._facts.hidden_match_forces_slot:
            declarers = (each for each in self._superclasses if signature in each.type.method_flags)
            return sees_all and any(each.parent._has_overpass(signature) for each in declarers if each.parent)
        return parent._has_mirandas and signature in parent._promised

    def _has_overpass(self, signature: Signature) -> bool:
        """Of a class."""
        return (
            self._has_code
            and signature in self._promised
            and not any(signature in each.own for each in (self, *self._superclasses))
            and isinstance(select_default(self.type, signature), Unselectable)
        )
