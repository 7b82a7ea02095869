"""The VMs to weigh a heap on, which are told in terms of the VM that made the file."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from layoutinspect.caveats import Caveat
from layoutinspect.errors import VMError
from layoutinspect.hotspot.releases import LONG_TERM_RELEASES
from layoutinspect.vm.command_line import CommandLine, as_text
from layoutinspect.vm.flattening import PREVIEW_FLAG, VALUE_VM
from layoutinspect.vm.model import VM
from layoutinspect.vm.registry import Registry
from layoutinspect.vm.spec import expand_all, has_base, resolve_vm, split_spec, with_flags
from layoutinspect.workspace import VMs, as_list

_COLLECTOR = r"Use(Serial|Parallel|ParallelOld|ConcMarkSweep|G1|Shenandoah|Z|Epsilon)GC"
_SWITCH_OR_SETTING = re.compile(r"-XX:[+-]?(\w+)")
_WIDE_REFERENCES = "-XX:-UseCompressedOops"
_OVERRULED_BY = {
    _WIDE_REFERENCES: re.compile(rf"-X?mx[0-9]|MaxHeapSize|MaxRAM|{_COLLECTOR}"),
    "-XX:-UseCompressedClassPointers": re.compile(r"\+UseCompactObjectHeaders"),
}
"""An inferred flag only stands for what was seen, so it gives way to stated flags that decide the same thing."""

_COMPACT = "-XX:+UseCompactObjectHeaders"
_FIRST_WITH_COMPACT_HEADERS = 25
_WAYS_TO_COMPRESS = ("-XX:+UseCompressedOops", "-Xmx31g", "-XX:+UseG1GC", "-XX:+UseG1GC -Xmx31g")

_CHANGE_THE_OBJECTS = {
    "UseStringDeduplication": "; `heapdump duplicates` says what sharing equal strings would save",
    "CompactStrings": "",
}


class Source(NamedTuple):
    """The VM that made a file."""

    vm: VM
    is_stated: bool
    caveats: list[Caveat]
    """Why it may have been another."""


class Choice(NamedTuple):
    vm: VM
    caveats: list[Caveat]


def is_only_flags(spec: str | VM) -> bool:
    return isinstance(spec, str) and not has_base(spec)


def whole_vms(vm: VMs) -> list[str | VM]:
    """Those that can be resolved before the file is read."""
    return [each for each in as_list(vm) if not is_only_flags(each)]


def chosen(vm: VMs, source: Source, registry: Registry) -> list[Choice]:
    """Flags alone apply to the VM that made the file, which is also the default."""
    choices = []
    for spec in expand_all(as_list(vm)):
        if isinstance(spec, str) and is_only_flags(spec):
            choices.append(_changed(source, spec, registry))
        else:
            choices.append(Choice(spec if isinstance(spec, VM) else resolve_vm(spec, registry), []))
    return choices or [Choice(source.vm, source.caveats)]


def single_changes(source: Source, registry: Registry) -> list[Choice]:
    """The VMs that differ from the file's own in one thing: headers, references, alignment or a later release."""
    own = source.vm.machine

    def existing(*changes: str, base: Source = source) -> Iterator[Choice]:
        for flags in changes:
            with suppress(VMError):
                yield _changed(base, flags, registry)

    flags, later = source.vm.spec.partition(" ")[2], []
    for release in LONG_TERM_RELEASES:
        if release > own.release:
            with suppress(VMError):
                later.append(Choice(resolve_vm(f"{release} {flags}", registry), source.caveats))
    if own.flags.get("UseCompactObjectHeaders"):
        headers = existing("-XX:-UseCompactObjectHeaders")
    elif own.release >= _FIRST_WITH_COMPACT_HEADERS or not later:
        headers = existing(_COMPACT)
    else:
        headers = existing(_COMPACT, base=source._replace(vm=later[-1].vm))
    ways = (_WIDE_REFERENCES, "-d64") if own.reference_size == 4 else _WAYS_TO_COMPRESS
    references = [each for each in existing(*ways) if _widths(each.vm) != _widths(source.vm)]
    alignment = existing(f"-XX:ObjectAlignmentInBytes={16 if own.alignment == 8 else 8}")
    return [*references[:1], *alignment, *later, *headers]


def with_value_classes(source: Source, registry: Registry) -> Choice:
    """The file's own flags, if the release that has value classes takes them."""
    own = [word for word in split_spec(source.vm.spec)[1] if word != PREVIEW_FLAG]
    with suppress(VMError):
        return Choice(resolve_vm(with_flags(VALUE_VM, as_text(CommandLine(own, [], []))), registry), source.caveats)
    return Choice(resolve_vm(VALUE_VM, registry), source.caveats)


def unmodelled_flags(vm: VM, own: VM) -> Iterator[str]:
    """A sentence for each flag that would change which objects there are, as a file cannot tell."""
    for name, remedy in _CHANGE_THE_OBJECTS.items():
        value = vm.machine.flags.get(name)
        if value is not None and value != own.machine.flags.get(name):
            yield f"-XX:{'+' if value else '-'}{name} changes the objects themselves, which is not modelled{remedy}"


def _widths(vm: VM) -> tuple[int, int]:
    return vm.machine.word_size, vm.machine.reference_size


def _changed(source: Source, flags: str, registry: Registry) -> Choice:
    stated = split_spec(flags)[1]
    base, own, policies = split_spec(source.vm.spec)
    replaced, said = set(map(_subject, stated)), " ".join(stated)
    kept = [word for word in own if _subject(word) not in replaced]
    if not source.is_stated:
        kept = [word for word in kept if not (word in _OVERRULED_BY and _OVERRULED_BY[word].search(said))]
    vm = resolve_vm(flags, registry, f"{base} {as_text(CommandLine(kept, [], policies))}".strip())
    if source.is_stated:
        return Choice(vm, source.caveats)
    return Choice(vm, [*source.caveats, *_guesses_about_references(source.vm, vm, said)])


def _guesses_about_references(own: VM, vm: VM, flags: str) -> Iterator[Caveat]:
    """A file shows their size, but neither the collector nor the heap's limit, which decide it."""
    before, after = own.machine, vm.machine
    if (before.word_size, after.word_size) != (8, 8):
        return
    if after.reference_size < before.reference_size:
        yield Caveat(
            "assumed",
            "The file does not tell why its references have 8 bytes: ZGC, a heap of 32 GiB or more, or a flag."
            " That cause is taken to be gone.",
        )
    elif "UseCompressedOops" not in flags and not _OVERRULED_BY[_WIDE_REFERENCES].search(flags):
        might_shrink = after.reference_size == 8 and after.alignment > before.alignment
        might_grow = after.reference_size == 4 and after.alignment < before.alignment
        if might_shrink or might_grow:
            yield Caveat(
                "assumed",
                f"References keep their {after.reference_size} bytes. With another alignment that depends on the"
                " heap's limit, which the file does not tell.",
            )


def _subject(word: str) -> str:
    """Of two words with one subject, the later replaces the earlier."""
    if re.fullmatch(rf"-XX:\+{_COLLECTOR}", word):
        return "the collector"
    if word in ("-d32", "-d64"):
        return "the word size"
    return setting[1] if (setting := _SWITCH_OR_SETTING.match(word)) else word
