"""Everything about HotSpot's layouts that varies by release. Algorithms read it here and never test a number."""

from functools import cache

from msgspec import Struct

from layoutinspect.vm.machine import NATIVE_POINTER, Events, Injection

OLDEST, NEWEST = 8, 28
LONG_TERM_RELEASES = (8, 11, 17, 21, 25)
MIB, GIB = 1 << 20, 1 << 30

_MEASURED_64_BIT = (8, 9, 10, 11, 17, 20, 21, 22, 23, 24, 25, 26, 27, 28)
_EARLY_BUILDS = {28: "28-ea+18"}
_MEASURED_32_BIT = (17,)
UNMEASURED_CHANGES = (((8, 0, 144), (8, 0, 192)), ((11, 0, 1), (11, 0, 8)), ((11, 0, 9, 1), (11, 0, 15)))
"""Pairs of updates that differ in class metadata, with none measured between them."""


class Release(Struct, frozen=True, kw_only=True):
    measured_word_sizes: tuple[int, ...]
    early_build: str
    """The build that was measured, if the release is not out yet."""
    previews_value_classes: bool
    """JEP 401."""
    placement: str
    references_follow_references: bool
    """A class whose inherited fields end in a reference places its own references first (JDK-8353273)."""
    fills_holes_after_padding: bool
    """Fields behind one `@Contended` padding may use the holes among them, and are not just appended."""
    fills_holes_after_references: bool
    """So may those behind leading references, even in the subclass of a `@Contended` class."""
    fills_gap_among_statics: bool
    word_aligned_arrays: bool
    """Until JDK-8139457."""
    class_pointers_need_compressed_oops: bool
    compact_headers_by_default: bool
    """JEP 534."""
    contended_annotation: str
    default_collector: str
    small_hosts_get_serial: bool
    """Until JEP 523."""
    default_collector_can_be_off: bool
    """If not, the JVM takes no notice of a flag that turns it off."""
    parnew_needs_cms: bool
    has_own_shenandoah: bool
    """If not, only some vendors add it."""
    collectors_without_cards: tuple[str, ...]
    """Their heap needs no margin for the alignment of a card table."""
    shenandoah_margin_regions: int
    g1_heap_margin: int
    largest_g1_region: int
    g1_sizes_regions_from_largest_heap: bool
    """And rounds up. Before, it took the mean of -Xms and -Xmx, and rounded down."""
    largest_class_space: int
    ram_flags_outrank_compressed_oops: bool
    """Whether a heap sized by MaxRAM or MaxRAMPercentage may grow past the reach of compressed oops."""
    initial_heap_counts_as_ram_sized: bool
    """Whether -Xms is held to the lower limit of such a heap."""
    replaces_boot_classpath: bool
    """Whether it takes -Xbootclasspath: and -Xbootclasspath/p:."""
    shares_classes_by_default: bool
    g1_pinned_archive_regions: int
    """Those that hold the objects of the CDS archive, and nothing else."""
    events: Events
    hash_shift: int
    has_biased_locking: bool
    biased_locking_by_default: bool
    """Until JEP 374."""
    biased_locking_delay: int
    locking_mode: int
    recursive_fast_locks: bool
    monitor_table_by_default: bool
    deflates_at_safepoints: bool
    threshold_of_never_tenure: int
    tlabs_reserve_for_prefetch: bool
    interpreter_reserves_nothing: bool
    interpreter_refills_tlabs: bool
    tlab_expected_threads: int
    tlab_doublings: int
    """Both changed with JDK-8381834."""
    heap_guard: int
    """The bytes between the base of compressed references and a heap that needs one."""
    filler_array: str
    filler_object: str


@cache
def facts(release: int) -> Release:
    event_state = ("eventConfiguration" if release >= 19 else "eventHandler", "Ljava/lang/Object;")
    return Release(
        measured_word_sizes=tuple(
            size for size, releases in ((8, _MEASURED_64_BIT), (4, _MEASURED_32_BIT)) if release in releases
        ),
        early_build=_EARLY_BUILDS.get(release, ""),
        previews_value_classes=release >= 28,
        placement="fill-holes" if release >= 15 else "group-by-size",
        references_follow_references=release >= 25,
        fills_holes_after_padding=release >= 27,
        fills_holes_after_references=release >= 28,
        fills_gap_among_statics=release >= 28,
        word_aligned_arrays=release <= 22,
        class_pointers_need_compressed_oops=release <= 14,
        compact_headers_by_default=release >= 27,
        contended_annotation="sun.misc.Contended" if release == 8 else "jdk.internal.vm.annotation.Contended",
        default_collector="UseParallelGC" if release == 8 else "UseG1GC",
        small_hosts_get_serial=release <= 26,
        default_collector_can_be_off=release >= 9,
        parnew_needs_cms=release >= 9,
        has_own_shenandoah=release >= 12,
        collectors_without_cards=("UseEpsilonGC", "UseShenandoahGC") if release >= 26 else (),
        shenandoah_margin_regions=2 if release == 26 else 1,
        g1_heap_margin=(512 if 18 <= release <= 24 else 32) * MIB,
        g1_sizes_regions_from_largest_heap=release >= 15,
        largest_g1_region=(512 if release >= 18 else 32) * MIB,
        largest_class_space=(4 if release >= 23 else 3) * GIB,
        ram_flags_outrank_compressed_oops=release >= 13,
        initial_heap_counts_as_ram_sized=release >= 18,
        replaces_boot_classpath=release == 8,
        shares_classes_by_default=release >= 12,
        g1_pinned_archive_regions=2 if 12 <= release <= 20 else 0,
        hash_shift=11 if release >= 24 else 8,
        has_biased_locking=release <= 17,
        biased_locking_by_default=release <= 14,
        biased_locking_delay=4000 if release <= 9 else 0,
        locking_mode=2 if release >= 23 else 1,
        recursive_fast_locks=release >= 23,
        monitor_table_by_default=release >= 27,
        deflates_at_safepoints=release <= 14,
        threshold_of_never_tenure=15 if release == 8 else 16,
        tlabs_reserve_for_prefetch=9 <= release <= 26,
        interpreter_reserves_nothing=release >= 12,
        interpreter_refills_tlabs=release >= 11,
        tlab_expected_threads=10 if release >= 27 else 1,
        tlab_doublings=4 if release >= 27 else 0,
        heap_guard=4096 if release == 8 else 2 * MIB,
        filler_array="jdk.internal.vm.FillerElement[]" if release >= 19 else "int[]",
        filler_object="jdk.internal.vm.FillerObject" if release >= 19 else "java.lang.Object",
        events=Events(
            frozenset({"jdk.jfr.Event", "jdk.internal.event.Event"}),
            (("startTime", "J"), ("duration", "J")),
            event_state,
        ),
    )


_OBJECT = "Ljava/lang/Object;"
_CALL_SITE_CONTEXT = "java.lang.invoke.MethodHandleNatives$CallSiteContext"

INJECTIONS = {
    "java.lang.Class": (
        Injection("klass", NATIVE_POINTER),
        Injection("array_klass", NATIVE_POINTER),
        Injection("oop_size", "I"),
        Injection("static_oop_field_count", "I"),
        Injection("protection_domain", _OBJECT, before=(25,)),
        Injection("init_lock", _OBJECT, before=(9,)),
        Injection("signers_name", _OBJECT, before=(24,)),
        Injection("source_file", _OBJECT, since=(11, 0, 2)),
        # It came back in 24, and was backported from there.
        Injection("<init_lock>", _OBJECT, since=(21, 0, 5), before=(22,)),
        Injection("<init_lock>", _OBJECT, since=(23, 0, 2)),
    ),
    "java.lang.ClassLoader": (Injection("loader_data", NATIVE_POINTER),),
    "java.lang.Module": (Injection("module_entry", NATIVE_POINTER),),
    "java.lang.StackFrameInfo": (Injection("version", "S"),),
    "java.lang.String": (Injection("flags", "B", since=(17,)),),
    "java.lang.InternalError": (Injection("during_unsafe_access", "Z", since=(14,)),),
    "java.lang.Thread": (
        Injection("jvmti_thread_state", NATIVE_POINTER, since=(19,)),
        Injection("jvmti_VTMS_transition_disable_count", "I", since=(21,), before=(26,)),
        Injection("jvmti_is_in_VTMS_transition", "Z", since=(21,), before=(26,)),
        Injection("vthread_transition_disable_count", "I", since=(26,)),
        Injection("is_in_vthread_transition", "Z", since=(26,)),
        Injection("jfr_epoch", "S", since=(19,)),
    ),
    "java.lang.VirtualThread": (Injection("objectWaiter", NATIVE_POINTER, since=(24,)),),
    "java.lang.invoke.MemberName": (
        Injection("vmloader", _OBJECT, before=(10,)),
        Injection("vmindex", NATIVE_POINTER),
        Injection("vmtarget", NATIVE_POINTER, before=(10,)),
    ),
    "java.lang.invoke.ResolvedMethodName": (
        Injection("vmholder", _OBJECT, before=(22,)),
        Injection("vmtarget", NATIVE_POINTER),
    ),
    _CALL_SITE_CONTEXT: (Injection("vmdependencies", NATIVE_POINTER), Injection("last_cleanup", "J", since=(12,))),
    # The pair moved here in 24 and in a 21 update, each time with the removal of the context class.
    "java.lang.invoke.CallSite": (
        Injection("vmdependencies", NATIVE_POINTER, since=(9,), unless_class=_CALL_SITE_CONTEXT),
        Injection("last_cleanup", "J", since=(12,), unless_class=_CALL_SITE_CONTEXT),
    ),
    "jdk.internal.vm.StackChunk": (
        Injection("cont", "Ljdk/internal/vm/Continuation;"),
        Injection("flags", "B"),
        Injection("pc", NATIVE_POINTER),
        Injection("maxThawingSize", "I"),
        Injection("lockStackSize", "B", since=(24,)),
        Injection("atKlassInit", "Z", since=(26,)),
        Injection("hasArgsAtTop", "Z", since=(26,)),
    ),
    "java.lang.reflect.Field": (Injection("jfr_epoch", "I", since=(27,)),),
    "jdk.internal.reflect.ConstantPool": (Injection("vmholder", _OBJECT, since=(26,)),),
}

FIXED_OFFSET_CLASSES = frozenset(
    "java.lang." + name
    for name in (
        *("AssertionStatusDirectives", "Class", "ClassLoader", "StackTraceElement", "String", "Throwable"),
        *("ref.Reference", "ref.SoftReference"),
        *("Boolean", "Character", "Float", "Double", "Byte", "Short", "Integer", "Long"),
    )
)
"""Before JDK 15 the VM hard-codes offsets in these, so it keeps their references first and fills no gap."""

UNMARKED_VALUES = frozenset({"java.lang.Long", "java.lang.Double"})
"""Value classes that get no null marker, and so are never flat where they can be null."""
