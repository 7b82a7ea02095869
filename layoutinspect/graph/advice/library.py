"""What the JDK's classes and fields mean for advice."""

import re

from layoutinspect.graph.model import Member, Type

STRING = "java.lang.String"
BOXES = {
    f"java.lang.{name}": descriptor
    for name, descriptor in zip(
        ("Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double"), "ZBCSIJFD", strict=True
    )
}

_JDK = ("java.", "jdk.", "sun.", "com.sun.", "javax.swing.", "javax.management.", "javax.security.", "javax.crypto.")
_VALUES = re.compile(
    r"java\.lang\.(Object|Record|Number|String)|java\.(math|time)\..*|java\.net\.(URI|Inet.*)|java\.sql\.(Date|Time.*)"
    r"|java\.util\.(?!.*(Random|Timer|Scanner|Formatter|Weak|Synchronized|Itr|Iterator))[\w$]+"
)
_NODE = re.compile(
    r"(java\.util|com\.google\.common|scala\.collection)\..*\$(?!Simple)\w*(Node|Entry|Bin|Segment|Cell)"
)
_CONTENTS = {"key", "value", "val", "item", "element", "e0", "e1", "k", "v", "k0", "v0"}
_CACHES = re.compile(
    r"java\.lang\.String\.hash(IsZero)?|java\.util\.\w+\.(modCount|keySet|values|entrySet|navigableKeySet)"
    r"|java\.math\.\w+\.(stringCache|precision|bit\w+|lowestSetBit\w*|firstNonzero\w+)"
)
_BACK_LINKS = re.compile(r"java\.util\.\w+\$\w+\.(before|prev|parent)")
_VIEW_OWNERS = re.compile(r"java\.util\.\w+Map\$\w*(Set|Values)\.(this\$0|m)|java\.util\..*\$CollectionView\.map")


def is_of_the_jdk(name: str) -> bool:
    return name.startswith(_JDK)


def is_editable(member: Member) -> bool:
    """Whether it is a field in the source of the program or of a library."""
    return member.is_holder and not is_of_the_jdk(member.declared_by)


def holds_contents(member: Member) -> bool:
    """Whether it is where a collection or a wrapper keeps what was put in it."""
    is_text = member.declared_by in (STRING, "java.lang.AbstractStringBuilder")
    return member.is_internal and member.name in _CONTENTS and not is_text


def is_node(type_: Type) -> bool:
    return bool(_NODE.fullmatch(type_.name))


def may_be_value(type_: Type) -> bool:
    """Not so for locks, atomics, threads, streams, enums, lambdas and whatever has nothing but its identity."""
    if type_.kind != "instance":
        return type_.kind == "array"
    if "$$Lambda" in type_.name or all(each.is_of_the_vm for each in type_.members):
        return False
    return all(name in BOXES or _VALUES.fullmatch(name) for name in type_.lineage if is_of_the_jdk(name))


def tells_value(member: Member) -> bool:
    """Not so if it is worked out from the other fields."""
    return not (_CACHES.fullmatch(str(member)) or _BACK_LINKS.fullmatch(str(member)))


def points_back(member: Member) -> bool:
    """Whether it closes a cycle inside one collection."""
    return bool(_BACK_LINKS.fullmatch(str(member)) or _VIEW_OWNERS.fullmatch(str(member)))
