"""`--value`: the classes to treat as if they were declared `value`, and why others cannot be."""

import re
from collections.abc import Sequence
from functools import cache

from msgspec import Struct

from layoutinspect.classfile.descriptors import OBJECT
from layoutinspect.classfile.shape import ACC_ABSTRACT, ACC_FINAL, ACC_INTERFACE, ACC_STATIC, ACC_SYNCHRONIZED
from layoutinspect.classpath.globs import Filter, no_match
from layoutinspect.classpath.linkage import Linkages
from layoutinspect.classpath.loader import ClassPath, Found
from layoutinspect.classpath.names import resolve_name
from layoutinspect.classpath.source import Source
from layoutinspect.errors import InputError

_WILDCARD = re.compile(r"[*?[]")
_ANONYMOUS = re.compile(r".*\$[0-9]+")
_MOST_NAMED = 3


class Refusal(Struct, frozen=True):
    name: str
    reason: str

    def __str__(self) -> str:
        return f"{self.name} cannot be a value class: {self.reason}"


class Declared(Struct, frozen=True):
    names: frozenset[str]
    refused: list[Refusal]
    """Those that only a wildcard matched, and that keep their identity."""

    @property
    def refusals_in_words(self) -> str:
        return _in_words(self.refused)


def declare(globs: Sequence[str], classes: ClassPath) -> Declared:
    """Raises InputError for a name or a glob that gives no value class at all."""
    matches = {glob: _matches(glob, classes) for glob in globs}
    judge = _Judge(classes, {name for names in matches.values() for name in names})
    reasons = {name: judge.objection(name) for name in sorted(judge.wanted)}
    for glob, names in matches.items():
        if all(reasons[name] for name in names):
            raise InputError(f'--value "{glob}": {_in_words([Refusal(name, reasons[name]) for name in names])}')
    refused = [Refusal(name, reason) for name, reason in reasons.items() if reason]
    return Declared(frozenset(name for name, reason in reasons.items() if not reason), refused)


def _in_words(refused: Sequence[Refusal]) -> str:
    more = f"; nor can {len(refused) - _MOST_NAMED:,} more" if refused[_MOST_NAMED:] else ""
    return "; ".join(map(str, refused[:_MOST_NAMED])) + more


def _matches(glob: str, classes: ClassPath) -> list[str]:
    if not _WILDCARD.search(glob):
        try:
            return [resolve_name(glob, classes)]
        except InputError as error:
            raise InputError(f"--value {error}") from None
    names = Filter((glob,)).apply(classes.user_names())
    if glob.startswith("java."):  # "*Date" does not mean the JDK's
        names += Filter((glob,)).apply(classes.jdk_names())
    if not names:
        raise InputError(f"--value {no_match(glob, classes.user_names())}")
    return sorted(set(names))


class _Judge:
    """The rules of JEP 401 that a class file shows without its code."""

    def __init__(self, classes: ClassPath, wanted: set[str]) -> None:
        self.wanted = wanted
        self._classes = classes
        self._linkages = Linkages(classes)
        self._own_objection = cache(self._find_objection)
        self._subclasses = cache(self._find_subclasses)

    def objection(self, name: str) -> str:
        """Empty if there is none."""
        seen = {name}
        reason = self._own_objection(name)
        while not reason and (found := self._classes.find(name)) and not found.shape.is_value_class:
            name = found.shape.superclass or OBJECT
            if name == OBJECT:
                break
            reason = "its superclasses form a cycle" if name in seen else self._objection_to_superclass(name)
            seen.add(name)
        return reason

    def _objection_to_superclass(self, name: str) -> str:
        found = self._classes.find(name)
        if found is None:
            return f"its superclass {name} is not on the class path"
        if found.shape.is_value_class:
            return ""
        if found.in_jdk or not found.shape.flags & ACC_ABSTRACT or self._own_objection(name):
            return f"its superclass {name} has identity"
        return "" if name in self.wanted else f"its superclass {name} has identity, unless --value names it too"

    def _find_objection(self, name: str) -> str:
        found = self._classes.find(name)
        if found is None:
            return "there is no such class"
        shape = found.shape
        if shape.is_value_class:
            return ""
        if shape.flags & ACC_INTERFACE:
            return "it is an interface"
        if shape.superclass in (None, "java.lang.Enum"):
            return "it is an enum" if shape.superclass else "it is the root of all classes"
        if _ANONYMOUS.fullmatch(name):
            return "it is anonymous"
        for field in shape.fields:
            if not field.flags & (ACC_STATIC | ACC_FINAL):
                return f"its field {field.name} is mutable (not final)"
        for method, _, flags in self._linkages.of(found).methods:
            if flags & (ACC_STATIC | ACC_SYNCHRONIZED) == ACC_SYNCHRONIZED:
                return f"its method {method} is synchronized"
        if not shape.flags & (ACC_ABSTRACT | ACC_FINAL) and (subclass := self._subclass_of(found)):
            return f"it would be final, and {subclass} extends it"
        return ""

    def _subclass_of(self, found: Found) -> str | None:
        """Among the targets, or in the jar or folder that it comes from."""
        name = found.shape.name
        return self._subclasses(None).get(name) or self._subclasses(found.source).get(name)

    def _find_subclasses(self, source: Source | None) -> dict[str | None, str]:
        classes = self._classes
        if source:
            shapes = source.shapes(source.entries(classes.release).values())
        else:
            shapes = [found.shape for name in classes.target_names if (found := classes.target(name))]
        return {shape.superclass: shape.name for shape in shapes if not isinstance(shape, str)}
