"""Which lambda of an older build a lambda continues. Its name changes with what it captures."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence

from layoutinspect.classfile.lambdas import lambda_name

Captures = Mapping[str, Sequence[str]]
"""The types of the fields of each lambda."""


def pair_lambdas(old: Captures, new: Captures, host_key: Callable[[str], str] = str) -> dict[str, str]:
    """The old name for each new one of the same class and interface. The most alike go first.

    One in another method, as after a renaming, continues it only if it captures all that it did.
    """
    parts = {name: found for name in (*old, *new) if (found := lambda_name(name))}

    def role(name: str) -> Hashable:
        return host_key(parts[name].host), parts[name].interface

    def unlikeness(name: str, was: str) -> tuple[bool, int, int]:
        now, before = Counter(new[name]), Counter(old[was])
        return parts[name].method != parts[was].method, (before - now).total(), (now - before).total()

    by_role = defaultdict(list)
    for was in old:
        by_role[role(was)].append(was)
    pairs: dict[str, str] = {}
    taken = set()
    ranked = sorted((unlikeness(name, was), name, was) for name in new for was in by_role[role(name)])
    for (is_elsewhere, dropped, _), name, was in ranked:
        if name not in pairs and was not in taken and not (is_elsewhere and dropped):
            pairs[name] = was
            taken.add(was)
    return pairs
