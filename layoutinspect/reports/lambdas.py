"""Which lambda of an older build a lambda continues. Its name changes with what it captures."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence

from layoutinspect.classfile.lambdas import lambda_name

Captures = Mapping[str, Sequence[str]]
"""The types of the fields of each lambda."""


def pair_lambdas(old: Captures, new: Captures, host_key: Callable[[str], str] = str) -> dict[str, str]:
    """The old name for each new one of the same class, method and interface. The most alike go first."""

    def role(name: str) -> Hashable:
        parts = lambda_name(name)
        return parts and parts._replace(host=host_key(parts.host))

    def unlikeness(name: str, was: str) -> tuple[int, int]:
        now, before = Counter(new[name]), Counter(old[was])
        return (before - now).total(), (now - before).total()

    by_role = defaultdict(list)
    for was in old:
        by_role[role(was)].append(was)
    pairs: dict[str, str] = {}
    taken = set()
    ranked = sorted((unlikeness(name, was), name, was) for name in new for was in by_role[role(name)])
    for _, name, was in ranked:
        if name not in pairs and was not in taken:
            pairs[name] = was
            taken.add(was)
    return pairs
