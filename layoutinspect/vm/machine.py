"""The facts of one VM once its flags are resolved. Policies are built from these."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

Confidence = Literal["verified", "extrapolated", "unverified"]
"""Verified against real JVMs; carried over from releases that were; or never held against a real VM."""

FlagValue = bool | int | float | str

DEFAULT_HEAP_SIZE = 1 << 30
"""A real JVM's default depends on its host, and our results must not."""

NATIVE_POINTER = "P"
"""In place of a descriptor: `J` on a 64-bit VM and `I` on a 32-bit one."""


class Contention(Struct, frozen=True):
    """How the VM treats `@Contended`."""

    annotation: str = ""
    """The one spelling that it honours; empty if it honours none."""
    restricted: bool = True
    """Whether only classes of the boot and platform loaders may use it."""
    width: int = 128


class Injection(Struct, frozen=True):
    """An instance field that the VM adds to a JDK class, if the class library's version is in the range."""

    name: str
    descriptor: str
    since: tuple[int, ...] = ()
    before: tuple[int, ...] = (9999,)
    unless_class: str = ""
    """Not injected if the library has this class."""


class Events(Struct, frozen=True):
    """Fields that the VM adds to every concrete subclass of an event class."""

    roots: frozenset[str] = frozenset()
    instance_fields: tuple[tuple[str, str], ...] = ()
    static_field: tuple[str, str] | None = None


class Tlabs(Struct, frozen=True, kw_only=True):
    """Thread-local allocation buffers. Sizes are bytes."""

    enabled: bool | None = None
    """None leaves it to the allocator."""
    eden_size: int = DEFAULT_HEAP_SIZE // 4
    """Only for sizing the buffers."""
    size: int = 0
    """0 derives it from `eden_size`."""
    min_size: int = 2048
    prefetch_reserve: int = 0
    target_refills: int = 50
    expected_threads: int = 1
    """Among how many a new thread expects to share eden."""
    doublings: int = 0
    """How often buffers may double between collections: once for every 8 refills beyond the target."""
    refill_waste_fraction: int = 64
    waste_increment: int = 32
    allocation_weight: int = 35
    resize: bool = True
    instances_refill: bool = True
    """If not, an instance that misses the buffer goes straight to the shared space, and only arrays refill it."""


class HeapSettings(Struct, frozen=True, kw_only=True):
    """A reference is `(pointer - reference_base) >> reference_shift`, and 0 is null."""

    size: int = DEFAULT_HEAP_SIZE
    start: int = 1 << 31
    reference_base: int = 0
    reference_shift: int = 0
    tlabs: Tlabs = Tlabs()
    filler_array: str = "int[]"
    filler_object: str = "java.lang.Object"
    hash_mode: int = 5
    """As HotSpot's `hashCode` flag."""
    deflates_at_collection: bool = False


class Assumption(Struct, frozen=True):
    """Something about the host that `--vm` leaves open, and that layouts depend on."""

    text: str
    otherwise: str = ""
    """The flags that give the other outcome. Without them, only fields of JDK classes can be affected."""


class Machine(Struct, frozen=True, kw_only=True):
    name: str
    """For people, such as `HotSpot 17`."""
    release: int
    """The Java release, which picks the JDK classes and the versions in a multi-release jar."""
    policies: Mapping[str, str]
    """Its own policy for each kind, by name. `header` and `placement` are required; the others have defaults."""
    word_size: int = 8
    reference_size: int = 4
    class_pointer_size: int = 4
    alignment: int = 8
    word_aligned_arrays: bool = False
    """Whether array elements start on a word, and not just on a multiple of their own size."""
    fills_gap_among_statics: bool = False
    """Whether narrow static fields go into the gap before the first long or double."""
    heap: HeapSettings = HeapSettings()
    flags: Mapping[str, FlagValue] = {}
    """The flags that were understood, by the VM's own names, with what they imply."""
    properties: Mapping[str, str] = {}
    """The system properties of `-D`."""
    contention: Contention = Contention()
    injections: Mapping[str, tuple[Injection, ...]] = {}
    events: Events = Events()
    has_value_classes: bool = False
    """JEP 401. It needs a `flattening` policy too."""
    boot_classpath: tuple[str, ...] = ()
    enables_preview: bool = False
    """Whether it has `--enable-preview`, which also picks the preview variants of JDK classes."""
    early_build: str = ""
    """For a release that is not out yet, the build that was checked."""
    confidence: Confidence = "unverified"
    notes: tuple[str, ...] = ()
    """What was implied or assumed, in whole sentences."""
    assumptions: tuple[Assumption, ...] = ()
    """The notes that a real host may prove wrong."""


def align_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple
