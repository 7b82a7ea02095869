"""What the classes of a build were in the baseline, on one VM."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from layoutinspect.classfile.code import enclosing_method
from layoutinspect.classfile.descriptors import OBJECT, PRIMITIVE_DESCRIPTORS
from layoutinspect.classfile.lambdas import lambda_name
from layoutinspect.classfile.shape import ClassShape, Field
from layoutinspect.classpath.loader import Found
from layoutinspect.errors import InputError
from layoutinspect.gate.baseline import REMEDY, Baseline, Entry, Sizes, declaration_of
from layoutinspect.gate.pairing import NUMBER, field_names, pair, simple_name, unnumbered
from layoutinspect.layout.engine import Layouts
from layoutinspect.reports.changes import Declared, FieldChange, declared, field_changes
from layoutinspect.reports.stored import spec_key
from layoutinspect.vm.records import ClassLayout


def entry_for(found: Found) -> Entry:
    """A numbered class is known by where it stands and what it implements, since its name says neither."""
    entry = declaration_of(found.shape)
    if NUMBER.search(found.shape.name) and not lambda_name(found.shape.name):
        file = found.class_file()
        entry.within, entry.implements = re.sub(r"lambda\$|\$[0-9]+", "", enclosing_method(file)), file.interfaces
    return entry


class History:
    def __init__(
        self, baseline: Baseline, layouts: Layouts, covered: Collection[str], modules: Collection[str | None]
    ) -> None:
        """`modules` are those of the baseline that this build stands for."""
        self._entries, self._layouts, self._spec = baseline.classes, layouts, spec_key(layouts.vm.spec)
        self._column = baseline.specs.index(self._spec) if self._spec in baseline.specs else None
        sized = {name: entry for name, entry in baseline.classes.items() if entry.size}
        built = set(layouts.classes.target_names)
        # With no class in common, the build is a new module or all renamed. A pair is then better than no answer.
        ours = {name for name, entry in sized.items() if entry.module in modules or not modules}
        shifting = self._renumbered(sized.keys() & built | ours, covered)
        self.old_names = {name: name for name in sized if name in built and name not in shifting}
        """By present name. It has every class that continues one of the baseline."""
        old = {name: self._entry(name) for name in ours | (sized.keys() & shifting) if name not in self.old_names}
        if old:
            self.old_names |= pair(old, {name: self._present(name) for name in covered if name not in self.old_names})
            self._follow_out_of_the_rules(old, built.difference(covered, sized))
        self.gone = sorted(old.keys() - self.old_names.values()) if modules else []

    def size(self, layout: ClassLayout) -> int | None:
        """None for a class that is new. On a VM that is new, the fields of the baseline are laid out."""
        name = self.old_names.get(layout.name)
        if name is None:
            return None
        if stored := self._in_column(self._entries[name].size):
            return stored
        if layout.contended or any(entry.on for _, entry in self._lineage(name)):
            raise InputError(f"the baseline does not tell its size on this VM; {REMEDY}")
        return self.worked_out_size(name)

    def stored_size(self, name: str) -> int:
        """By present name. 0 if this VM is new."""
        return self._in_column(self._entries[self.old_names[name]].size) or 0

    def worked_out_size(self, name: str) -> int:
        if stored := self._in_column(self._entries[name].size):
            return stored
        lineage = list(self._lineage(name))
        layout = self._layouts.of(lineage[-1][1].extends or OBJECT)
        for owner, entry in reversed(lineage):
            parts = (text.rpartition(": ") for text in entry.fields)
            fields = tuple(Field(field, PRIMITIVE_DESCRIPTORS.get(kind, "[I")) for field, _, kind in parts)
            layout = self._layouts.lay_out(ClassShape(owner, entry.extends or OBJECT, 0, fields), parent=layout)
        return layout.size

    def deep_size(self, name: str, call: str) -> int | None:
        entry = self._entries[self.old_names[name]] if name in self.old_names else Entry()
        return self._in_column((entry.deep or {}).get(call, ()))

    def changes(self, layout: ClassLayout) -> list[FieldChange]:
        if layout.name not in self.old_names:
            return []
        lineage = list(self._lineage(self.old_names[layout.name]))
        owners = {field.declared_by for field in layout.fields} | {layout.name}
        now_called = {self.old_names.get(name): name for name in owners}
        old = [
            Declared(now_called.get(owner, owner), *text.rpartition(": ")[::2])
            for owner, entry in lineage
            for text in entry.fields
        ]
        stored_owners = {now_called.get(owner, owner) for owner, _ in lineage}
        with suppress(InputError):  # the JDK's fields are not stored, because they depend on the VM
            old += declared(self._layouts.of(lineage[-1][1].extends or OBJECT))
        injected = {(each.declared_by, each.name) for each in layout.fields if each.injected}
        changes = field_changes(old, declared(layout), self._layouts.vm.machine.reference_size)
        return [
            each
            for each in changes
            if (each.declared_by, each.name) not in injected or each.declared_by not in stored_owners
        ]

    def _in_column(self, sizes: Sizes) -> int | None:
        return sizes[self._column] if sizes and self._column is not None else None

    def _entry(self, name: str) -> Entry:
        return self._entries[name].seen_on(self._spec)

    def _present(self, name: str) -> Entry:
        return entry_for(self._layouts.found(name))

    def _lineage(self, name: str) -> Iterator[tuple[str, Entry]]:
        seen = set()
        while name in self._entries and name not in seen:
            seen.add(name)
            yield name, (entry := self._entry(name))
            name = entry.extends or OBJECT

    def _renumbered(self, stored: Collection[str], covered: Collection[str]) -> set[str]:
        """The numbered classes among whose siblings anything changed. Only their files need reading."""
        numbered = {
            name for name in (*stored, *covered) if "$" in name and NUMBER.search(name) and not lambda_name(name)
        }
        changed = {unnumbered(name) for name in numbered if not (name in stored and self._is_unchanged(name))}
        return {name for name in numbered if unnumbered(name) in changed}

    def _is_unchanged(self, name: str) -> bool:
        found, old = self._layouts.classes.target(name), self._entry(name)
        new = declaration_of(found.shape) if found else None
        return new is not None and (new.extends, new.fields) == (old.extends, old.fields)

    def _follow_out_of_the_rules(self, old: dict[str, Entry], others: Collection[str]) -> None:
        """A class that moved to where no rule covers it has its name and all its fields."""
        left = {
            simple_name(name): name for name in sorted(old.keys() - self.old_names.values()) if not lambda_name(name)
        }
        for name in sorted(others) if left else ():
            was = left.get(simple_name(name))
            if was and (fields := field_names(old[was])) and fields <= field_names(self._present(name)):
                self.old_names[name] = left.pop(simple_name(name))
