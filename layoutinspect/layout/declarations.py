"""Fields as people write them in Java."""

import re

from layoutinspect.classfile.descriptors import PRIMITIVE_DESCRIPTORS, descriptor_of
from layoutinspect.classfile.shape import ACC_VOLATILE, Field
from layoutinspect.errors import InputError

_LITERAL_OR_COMMENT = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(//.*|/\*.*?\*/)""")
_INNERMOST_GROUP = re.compile(r"<[\w\s.,?&$\[\]]*>|\([^(){}]*\)|\{[^(){}]*\}")
_MODIFIERS = r"(?:(?:public|protected|private|final|volatile|transient)\s+)*"
_BRACKETS = r"((?:\s*\[\s*\])*)"
_TYPE = re.compile(rf"{_MODIFIERS}([\w.$]++){_BRACKETS}(.*)", re.DOTALL)
_DECLARATOR = re.compile(rf"([\w$]+){_BRACKETS}\s*(?:=(.+))?", re.DOTALL)
_ANOTHER_DECLARATION = re.compile(r"(?<![\w$])(?!new\b|instanceof\b)[\w$]+\s+(?!instanceof\b)[\w$]")


def parse_fields(declarations: str) -> list[Field]:
    """Such as `int mask`, `long a = 1, b = 2;` or `private List<String> names`."""
    text = _LITERAL_OR_COMMENT.sub(lambda found: " " if found[1] else "0", declarations)
    while _INNERMOST_GROUP.search(text):
        text = _INNERMOST_GROUP.sub(" ", text)
    if "static" in text.split():
        raise InputError(f"{declarations!r}: a static field takes no room in an instance")
    no_field = InputError(f'{declarations!r} is not a field; write a type and a name, as in "int mask"')
    fields = []
    for statement in filter(None, map(str.strip, text.split(";"))):
        typed = _TYPE.fullmatch(statement)
        if typed is None:
            raise no_field
        element, brackets, rest = typed.groups()
        if element.islower() and "." not in element and element not in PRIMITIVE_DESCRIPTORS:
            known = ", ".join(PRIMITIVE_DESCRIPTORS)
            raise InputError(f"{declarations!r}: {element} is not a primitive type ({known})")
        for declarator in (rest or "added").split(","):
            named = _DECLARATOR.fullmatch(declarator.strip())
            if named is None or _ANOTHER_DECLARATION.search(named[3] or ""):
                raise no_field
            descriptor = descriptor_of(element + "[]" * (brackets + named[2]).count("["))
            fields.append(Field(named[1], descriptor, ACC_VOLATILE if "volatile" in statement.split() else 0))
    if not fields:
        raise no_field
    return fields
