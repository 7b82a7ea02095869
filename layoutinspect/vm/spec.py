"""The `--vm` grammar: `BASE [JVM flags] [+policy]...`."""

import re
from collections.abc import Iterable
from typing import cast

from msgspec.structs import replace

from layoutinspect.errors import LayoutInspectError, PluginError, VMError
from layoutinspect.vm.command_line import (
    LAUNCHER,
    CommandLine,
    as_text,
    flags_after_program,
    has_heading,
    read_command_line,
)
from layoutinspect.vm.machine import Machine
from layoutinspect.vm.model import VM
from layoutinspect.vm.policies import VMFamily
from layoutinspect.vm.registry import KINDS, VM_KIND, Registered, Registry, crash_in_words

DEFAULT_VM = "25"
ALL_VMS = (
    "8",
    "11",
    "17",
    "21",
    "25",
    "17 -d32",
    "25 -XX:-UseCompressedOops",
    "25 -XX:ObjectAlignmentInBytes=16",
    "25 -XX:+UseCompactObjectHeaders",
)

_FIRST_WORD = re.compile(r"""(['"]).*?\1|\S*""", re.DOTALL)
_RELEASE_IN_PATH = re.compile(r"(?:java|jdk|jre|temurin|corretto|zulu)[-/@]?(?:1\.(?=8))?([0-9]+)", re.IGNORECASE)


def resolve_vms(specs: Iterable[str | VM], registry: Registry, default: str = DEFAULT_VM) -> list[VM]:
    """In the order given, with `all` expanded in place."""
    expanded = expand_all(specs) or [default]
    return [spec if isinstance(spec, VM) else resolve_vm(spec, registry, default) for spec in expanded]


def expand_all(specs: Iterable[str | VM]) -> list[str | VM]:
    expanded: list[str | VM] = []
    for spec in specs:
        if isinstance(spec, str) and spec.split()[:1] == ["all"]:
            expanded += (with_flags(each, spec.strip().removeprefix("all")) for each in ALL_VMS)
        else:
            expanded.append(spec)
    return expanded


def resolve_vm(spec: str = DEFAULT_VM, registry: Registry | None = None, default: str = DEFAULT_VM) -> VM:
    """The VM that a `--vm` text describes. A text that starts with a flag or a policy applies to `default`."""
    registry = registry or Registry()
    spec = spec.strip()
    try:
        if not has_base(spec):
            spec = with_flags(_release_of_launcher(spec) or default, spec)
        base, rest = _base_and_rest(spec)
        line = read_command_line(rest)
        machine = _with_command_line(_machine(base, line.flags, registry), line)
        chosen: dict[str, Registered] = {}
        for name in line.policies:
            offer = _policy(name, registry)
            if chosen.setdefault(offer.kind, offer) is not offer:
                raise VMError(f"+{chosen[offer.kind].name} and +{name} are both {offer.kind} policies; choose one")
    except VMError as error:
        raise VMError(f'--vm "{spec}": {error}') from None
    return VM(spec, machine, chosen, registry)


def has_base(spec: str) -> bool:
    """Whether the text names a VM, and is not only flags for one."""
    return bool(_base_and_rest(spec)[0])


def with_flags(spec: str, flags: str) -> str:
    """The text with more flags or policies, which outrank its own and come before any `-jar` or main class."""
    base, rest = _base_and_rest(spec)
    if not flags.strip() or not rest:
        return f"{spec} {flags.strip()}".strip()
    own, added = read_command_line(rest), read_command_line(flags)
    both = CommandLine(own.flags + added.flags, added.program or own.program, own.policies + added.policies)
    appended = f"{rest} {flags.strip()}"
    try:
        can_append = read_command_line(appended) == both
    except VMError:
        can_append = False
    return f"{base} {appended if can_append else as_text(both)}".strip()


def split_spec(spec: str) -> tuple[str, list[str], list[str]]:
    """The base, the JVM flags as a JVM would get them, and the policy names."""
    base, rest = _base_and_rest(spec)
    line = read_command_line(rest)
    return base, line.flags, line.policies


def _first_word(spec: str) -> tuple[str, str]:
    match = _FIRST_WORD.match(spec.strip())
    assert match
    return match[0].strip("'\""), match.string[match.end() :].strip()


def _base_and_rest(spec: str) -> tuple[str, str]:
    first, rest = _first_word(spec)
    if first.startswith(("-", "+", "@")) or LAUNCHER.fullmatch(first) or has_heading(spec):
        return "", spec.strip()
    return first, rest


def _release_of_launcher(spec: str) -> str | None:
    first = _first_word(spec)[0]
    named = _RELEASE_IN_PATH.search(first) if LAUNCHER.fullmatch(first) else None
    return named[1] if named else None


def _with_command_line(machine: Machine, line: CommandLine) -> Machine:
    """What means the same to every VM."""
    given = dict(flag[2:].partition("=")[::2] for flag in line.flags if flag.startswith("-D"))
    notes = [
        f"{word} comes after the program, so it is the program's argument and no JVM flag."
        for word in flags_after_program(line)
    ]
    return replace(machine, properties={**given, **machine.properties}, notes=(*machine.notes, *notes))


def _machine(base: str, flags: list[str], registry: Registry) -> Machine:
    def accepts(offer: Registered) -> bool:
        try:
            return offer.kind == VM_KIND and _family(offer).accepts(base)
        except Exception:  # a broken family must not hide those after it; asked for by name, it fails below
            return offer.name == base

    offer = registry.find(accepts)
    if offer is None:
        others = [offer.name for offer in registry.all() if offer.kind == VM_KIND and offer.name != "hotspot"]
        known = ", ".join(["a JDK release such as 17", "all", *others])
        raise VMError(f"there is no VM called {base!r}; start with one of: {known}{_broken(registry)}")
    try:
        machine = _family(offer).machine(base, flags)
        if not isinstance(machine, Machine):
            raise TypeError(f"machine() returned {machine!r}, not a Machine")
        if unknown := machine.policies.keys() - KINDS.keys():
            raise TypeError(f"machine() gave a policy for {min(unknown)!r}, which is no kind of policy")
    except LayoutInspectError:
        raise
    except Exception as error:
        raise PluginError(f"the VM {offer.name}, from {offer.origin}, raised {crash_in_words(error)}") from error
    return machine


def _family(offer: Registered) -> VMFamily:
    return cast(type[VMFamily], offer.provided)()


def _policy(name: str, registry: Registry) -> Registered:
    offer = registry.find(lambda offer: offer.name == name and offer.kind != VM_KIND)
    if offer is None:
        known = ", ".join(sorted(offer.name for offer in registry.all() if offer.kind != VM_KIND))
        raise VMError(f"there is no policy called {name!r}; the installed ones are {known}{_broken(registry)}")
    return offer


def _broken(registry: Registry) -> str:
    return "".join(f"; {plugin}" for plugin in registry.broken)
