# The whole public API. Each name is imported on first use, so that no job pays for the parts it does not need.

from .caveats import Caveat as Caveat
from .classpath.loader import Shadowed as Shadowed
from .classpath.source import Problem as Problem
from .dumps.advise import dump_advice as dump_advice
from .dumps.duplicates import dump_duplicates as dump_duplicates
from .dumps.growth import dump_diff as dump_diff
from .dumps.overview import dump_report as dump_report
from .dumps.results import (
    ClassChange as ClassChange,
    ClassGrowth as ClassGrowth,
    ClassWeight as ClassWeight,
    DumpAdvice as DumpAdvice,
    DumpDiff as DumpDiff,
    DumpDuplicates as DumpDuplicates,
    DumpEstimates as DumpEstimates,
    DumpReport as DumpReport,
    DumpRetained as DumpRetained,
    DumpStats as DumpStats,
    DuplicateClass as DuplicateClass,
    DuplicateGroup as DuplicateGroup,
    Selected as Selected,
)
from .dumps.retained import dump_retained as dump_retained
from .dumps.weights import dump_estimates as dump_estimates, dump_stats as dump_stats
from .errors import (
    ClassFormatError as ClassFormatError,
    ClassNotFoundError as ClassNotFoundError,
    HeapError as HeapError,
    InputError as InputError,
    LayoutInspectError as LayoutInspectError,
    PluginError as PluginError,
    UnresolvedError as UnresolvedError,
    VMError as VMError,
)
from .escapes.sites import EscapeReport as EscapeReport, escape as escape
from .escapes.verdicts import Scalar as Scalar, Site as Site
from .findings import Findings as Findings, Unresolved as Unresolved
from .gate.check import Checked as Checked, Outcome as Outcome, check as check
from .gate.init import Initialised as Initialised, init as init
from .gate.isolation import Distance as Distance
from .gate.limits import Limit as Limit
from .gate.scene import Scene as Scene, Verdict as Verdict
from .graph.advice.containers import CollectionModel as CollectionModel
from .graph.advice.proposals import Adviser as Adviser, Proposal as Proposal, Redirect as Redirect, Resize as Resize
from .graph.advice.results import Companion as Companion, Suggestion as Suggestion
from .graph.advice.survey import Survey as Survey
from .graph.model import (
    Branch as Branch,
    RetainedClass as RetainedClass,
    RetainedHolder as RetainedHolder,
    RetainedObject as RetainedObject,
)
from .heap.graph import ClassTotal as ClassTotal, Graph as Graph, Located as Located
from .heap.objects import Heap as Heap, HeapObject as HeapObject
from .heap.scheduler import interleave as interleave
from .heap.space import Statistics as Statistics
from .heap.threads import Thread as Thread
from .hotspot.marks import HotSpotMark as HotSpotMark
from .inspection.klass.describe import (
    Klass as Klass,
    KlassReport as KlassReport,
    ReferenceBlock as ReferenceBlock,
    klass as klass,
)
from .inspection.klass.slots import InterfaceEntry as InterfaceEntry, Slot as Slot
from .inspection.show import Explained as Explained, Shown as Shown, layout_of as layout_of, show as show
from .inspection.verify.compare import Mismatch as Mismatch, Verification as Verification, verify as verify
from .layout.regions import Region as Region
from .render.formats import OutputFormat as OutputFormat, Result as Result
from .reports.advice import Advice as Advice
from .reports.candidates import Candidate as Candidate, HolderChange as HolderChange, ValueEffects as ValueEffects
from .reports.changes import FieldChange as FieldChange
from .reports.diff import Change as Change, Difference as Difference, diff as diff
from .reports.ranking import Ranked as Ranked, Ranking as Ranking, rank as rank
from .reports.report import Report as Report, report as report
from .runtime.failures import (
    DeadlockError as DeadlockError,
    ExecutionError as ExecutionError,
    JavaError as JavaError,
    LimitError as LimitError,
    NeedsJdkError as NeedsJdkError,
    UnsupportedError as UnsupportedError,
)
from .runtime.jvm import Jvm as Jvm
from .runtime.model import JavaClass as JavaClass
from .runtime.tracing import Event as Event
from .simulation.footprint import Footprint as Footprint, footprint as footprint
from .simulation.mark import decode_mark as decode_mark
from .simulation.measures import Measures as Measures
from .simulation.new import Instantiation as Instantiation, instantiate as instantiate
from .simulation.program import simulate_program as simulate_program
from .simulation.simulate import Simulation as Simulation, simulate as simulate, simulate_replay as simulate_replay
from .vm.collectors import Collector as Collector, ManagedHeap as ManagedHeap, Space as Space
from .vm.flattening import Flat as Flat, FlatRequest as FlatRequest, Flattening as Flattening, Payload as Payload
from .vm.heap_policies import AccessMode as AccessMode, Allocator as Allocator, Memory as Memory
from .vm.hooks import hookimpl as hookimpl
from .vm.machine import (
    Assumption as Assumption,
    Contention as Contention,
    Events as Events,
    HeapSettings as HeapSettings,
    Injection as Injection,
    Machine as Machine,
    Tlabs as Tlabs,
    align_up as align_up,
)
from .vm.marks import Bits as Bits, Mark as Mark, MarkFormat as MarkFormat, State as State, WordLayout as WordLayout
from .vm.model import VM as VM
from .vm.policies import (
    FieldPlacement as FieldPlacement,
    HeaderFormat as HeaderFormat,
    Policy as Policy,
    VMFamily as VMFamily,
)
from .vm.records import (
    ClassLayout as ClassLayout,
    ClassRequest as ClassRequest,
    Elements as Elements,
    FieldRequest as FieldRequest,
    HeaderPart as HeaderPart,
    PlacedField as PlacedField,
    Placement as Placement,
)
from .vm.registry import Registry as Registry
from .vm.spec import resolve_vm as resolve_vm
