"""HotSpot's command line: which flags matter to us, and which releases take them."""

import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from layoutinspect.errors import VMError
from layoutinspect.vm.machine import FlagValue

_NEVER = 9999
_SIGNED = range(-1 << 31, 1 << 31)


class Flag(Struct, frozen=True):
    type: Literal["switch", "number", "percent"] = "switch"
    since: int = 0
    ignored_from: int = _NEVER
    """From this release the JVM warns and takes no notice."""
    refused_from: int = _NEVER
    absent: range = range(0)
    """Releases that lack it, although updates of an earlier one have it."""
    experimental: range = range(0)
    diagnostic: range = range(0)
    values: Sequence[int] = range(1 << 64)
    needs_64_bits: bool = False


FLATTENING_FLAGS = {
    **dict.fromkeys(
        (
            *("UseFieldFlattening", "UseArrayFlattening"),
            *("UseNullableAtomicValueFlattening", "UseNullableNonAtomicValueFlattening"),
        ),
        Flag(since=28, diagnostic=range(_NEVER)),
    ),
    **dict.fromkeys(
        ("UseNullFreeAtomicValueFlattening", "UseNullFreeNonAtomicValueFlattening"),
        Flag(since=28, experimental=range(_NEVER)),
    ),
    "FlatteningBudget": Flag("number", since=28, experimental=range(_NEVER), values=range((1 << 20) + 1)),
    "FlatArrayElementMaxOops": Flag("number", since=28, diagnostic=range(_NEVER), values=_SIGNED),
}

FLAGS = {
    **FLATTENING_FLAGS,
    "UseCompressedOops": Flag(needs_64_bits=True),
    "UseCompressedClassPointers": Flag(ignored_from=27, needs_64_bits=True),
    "UseCompactObjectHeaders": Flag(since=24, experimental=range(24, 25), needs_64_bits=True),
    "ObjectAlignmentInBytes": Flag("number", values=(8, 16, 32, 64, 128, 256), needs_64_bits=True),
    "FieldsAllocationStyle": Flag("number", ignored_from=15, refused_from=16, values=(0, 1, 2)),
    "CompactFields": Flag(ignored_from=15, refused_from=16),
    "UseEmptySlotsInSupers": Flag(since=15, ignored_from=24, refused_from=25),
    "EnableContended": Flag(),
    "RestrictContended": Flag(),
    "ContendedPaddingWidth": Flag("number", values=range(0, 8193, 8)),
    # The heap's size and its collector decide whether references can be compressed.
    "MaxHeapSize": Flag("number", values=range(1, 1 << 64)),
    "InitialHeapSize": Flag("number"),
    "MinHeapSize": Flag("number", since=13),
    "OldSize": Flag("number", ignored_from=24, refused_from=25),
    "AggressiveHeap": Flag(ignored_from=27, refused_from=28),
    "MaxRAM": Flag("number", ignored_from=27, refused_from=28),
    **dict.fromkeys(
        ("MaxRAMPercentage", "MinRAMPercentage", "InitialRAMPercentage"), Flag("percent", absent=range(9, 10))
    ),
    **dict.fromkeys(
        ("MaxRAMFraction", "DefaultMaxRAMFraction", "MinRAMFraction", "InitialRAMFraction"),
        Flag("number", ignored_from=23, refused_from=24, values=range(1, 1 << 32)),
    ),
    "ErgoHeapSizeLimit": Flag("number"),
    "HeapBaseMinAddress": Flag("number"),
    "CompressedClassSpaceSize": Flag("number", values=range(1 << 20, 1 << 64)),
    "G1HeapRegionSize": Flag("number"),
    "GCCardSizeInBytes": Flag("number", since=18, values=(128, 256, 512, 1024)),
    "ShenandoahMaxRegionSize": Flag(
        "number",
        ignored_from=27,
        refused_from=27,
        experimental=range(_NEVER),
        values=[1 << bit for bit in range(18, 31)],
    ),
    "UseLargePages": Flag(),
    "UseTransparentHugePages": Flag(),
    "UseHugeTLBFS": Flag(ignored_from=22, refused_from=23),
    "UseSHM": Flag(ignored_from=22, refused_from=23),
    "AlwaysActAsServerClassMachine": Flag(ignored_from=27, refused_from=28),
    "NeverActAsServerClassMachine": Flag(ignored_from=27, refused_from=28),
    "ActiveProcessorCount": Flag("number", absent=range(9, 10), values=_SIGNED),
    "UseParNewGC": Flag(ignored_from=10, refused_from=10),
    "UseSerialGC": Flag(),
    "UseParallelGC": Flag(),
    "UseParallelOldGC": Flag(ignored_from=15, refused_from=16),
    "UseConcMarkSweepGC": Flag(ignored_from=14, refused_from=15),
    "UseG1GC": Flag(),
    "UseShenandoahGC": Flag(),  # before 12 only some vendors build it
    "UseZGC": Flag(since=11, experimental=range(11, 15), needs_64_bits=True),
    "UseEpsilonGC": Flag(since=11, experimental=range(11, _NEVER)),
    # These matter to the simulated heap only.
    "NewSize": Flag("number"),
    "NewRatio": Flag("number"),
    "SurvivorRatio": Flag("number", values=range(1, 1 << 63)),
    "MaxTenuringThreshold": Flag("number", values=range(17)),
    "TargetSurvivorRatio": Flag("number", values=range(101)),
    "AlwaysTenure": Flag(),
    "NeverTenure": Flag(),
    "UseTLAB": Flag(),
    "ResizeTLAB": Flag(),
    "TLABSize": Flag("number"),
    "MinTLABSize": Flag("number", values=range(1, 1 << 63)),
    "TLABWasteTargetPercent": Flag("number", values=range(1, 101)),
    "TLABRefillWasteFraction": Flag("number", values=range(1, 1 << 32)),
    "TLABWasteIncrement": Flag("number"),
    "TLABAllocationWeight": Flag("number", values=range(101)),
    "AllocatePrefetchDistance": Flag("number", values=range(-1, 513)),
    "AllocatePrefetchStepSize": Flag("number", values=range(1, 513)),
    "AllocatePrefetchLines": Flag("number", values=range(1, 65)),
    "AllocateInstancePrefetchLines": Flag("number", values=range(1, 65)),
    "UseBiasedLocking": Flag(ignored_from=18, refused_from=19),
    "BiasedLockingStartupDelay": Flag("number", ignored_from=18, refused_from=19),
    "UseHeavyMonitors": Flag(refused_from=18, ignored_from=18),
    "LockingMode": Flag(
        "number", since=21, ignored_from=26, refused_from=27, experimental=range(21, 22), values=(0, 1, 2)
    ),
    "UseObjectMonitorTable": Flag(since=24, ignored_from=28, refused_from=28, diagnostic=range(24, _NEVER)),
    "CompactStrings": Flag(since=9),
    "AutoBoxCacheMax": Flag("number"),
    "UseStringDeduplication": Flag(),
    "hashCode": Flag("number", experimental=range(9, _NEVER)),
    # And these to escape analysis.
    "DoEscapeAnalysis": Flag(),
    "EliminateAllocations": Flag(),
    "EliminateLocks": Flag(),
    "EliminateAllocationArraySizeLimit": Flag("number"),
    "FreqInlineSize": Flag("number"),
    "TieredCompilation": Flag(),
    "TieredStopAtLevel": Flag("number", values=range(5)),
    "UnlockExperimentalVMOptions": Flag(),
    "UnlockDiagnosticVMOptions": Flag(),
    "IgnoreUnrecognizedVMOptions": Flag(),
}

# Real flags of no concern to us, which are a slip of the pen away from one that is.
_LOOKALIKES = frozenset(
    {
        "ShenandoahMinRegionSize",
        "ShenandoahRegionSize",
        "SoftMaxHeapSize",
        "ResizePLAB",
        "AllocatePrefetchStyle",
        "AllocatePrefetchInstr",
        "MinSurvivorRatio",
        "ZTenuringThreshold",
        "EliminateAllocationFieldsLimit",
        "StressEliminateAllocations",
    }
)

# How people remember the names, which is too far from them to pass for a typing error.
_SHORTENINGS = {
    "usecompactheaders": "UseCompactObjectHeaders",
    "compactheaders": "UseCompactObjectHeaders",
    "objectalignment": "ObjectAlignmentInBytes",
    "usecompressedpointers": "UseCompressedOops",
    "contendedpadding": "ContendedPaddingWidth",
    "zgc": "UseZGC",
}

# Flags of other VMs and of experimental builds, which change layouts there.
_NOT_MODELLED = re.compile(
    r"-X(no)?compressedrefs|-Xlockword.*|-(zero|minimal|dcevm)"
    r"|-XX:[+-]?(EnableValhalla|EnablePrimitiveClasses|UseNewFieldLayout|\w+MaxFlatSize|ForceNonTearable"
    r"|Use(Nullable|Atomic|NonAtomic)ValueFlattening)\b.*"
)
# The options outside -XX that the model has no use for, or reads elsewhere. Long ones are added with most releases.
_OTHER_OPTIONS = re.compile(
    r"--[a-z-]+(=.*)?|-(cp|classpath|p)=.*|-(agentlib|agentpath|javaagent|splash):.*|-X?o?ss[0-9]+[kmgKMG]?"
    r"|-(server|client|hotspot|d32|d64|(show|full)?version|(no)?verify(remote)?|noclassgc|debug|verbose(gc|:.*)?)"
    r"|-([ed]s?a|(en|dis)able(system)?assertions)(:.*)?|-X(run|bootclasspath|maxf|minf|maxjitcodesize).*"
    r"|-X(check|dock|log|loggc|share|showSettings|verify)(:.*)?"
    r"|-X(batch|comp|int|mixed|debug|diag|future|noagent|noclassgc|(no)?incgc|prof|rs|startOnFirstThread"
    r"|concurrentio|usealtsigs|optimize|sqnopause|boundthreads)",
    re.DOTALL,
)
_SIZE_OPTIONS = {
    "mx": ("MaxHeapSize",),
    "ms": ("InitialHeapSize", "MinHeapSize"),
    "mn": ("NewSize",),
}
_SIZE_OPTION = re.compile(r"-(?:X(?=m[xsn])|(?=m[xs]))(..)(.*)", re.DOTALL)
_SYNONYMS = {"-Xconcgc": "-XX:+UseConcMarkSweepGC", "-Xnoconcgc": "-XX:-UseConcMarkSweepGC"}
_RENAMED = {"DefaultMaxRAMFraction": "MaxRAMFraction"}
_NUMBER = re.compile(r"(-?(?:0x[0-9a-f]{1,16}|[0-9]{1,20}))([kmgt]?)", re.IGNORECASE)
_DECIMAL = re.compile(r"\+?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?", re.IGNORECASE)
_XX = re.compile(r"-XX:([+-]?)(\w+)(?:[:+]?=(.*))?", re.DOTALL)
_RUN_TOGETHER = re.compile(r"(?!-D|-XX:On|-\w*agent).*[^=]-(XX:|Xm[xsn][0-9])", re.DOTALL)


def parse_flags(words: Sequence[str], release: int, is_64_bit: bool) -> tuple[dict[str, FlagValue], list[str]]:
    """The values of the flags in FLAGS, the last setting winning, and a note for each that has no effect."""
    values: dict[str, FlagValue] = {}
    notes = []
    leniency = [word for word in words if word.endswith("IgnoreUnrecognizedVMOptions")]
    lenient = leniency[-1:] == ["-XX:+IgnoreUnrecognizedVMOptions"]
    for word in words:
        if size := _SIZE_OPTION.fullmatch(word):
            for name in _SIZE_OPTIONS[size[1]]:
                values[name] = _value(word, "", name, size[2], FLAGS[name])
        elif setting := _setting(word, lenient):
            sign, name, text = setting
            flag = FLAGS[name]
            refusal = _refusal(name, flag, release, is_64_bit)
            if refusal and not lenient:
                raise VMError(f"{word} {refusal}")
            if refusal or release >= flag.ignored_from:
                notes.append(f"JDK {release} ignores {word}.")
            elif lock := _lock(flag, release, values):
                raise VMError(f"{word} is {lock.lower()} in JDK {release}: put -XX:+Unlock{lock}VMOptions before it")
            else:
                values[_RENAMED.get(name, name)] = _value(word, sign, name, text, flag)
    # Only flags whose default is negative take such a value, which leaves the choice to the JVM.
    return {name: value for name, value in values.items() if not (isinstance(value, int) and value < 0)}, notes


def _setting(word: str, lenient: bool) -> tuple[str, str, str | None] | None:
    """The sign, the name and the value, if the word sets a flag of ours. Any other must be harmless."""
    if _NOT_MODELLED.fullmatch(word):
        raise VMError(f"{word} belongs to a VM that is not modelled")
    if _RUN_TOGETHER.match(word):
        raise VMError(f"{word} is two flags run together; put a space between them")
    match = _XX.fullmatch(_SYNONYMS.get(word, word))
    if match is None:
        _check_other(word, lenient)
    elif match[2] in FLAGS:
        return match[1], match[2], match[3]
    elif match[2] not in _LOOKALIKES and (meant := _misspelt(match[2])):
        raise VMError(f"{word} is not a JVM flag; did you mean {meant}?")
    return None


def _check_other(word: str, lenient: bool) -> None:
    if word.startswith("-D"):
        return
    name = re.sub(r"^-+(xx?[:;]?)?[+-]?|=.*", "", word, flags=re.IGNORECASE)
    size = re.match(r"-+x+:?(m[xs])", word, re.IGNORECASE)
    if meant := _misspelt(name) or (size and f"-X{size[1].lower()}"):
        form = "" if meant.startswith("-") else "-XX:+" if FLAGS[meant].type == "switch" else "-XX:"
        raise VMError(f"{word} is not a JVM flag; did you mean {form}{meant}?")
    is_ignored = lenient and re.fullmatch(r"-X[a-z]\S*", word)
    if not (is_ignored or _OTHER_OPTIONS.fullmatch(word)):
        raise VMError(f"{word} is not a JVM flag: they look like -XX:+Name, -XX:Name=value or -Xmx4g")


def _misspelt(name: str) -> str | None:
    from difflib import get_close_matches

    known = {flag.lower(): flag for flag in FLAGS}
    close = get_close_matches(name.lower(), known, n=1, cutoff=0.85)
    if close:
        return known[close[0]]
    return _SHORTENINGS.get(name.lower())


def _refusal(name: str, flag: Flag, release: int, is_64_bit: bool) -> str | None:
    if release < flag.since:
        return f"is refused by JDK {release}: {name} came in JDK {flag.since}"
    if release >= flag.refused_from:
        return f"is refused by JDK {release}: {name} last worked in JDK {flag.ignored_from - 1}"
    if release in flag.absent:
        return f"is refused by JDK {release}, which lacks {name}"
    if flag.needs_64_bits and not is_64_bit:
        return "is refused by a 32-bit JVM"
    return None


def _lock(flag: Flag, release: int, earlier: dict[str, FlagValue]) -> str | None:
    for kind, releases in (("Experimental", flag.experimental), ("Diagnostic", flag.diagnostic)):
        if release in releases and not earlier.get(f"Unlock{kind}VMOptions"):
            return kind
    return None


def _value(word: str, sign: str, name: str, text: str | None, flag: Flag) -> FlagValue:
    if flag.type == "switch":
        if not sign or text is not None:
            raise VMError(f"{word} is a switch: write -XX:+{name} or -XX:-{name}")
        return sign == "+"
    if sign or text is None:
        raise VMError(f"{word} takes a value: write -XX:{name}=N")
    if flag.type == "percent":
        if not _DECIMAL.fullmatch(text) or float(text) > 100:
            raise VMError(f"{word} needs a percentage from 0 to 100")
        return float(text)
    match = _NUMBER.fullmatch(text)
    if not match:
        raise VMError(f"{word} needs a whole number, which may end in k, m, g or t")
    number = int(match[1], 16 if "x" in match[1].lower() else 10) << 10 * " kmgt".index(match[2].lower() or " ")
    if number not in flag.values:
        raise VMError(f"{word} is out of range: {name} must be {_in_words(flag.values)}")
    return number


def _in_words(values: Sequence[int]) -> str:
    if isinstance(values, range):
        return (f"a multiple of {values.step} " if values.step > 1 else "") + f"from {values[0]} to {values[-1]}"
    return "one of " + ", ".join(map(str, values))
