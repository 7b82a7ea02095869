"""`strict = true`: the baseline has the classes that the rules cover, no more and no fewer."""

from collections.abc import Iterator, Sequence

from layoutinspect.classfile.lambdas import lambda_name
from layoutinspect.classpath.globs import Filter
from layoutinspect.gate.history import History
from layoutinspect.gate.pairing import NUMBER
from layoutinspect.gate.scene import Verdict
from layoutinspect.vm.records import ClassLayout


def strays(history: History, covered: Sequence[ClassLayout], rule: Filter) -> Iterator[Verdict]:
    """A new name counts too, unless it is the compiler that gave it."""
    for layout in covered:
        old = history.old_names.get(layout.name)
        if old is None:
            yield Verdict(layout.name, False, layout.size, f"it is new to the baseline, with {layout.size:,} bytes")
        elif old != layout.name and not (NUMBER.search(old) or lambda_name(old)):
            yield Verdict(layout.name, False, layout.size, "its name is new to the baseline", old_name=old)
    names = {layout.name for layout in covered}
    moved_out = [old for name, old in history.old_names.items() if old != name and name not in names]
    for name in rule.apply([*history.gone, *sorted(moved_out)]):
        yield Verdict(name, False, 0, "it is in the baseline, but gone from the build")
