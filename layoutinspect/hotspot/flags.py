"""HotSpot's command line: which flags matter to us, and which releases take them."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from layoutinspect.errors import VMError
from layoutinspect.vm.machine import FlagValue

_NEVER = 9999


class Flag(Struct, frozen=True):
    type: Literal["switch", "number", "percent"] = "switch"
    since: int = 0
    ignored_from: int = _NEVER
    """From this release the JVM warns and takes no notice."""
    refused_from: int = _NEVER
    experimental: range = range(0)
    diagnostic: range = range(0)
    values: Sequence[int] = range(1 << 64)
    needs_64_bits: bool = False


FLAGS = {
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
    "MaxHeapSize": Flag("number"),
    "InitialHeapSize": Flag("number"),
    "MinHeapSize": Flag("number", since=13),
    "MaxRAM": Flag("number"),
    "MaxRAMPercentage": Flag("percent"),
    "MaxRAMFraction": Flag("number", ignored_from=23, refused_from=24, values=range(1, 1 << 32)),
    "ErgoHeapSizeLimit": Flag("number"),
    "HeapBaseMinAddress": Flag("number"),
    "G1HeapRegionSize": Flag("number"),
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
    "UseTLAB": Flag(),
    "ResizeTLAB": Flag(),
    "TLABSize": Flag("number"),
    "MinTLABSize": Flag("number", values=range(1, 1 << 63)),
    "TLABWasteTargetPercent": Flag("number", values=range(1, 101)),
    "TLABRefillWasteFraction": Flag("number", values=range(1, 1 << 32)),
    "TLABWasteIncrement": Flag("number"),
    "TLABAllocationWeight": Flag("number", values=range(101)),
    "AllocatePrefetchDistance": Flag("number", values=range(513)),
    "AllocatePrefetchStepSize": Flag("number", values=range(1, 513)),
    "AllocatePrefetchLines": Flag("number", values=range(1, 65)),
    "AllocateInstancePrefetchLines": Flag("number", values=range(1, 65)),
    "UseBiasedLocking": Flag(ignored_from=18, refused_from=19),
    "BiasedLockingStartupDelay": Flag("number", ignored_from=18, refused_from=19),
    "UseHeavyMonitors": Flag(refused_from=18, ignored_from=18),
    "LockingMode": Flag("number", since=21, ignored_from=26, experimental=range(21, 22), values=(0, 1, 2)),
    "UseObjectMonitorTable": Flag(since=24, diagnostic=range(24, _NEVER)),
    "CompactStrings": Flag(since=9),
    "ActiveProcessorCount": Flag("number"),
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
        "MinRAMPercentage",
        "MinRAMFraction",
        "UseParNewGC",
        "SoftMaxHeapSize",
        "ResizePLAB",
        "AllocatePrefetchStyle",
        "AllocatePrefetchInstr",
        "MinSurvivorRatio",
        "EliminateAllocationFieldsLimit",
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

_SIZE_OPTIONS = {"-Xmx": "MaxHeapSize", "-mx": "MaxHeapSize", "-Xms": "InitialHeapSize", "-Xmn": "NewSize"}
_OPTIONS_WITH_ARGUMENT = re.compile(r"--[a-z-]+|-(cp|classpath|jar|p|m)")
_NUMBER = re.compile(r"(0x[0-9a-f]{1,16}|[0-9]{1,20})([kmgt]?)", re.IGNORECASE)
_XX = re.compile(r"-XX:([+-]?)(\w+)(?:=(.*))?", re.DOTALL)


def parse_flags(words: Sequence[str], release: int, is_64_bit: bool) -> tuple[dict[str, FlagValue], list[str]]:
    """The values of the flags in FLAGS, the last setting winning, and a note for each that has no effect."""
    values: dict[str, FlagValue] = {}
    notes = []
    lenient = "-XX:+IgnoreUnrecognizedVMOptions" in words
    for word, sign, name, text in _settings(words):
        flag = FLAGS[name]
        refusal = _refusal(name, flag, release, is_64_bit, values)
        if refusal and not lenient:
            raise VMError(f"{word} {refusal}")
        if refusal or release >= flag.ignored_from:
            notes.append(f"JDK {release} ignores {word}.")
        else:
            values[name] = _value(word, sign, name, text, flag)
    return values, notes


def _settings(words: Sequence[str]) -> Iterable[tuple[str, str, str, str | None]]:
    """Each word that sets a flag of ours, with its sign, the flag's name and its value."""
    for previous, word in zip(["", *words], words, strict=False):
        if word.startswith(("-XX:Flags=", "-XX:VMOptionsFile=", "@")):
            raise VMError(f"{word} names a file of flags; paste the flags themselves")
        option = next((option for option in _SIZE_OPTIONS if word.startswith(option)), None)
        if option:
            yield word, "", _SIZE_OPTIONS[option], word[len(option) :]
        elif match := _XX.fullmatch(word):
            if match[2] in FLAGS:
                yield word, match[1], match[2], match[3]
            elif match[2] not in _LOOKALIKES and (meant := _misspelt(match[2])):
                raise VMError(f"{word} is not a JVM flag; did you mean {meant}?")
        elif not _OPTIONS_WITH_ARGUMENT.fullmatch(previous) or word.startswith("-"):
            _check_other(word)


def _check_other(word: str) -> None:
    if not word.startswith("-"):
        raise VMError(f"{word!r} is neither a JVM flag, which starts with a plain -, nor a +policy")
    name = re.sub(r"^-+(xx?[:;]?)?[+-]?|=.*", "", word, flags=re.IGNORECASE)
    if meant := _misspelt(name) or (word.lower().startswith(("-xmx", "--xmx")) and "-Xmx"):
        form = "" if meant.startswith("-") else "-XX:+" if FLAGS[meant].type == "switch" else "-XX:"
        raise VMError(f"{word} is not a JVM flag; did you mean {form}{meant}?")


def _misspelt(name: str) -> str | None:
    from difflib import get_close_matches

    known = {flag.lower(): flag for flag in FLAGS}
    close = get_close_matches(name.lower(), known, n=1, cutoff=0.85)
    if close:
        return known[close[0]]
    return _SHORTENINGS.get(name.lower())


def _refusal(name: str, flag: Flag, release: int, is_64_bit: bool, earlier: dict[str, FlagValue]) -> str | None:
    if release < flag.since:
        return f"is refused by JDK {release}: {name} came in JDK {flag.since}"
    if release >= flag.refused_from:
        return f"is refused by JDK {release}: {name} last worked in JDK {flag.ignored_from - 1}"
    if flag.needs_64_bits and not is_64_bit:
        return "is refused by a 32-bit JVM"
    for kind, releases in (("Experimental", flag.experimental), ("Diagnostic", flag.diagnostic)):
        if release in releases and not earlier.get(f"Unlock{kind}VMOptions"):
            return f"is {kind.lower()} in JDK {release}: put -XX:+Unlock{kind}VMOptions before it"
    return None


def _value(word: str, sign: str, name: str, text: str | None, flag: Flag) -> FlagValue:
    if flag.type == "switch":
        if not sign or text is not None:
            raise VMError(f"{word} is a switch: write -XX:+{name} or -XX:-{name}")
        return sign == "+"
    if sign or text is None:
        raise VMError(f"{word} takes a value: write -XX:{name}=N")
    if flag.type == "percent":
        if not re.fullmatch(r"[0-9]{1,3}(\.[0-9]*)?", text) or float(text) > 100:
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
