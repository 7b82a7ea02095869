"""Which class of the baseline a class continues, after it was renamed, moved or numbered anew."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping

from layoutinspect.classfile.lambdas import lambda_name
from layoutinspect.gate.baseline import Entry
from layoutinspect.reports.lambdas import Captures, pair_lambdas

NUMBER = re.compile(r"\$[0-9]+")
"""In the name of a local or an anonymous class. It changes when another is written above."""

_OUTER_INSTANCES = ("this$", "$outer")
_MOST_NAMESAKES = 200
"""A field that more classes have says nothing about which is which, and comparing them all would be quadratic."""

Classes = Mapping[str, Entry]


def unnumbered(name: str) -> str:
    return NUMBER.sub("$#", name)


def simple_name(name: str) -> str:
    """The same for a class that is moved into another, or out of it."""
    return unnumbered(name).rpartition(".")[2] if NUMBER.search(name) else re.split(r"[.$](?=.)", name)[-1]


def field_names(entry: Entry) -> set[str]:
    return {each.rpartition(": ")[0] for each in entry.fields if not each.startswith(_OUTER_INSTANCES)}


def pair(old: Classes, new: Classes) -> dict[str, str]:
    """The old name for each new one. The surest likeness goes first, and a class is in one pair at most."""
    pairs = _Pairs(old, new)
    has_methods = any(entry.within is not None for entry in old.values())

    def role(name: str, entry: Entry) -> Hashable:
        place = (entry.within, entry.implements) if has_methods else ()
        return NUMBER.search(name) and (unnumbered(name), entry.extends, place)

    pairs.by_key(lambda name, entry: role(name, entry) and (role(name, entry), entry.fields))
    pairs.by_key(lambda name, entry: (simple_name(name), entry.extends, entry.fields, has_methods and entry.implements))
    pairs.by_fields(role)
    pairs.by_key(lambda name, entry: has_methods and role(name, entry))
    pairs.by_key(lambda name, entry: (name, entry.extends, has_methods and entry.implements))
    pairs.by_key(lambda name, entry: not NUMBER.search(name) and simple_name(name))
    pairs.by_key(lambda name, entry: not NUMBER.search(name) and (entry.extends, entry.fields))
    pairs.by_fields(lambda name, entry: (bool(NUMBER.search(name)), has_methods and entry.implements))
    return pairs.found | pair_lambdas(_captures(old), _captures(new), simple_name)


def _captures(classes: Classes) -> Captures:
    lambdas = filter(lambda_name, classes)
    return {name: [each.rpartition(": ")[2] for each in classes[name].fields] for name in lambdas}


class _Pairs:
    """Classes whose key is false take no part in a step."""

    def __init__(self, old: Classes, new: Classes) -> None:
        self._old, self._new = _in_order(old), _in_order(new)
        self.found: dict[str, str] = {}

    def by_key(self, key: Callable[[str, Entry], Hashable]) -> None:
        waiting = defaultdict(list)
        for name, entry in reversed(self._old.items()):
            waiting[key(name, entry)].append(name)
        for name, entry in list(self._new.items()):
            if (wanted := key(name, entry)) and waiting[wanted]:
                self._join(name, waiting[wanted].pop())

    def by_fields(self, key: Callable[[str, Entry], Hashable]) -> None:
        """Among those of one key, a class that has kept more than half of the other's fields."""
        owners = defaultdict(list)
        for name, entry in self._old.items():
            for field in field_names(entry):
                owners[key(name, entry), field].append(name)
        ranked = []
        for name, entry in self._new.items():
            if wanted := key(name, entry):
                namesakes = (owners.get((wanted, field), ()) for field in field_names(entry))
                shared = Counter(old for names in namesakes if len(names) <= _MOST_NAMESAKES for old in names)
                for old, kept in shared.items():
                    if (share := kept / len(field_names(self._old[old]))) > 0.5:
                        ranked.append((-share, -kept, len(entry.fields), name, old))
        for *_, name, old in sorted(ranked):
            if name in self._new and old in self._old:
                self._join(name, old)

    def _join(self, new: str, old: str) -> None:
        self.found[new] = old
        del self._new[new], self._old[old]


def _in_order(classes: Classes) -> dict[str, Entry]:
    """`Table$10` comes after `Table$9`. Lambdas are left out: their fields have no names to go by."""
    return {
        name: classes[name] for name in sorted(classes, key=lambda name: (len(name), name)) if not lambda_name(name)
    }
