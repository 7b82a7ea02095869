"""What layout needs to know of a class, whether it came from a class file, the JDK index or a heap dump."""

from msgspec import Struct

ACC_PUBLIC = 0x0001
ACC_PRIVATE = 0x0002
ACC_PROTECTED = 0x0004
ACC_STATIC = 0x0008
ACC_FINAL = 0x0010
ACC_SUPER = 0x0020
ACC_SYNCHRONIZED = 0x0020
ACC_VOLATILE = 0x0040
ACC_NATIVE = 0x0100
ACC_INTERFACE = 0x0200
ACC_ABSTRACT = 0x0400
ACC_STRICT_INIT = 0x0800
ACC_SYNTHETIC = 0x1000
ACC_MODULE = 0x8000

UNNAMED_GROUP = 0


class Contended(Struct, frozen=True, array_like=True, gc=False):
    """One `@Contended`. Which of its two spellings counts depends on the VM."""

    annotation: str
    group: int = UNNAMED_GROUP
    """The constant-pool index of the group's name, which is how the JVM tells groups apart."""


class Field(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    name: str
    descriptor: str
    flags: int = 0
    contended: tuple[Contended, ...] = ()
    null_restricted: bool = False


class ClassShape(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    name: str
    superclass: str | None
    flags: int = 0
    fields: tuple[Field, ...] = ()
    """Instance and static fields, in class-file order."""
    release: int = 0
    """The oldest Java release that can load the class file; 0 where there is no file."""
    contended: tuple[Contended, ...] = ()
    is_value_class: bool = False
    loadable_descriptors: tuple[str, ...] = ()
    """The field descriptors of the classes that the VM may load early, to see whether they are values (JEP 401)."""
    loosely_consistent: bool = False
    lambdas: "tuple[ClassShape, ...] | str" = ()
    """Those that capture something, or why they cannot be read. They are looked for only on request."""

    @property
    def instance_part(self) -> tuple[object, ...]:
        """All that decides an instance's layout. Even on a static field, `@Contended` moves those of subclasses."""
        fields = (each for each in self.fields if each.contended or not each.flags & ACC_STATIC)
        declared = tuple((each.name, each.descriptor, each.contended) for each in fields)
        return self.superclass, self.flags & ACC_INTERFACE, self.contended, declared, self.is_value_class
