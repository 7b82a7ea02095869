"""Which fields change after construction. Only those can take a cache line away from a neighbour."""

import re
from collections.abc import Iterator

from layoutinspect.classfile.code import code_of
from layoutinspect.classfile.grammar import STRING
from layoutinspect.classfile.instructions import decode
from layoutinspect.classfile.reader import ClassFile
from layoutinspect.classfile.shape import ACC_FINAL, ACC_PROTECTED, ACC_PUBLIC, ACC_STATIC, ACC_VOLATILE
from layoutinspect.classpath.loader import ClassPath, Found

_PADDING_NAME = re.compile(r".*[0-9]|.*pad.*", re.IGNORECASE)


class Writes:
    def __init__(self, classes: ClassPath) -> None:
        self._classes = classes
        self._known: dict[str, set[str]] = {}

    def in_class(self, owner: Found) -> set[str]:
        """The names of the class's own fields that are written."""
        if owner.shape.name not in self._known:
            self._known[owner.shape.name] = self._find(owner)
        return self._known[owner.shape.name]

    def _find(self, owner: Found) -> set[str]:
        fields = {each.name: each.flags for each in owner.shape.fields if not each.flags & (ACC_STATIC | ACC_FINAL)}
        if owner.in_jdk or not fields:  # the JDK's code is not at hand
            return set(fields)
        visible = {name for name, flags in fields.items() if flags & (ACC_PUBLIC | ACC_PROTECTED)}
        # Code that is not in this build can write these.
        written = {name for name in visible if fields[name] & ACC_VOLATILE and not _PADDING_NAME.fullmatch(name)}
        package = "" if visible else owner.shape.name.rpartition(".")[0]
        others = (self._classes.target(name) for name in self._classes.target_names if name.startswith(package))
        constants = re.compile(b"|".join(re.escape(len(raw).to_bytes(2) + raw) for raw in map(str.encode, fields)))
        for found in (owner, *filter(None, others)):
            if not found.in_jdk and constants.search(found.source.read(found.entry)):
                written.update(self._written_by(found.class_file(), owner.shape.name))
        return written & fields.keys()

    def _written_by(self, file: ClassFile, owner: str) -> Iterator[str]:
        for method in file.methods:
            code = code_of(file, method)
            for each in decode(code) if code else ():
                if each.op == "putfield":
                    field = file.pool.member(each.operand)
                    constructs_it = method.name == "<init>" and field.owner == file.name
                    if not constructs_it and self._declarer(field.owner, field.name) == owner:
                        yield field.name
                elif each.op == "ldc" and file.pool.tag(each.operand) == STRING and self._is_near(file.name, owner):
                    yield str(file.pool.value(each.operand))  # as a VarHandle, an updater or Unsafe names a field

    def _declarer(self, name: str, field: str) -> str | None:
        shapes = (found.shape for found in self._classes.lineage(name))
        return next((shape.name for shape in shapes if any(each.name == field for each in shape.fields)), None)

    def _is_near(self, name: str, owner: str) -> bool:
        """A subclass, or a class of the same source file."""
        same_file = name.partition("$")[0] == owner.partition("$")[0]
        return same_file or any(each.shape.name == owner for each in self._classes.lineage(name))
