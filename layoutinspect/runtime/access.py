"""Nests, nested classes, and who may use a member (JVMS 5.4.4)."""

from layoutinspect.classfile.code import Nesting, inner_classes
from layoutinspect.classfile.shape import ACC_PRIVATE, ACC_PROTECTED, ACC_PUBLIC
from layoutinspect.runtime.model import JavaClass, Method, Slot


def class_names(cls: JavaClass, attribute: str) -> list[str]:
    return cls.file.class_names(attribute) if cls.file else []


def nesting(cls: JavaClass) -> Nesting | None:
    return next((each for each in inner_classes(cls.file) if each.inner == cls.name), None) if cls.file else None


def modifiers(cls: JavaClass) -> int:
    return (nesting(cls) or cls).flags & 0x7FDF  # without ACC_SUPER


def nest_host(cls: JavaClass) -> str:
    return cls.file.pool.class_name(host) if cls.file and (host := cls.file.parsed("NestHost")) else cls.name


def may_access(caller: JavaClass, member: Slot | Method) -> bool:
    owner = member.owner
    if member.flags & ACC_PUBLIC or caller is owner or caller.in_jdk or caller.is_hidden:
        return True
    if member.flags & ACC_PRIVATE:
        return owner.package == caller.package and nest_host(owner) == nest_host(caller)
    return owner.package == caller.package or bool(member.flags & ACC_PROTECTED and caller.is_subtype_of(owner))
