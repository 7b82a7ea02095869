"""Dumps whose contents a sanitiser has overwritten, so that what differed looks equal."""

import numpy as np

from layoutinspect.caveats import Caveat
from layoutinspect.hprof.census import Census, parse_version
from layoutinspect.hprof.equal import Equal, Groups, StringGroups
from layoutinspect.hprof.scanner import BYTE, CHAR, INSTANCE, PRIMITIVE_ARRAY

_CACHED_INTEGERS = 256


def comparable(equal: Equal, census: Census, blank_fields: bool) -> tuple[StringGroups, Groups, list[Caveat]]:
    """The groups whose equality means something, and what was left out."""
    if not equal.texts_are_alike and (not census.java_version or parse_version(census.java_version)):
        return equal.strings, equal.others, []
    others = equal.others
    is_blank = others.kind == PRIMITIVE_ARRAY
    if equal.numbers_are_alike:
        what = "strings and primitive arrays"
    else:
        what = "strings, byte[] and char[]"
        is_blank &= np.isin(others.type, (BYTE, CHAR))
    if blank_fields or _integers_are_alike(others, census):
        what = f"instances, {what}"
        is_blank |= others.kind == INSTANCE
    no_strings = StringGroups(*(each.only(np.zeros(len(each.kind), np.bool_)) for each in equal.strings))
    text = f"The dump was sanitised: its contents are overwritten, so {what} are not compared."
    return no_strings, others.only(~is_blank), [Caveat("partial", text)]


def _integers_are_alike(groups: Groups, census: Census) -> bool:
    """The JDK's own cache alone holds many that differ."""
    return any(
        instances.count >= _CACHED_INTEGERS and instances.count in groups.copies[groups.type == class_id]
        for class_id, instances in census.instances.items()
        if census.names.get(class_id) == "java.lang.Integer"
    )
