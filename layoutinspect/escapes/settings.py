"""The flags that bear on escape analysis."""

from msgspec import Struct

from layoutinspect.hotspot.klass_facts import klass_facts
from layoutinspect.vm.model import VM

_C2_LEVEL = 4


class Settings(Struct, frozen=True):
    no_replacement: str | None
    """The flag that rules scalar replacement out, if one does."""
    no_elision: str | None
    max_array_length: int
    max_inlined_bytes: int
    replaces_nested: bool

    @property
    def why_not_inlined(self) -> str:
        return f"which keeps no hold of it, but is not inlined: the limit is {self.max_inlined_bytes} bytes"


def settings_of(vm: VM) -> Settings:
    flags = vm.machine.flags

    def turned_off(name: str) -> str | None:
        return None if flags.get(name, True) else f"-XX:-{name}"

    level = int(flags.get("TieredStopAtLevel", _C2_LEVEL))
    no_analysis = turned_off("DoEscapeAnalysis")
    if level < _C2_LEVEL and not turned_off("TieredCompilation"):
        no_analysis = f"-XX:TieredStopAtLevel={level}"
    if turned_off("UseCompiler"):
        no_analysis = "-Xint"
    return Settings(
        no_analysis or turned_off("EliminateAllocations"),
        no_analysis or turned_off("EliminateLocks"),
        int(flags.get("EliminateAllocationArraySizeLimit", 64)),
        int(flags.get("FreqInlineSize", 325)),
        klass_facts(vm.machine.release).replaces_nested_objects,
    )
