"""The classes that the JVM makes for lambdas and method references, as far as their call sites tell."""

import re
import zlib
from typing import NamedTuple

from layoutinspect.classfile.descriptors import OBJECT, method_type
from layoutinspect.classfile.grammar import INVOKE_DYNAMIC
from layoutinspect.classfile.pool import MemberRef
from layoutinspect.classfile.reader import ClassFile
from layoutinspect.classfile.shape import ACC_FINAL, ACC_SYNTHETIC, ClassShape, Field
from layoutinspect.errors import ClassFormatError

FACTORY = "java.lang.invoke.LambdaMetafactory"
INFIX = "$$Lambda"

_NAME = r"(?s)(.*)\$\$Lambda\$(\w*)\$(\w*)\$[0-9a-f]{4}(?:\$[0-9]+)?"
_FIRST_WITH_CALL_SITES = 51
_COMPILERS_WORDS = ("lambda", "anonfun")


class LambdaName(NamedTuple):
    """The parts of a name that stay when the captures change."""

    host: str
    method: str
    interface: str


def lambda_shape(name: str, site_descriptor: str) -> ClassShape:
    """The parameters of the call site are what it captures."""
    captured = enumerate(method_type(site_descriptor).parameters, start=1)
    fields = tuple(Field(f"arg${at}", descriptor, ACC_FINAL) for at, descriptor in captured)
    return ClassShape(name, OBJECT, ACC_FINAL | ACC_SYNTHETIC, fields)


def capturing_lambdas(file: ClassFile) -> tuple[ClassShape, ...]:
    """Each is named for itself alone, as `Host$$Lambda$method$Interface$hash`, so that no other can displace it.

    The hash is of the captured types. Only twins in all of that are numbered, and they have one layout.
    """
    if file.major_version < _FIRST_WITH_CALL_SITES or not file.may_mention(b"/LambdaMetafactory"):
        return ()
    pool, rows = file.pool, file.parsed("BootstrapMethods") or ()
    sites: dict[tuple[MemberRef, str], None] = {}
    for site in map(pool.dynamic, pool.indices_of(INVOKE_DYNAMIC)):
        if site.bootstrap_index >= len(rows):
            raise ClassFormatError("corrupt class file: its BootstrapMethods attribute lacks the entry of a call site")
        row = rows[site.bootstrap_index]
        if (
            not site.descriptor.startswith("()")
            and pool.method_handle(row.bootstrap_method_ref).member.owner == FACTORY
        ):
            if len(row.bootstrap_arguments) < 3:
                raise ClassFormatError("corrupt class file: its BootstrapMethods attribute lacks a lambda's arguments")
            # A serializable lambda has a second call site, where it is read back.
            sites[pool.method_handle(row.bootstrap_arguments[1]).member, site.descriptor] = None
    shapes = []
    seen: dict[str, int] = {}
    for body, descriptor in sites:
        captured, _, interface = descriptor.rpartition(")")
        digest = zlib.crc32(captured.encode(errors="replace")) & 0xFFFF
        simple_name = _word(interface[1:].rpartition("/")[2].rpartition("$")[2])
        name = f"{file.name}{INFIX}${_written_in(body.name)}${simple_name}${digest:04x}"
        seen[name] = seen.get(name, 0) + 1
        shapes.append(lambda_shape(name if seen[name] == 1 else f"{name}${seen[name]}", descriptor))
    return tuple(shapes)


def lambda_name(name: str) -> LambdaName | None:
    """None unless `capturing_lambdas` could have given the name."""
    match = re.fullmatch(_NAME, name) if INFIX in name else None
    return LambdaName(*match.groups()) if match else None


def host_of(name: str) -> str:
    """The class whose file a class comes from."""
    parts = lambda_name(name)
    return parts.host if parts else name


def _written_in(body: str) -> str:
    """`sort` from javac's `lambda$sort$3`, Kotlin's `sort$lambda$3`, Scala's `$anonfun$sort$3` or `list::sort`."""
    parts = (part for part in body.split("$") if part and not part.isdigit() and part not in _COMPILERS_WORDS)
    return _word(next(parts, "lambda"))


def _word(text: str) -> str:
    return text if text.isalnum() else re.sub(r"\W", "", text)
