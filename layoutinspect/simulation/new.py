"""Making an object, step by step, and what then happens to its header."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Unpack

from msgspec import Struct, field

from layoutinspect.classfile.descriptors import PRIMITIVE_DESCRIPTORS, method_type, type_name
from layoutinspect.errors import HeapError, InputError
from layoutinspect.findings import Findings
from layoutinspect.heap.objects import HeapObject, Value
from layoutinspect.inspection.show import Explained
from layoutinspect.layout.regions import regions
from layoutinspect.runtime.arguments import Argument, Arguments, as_arguments
from layoutinspect.runtime.conversions import float_text
from layoutinspect.runtime.failures import NeedsJdkError
from layoutinspect.runtime.jvm import MAX_STEPS, Jvm
from layoutinspect.runtime.model import JavaClass
from layoutinspect.runtime.tracing import Event
from layoutinspect.simulation.making import each_vm, make, on_jvm, setting
from layoutinspect.vm.marks import Mark
from layoutinspect.workspace import Array, Options, VMs

ACTIONS = ("hash", "lock", "unlock", "wait", "contend", "gc")
MAX_COUNT = 1_000_000
MAX_KEPT_BYTES = 256 << 20
_SHOWN_ELEMENTS, _SHOWN_CHARACTERS = 8, 40


class Step(Struct, frozen=True):
    name: str
    text: str


class HeaderStep(Struct, frozen=True):
    action: str
    text: str
    mark: Mark


class Snapshot(Struct, frozen=True, rename={"name": "class"}):
    name: str
    address: int
    reference: int
    size: int
    bytes: bytes


class Instantiation(Findings, kw_only=True):
    story: list[Step]
    first: Snapshot
    """The first object, as its constructor left it. `explained` and `values` are about this."""
    explained: Explained
    values: dict[int, str]
    """By offset."""
    header_steps: list[HeaderStep] = field(default_factory=list)
    objects: list[Snapshot] = field(default_factory=list)
    """All of them, after the last action."""
    output: str = ""
    """What the code printed."""


def instantiate(
    target: str,
    arguments: Arguments = (),
    vm: VMs = (),
    *,
    count: int = 1,
    then: Iterable[str] = (),
    constructor: bool = True,
    max_steps: int = MAX_STEPS,
    **options: Unpack[Options],
) -> list[Instantiation]:
    """Makes `count` objects, and applies each action of `then` to all. With no `constructor`, no Java code runs."""
    actions = [
        action.strip().lower() for action in (then.split(",") if isinstance(then, str) else then) if action.strip()
    ]
    for action in actions:
        if action not in ACTIONS:
            raise InputError(f"there is no step called {action!r}; the steps are {', '.join(ACTIONS)}")
    if not 1 <= count <= MAX_COUNT:
        raise InputError(f"the count must be from 1 to {MAX_COUNT:,}; for more objects, use simulate")
    given = as_arguments(arguments)
    if given and not constructor:
        raise InputError("arguments need a constructor to take them")
    results = []
    for each in each_vm(vm):
        job = partial(_instantiate, arguments=given, count=count, actions=actions)
        try:
            results.append(on_jvm(partial(job, runs_code=constructor), target, each, max_steps, **options))
        except NeedsJdkError as error:
            results.append(on_jvm(partial(job, runs_code=False), target, each, max_steps, **options))
            results[-1].record_failure(
                results[-1].first.name,
                InputError(f"its constructor was not run: {error}; --no-constructor does without"),
            )
    return results


def _instantiate(
    jvm: Jvm, arguments: Sequence[Argument], count: int, actions: list[str], runs_code: bool
) -> Instantiation:
    item = jvm.workspace.only_target(jvm.vm)
    maker = _Maker(jvm, item, arguments, runs_code)
    made = [maker.first()]
    subject = made[0]
    if subject.size * count > MAX_KEPT_BYTES:
        raise InputError(f"the objects come to more than {MAX_KEPT_BYTES:,} bytes; for their size alone, use show")
    layout, header_steps = subject.layout, [HeaderStep("new", "", subject.mark)]
    result = Instantiation(
        story=maker.story,
        first=_snapshot(subject),
        explained=Explained(layout, regions(jvm.vm, layout), 0, []),
        values=dict(_values(jvm, subject)),
        header_steps=header_steps,
        **setting(jvm),
    )
    with jvm.as_one_call():
        made += (maker.another() for _ in range(count - 1))
    if count > 1:
        maker.story.append(
            Step("again", f"{count - 1:,} more: the class is resolved and initialised, so those steps are skipped")
        )
    for action in actions:
        header_steps += _apply(jvm, action, made)
    estimates = [each for each in jvm.caveats_of(jvm.graph(subject)) if each.kind == "estimated"]
    for caveat in (*estimates, *jvm.caveats):
        result.rest_on(caveat.kind, caveat.text)
    result.objects += map(_snapshot, made)
    result.output = jvm.output.decode("utf-8", "replace")
    return result


class _Maker:
    def __init__(self, jvm: Jvm, item: str | Array, arguments: Sequence[Argument], runs_code: bool) -> None:
        self._jvm, self._item, self._arguments = jvm, item, arguments
        self._runs_code = self._constructs = runs_code
        self._instead = ""
        self._events: list[Event] = []
        self.story: list[Step] = []

    def first(self) -> HeapObject:
        jvm, heap, item = self._jvm, self._jvm.heap, self._item
        jvm.trace_to(lambda event: self._events.append(event) if event.kind != "allocate" else None)
        if isinstance(item, str):
            self._prepare(jvm.load(item))
        else:
            self.story.append(Step("resolve", "the VM makes the array class itself; no class is initialised"))
        path: list[str] = []
        heap.narrate = path.append
        made = self._allocate()
        heap.narrate = None
        jvm.trace_to(None)
        usual = (
            "the fast path: bump the top of the thread's TLAB"
            if heap.uses_tlabs
            else f"+{heap.allocator.name} finds room"
        )
        header, reference = jvm.vm.header.size, f"{made.reference:#x}"
        self.story += [
            Step(
                "allocate",
                f"{made.size:,} bytes at {made.address:#x}; "
                + ("the slow path: " + "; ".join(path) if path else usual),
            ),
            Step("zero", f"the {made.size - header:,} bytes after the header are zero"),
            Step(
                "header", f"the mark word says {made.mark.state}; the class is {made.klass.word:#x}, a simulated value"
            ),
            Step("reference", f"{reference}: {_reference_in_words(jvm)}"),
        ]
        self._tell("register", "finalizer", "")
        if self._constructs and isinstance(item, str):
            parameters = method_type(jvm.construct(made, *self._arguments).descriptor).parameters
            self.story.append(Step("construct", f"<init>({', '.join(map(type_name, parameters))}) has run"))
        elif self._instead:
            self.story.append(Step("construct", self._instead))
        return made

    def another(self) -> HeapObject:
        made = self._allocate()
        if self._constructs and isinstance(self._item, str):
            self._jvm.construct(made, *self._arguments)
        return made

    def _prepare(self, cls: JavaClass) -> None:
        self._klass = cls.klass
        self._tell("resolve", "load", "the class is loaded already")
        if cls.klass.layout.kind != "class":
            raise HeapError(
                "java.lang.InstantiationError", f"{cls.name} is {'an interface' if cls.is_interface else 'abstract'}"
            )
        self.story.append(Step("check", "it is neither abstract nor an interface"))
        if not self._runs_code:
            self.story.append(Step("initialise", "passed over, as is the constructor: the fields keep their zeros"))
            return
        self._jvm.initialise(cls.name, trigger="this new")
        self._tell("initialise", "initialise", "it has nothing to do")
        takes = [method_type(each.descriptor).parameters for each in self._jvm.constructors(cls)]
        if not self._arguments and () not in takes:
            self._constructs = False
            needed = " or ".join(f"({', '.join(map(type_name, each))})" for each in takes) or "arguments"
            self._instead = f"no constructor has run, so the fields keep their zeros: give {needed}"

    def _allocate(self) -> HeapObject:
        jvm = self._jvm
        if isinstance(self._item, Array):
            return make(jvm, self._item, self._arguments)
        return jvm.allocate(self._item) if self._runs_code else jvm.heap.hold(jvm.heap.allocate(self._klass))

    def _tell(self, step: str, kind: str, otherwise: str) -> None:
        events = [each for each in self._events if each.kind == kind]
        own = [each for each in events if not each.in_jdk or each.name == self._item]
        texts = [f"{each.name} {_VERBS[kind]} {each.detail}".strip() for each in own]
        if others := len(events) - len(own):
            texts.append(f"JDK classes besides: {others}")
        if texts or otherwise:
            self.story.append(Step(step, "; ".join(texts) or otherwise))
        self._events.clear()


_VERBS = {"load": "is loaded", "initialise": "is linked, and initialised", "finalizer": "has a finalizer:"}


def _reference_in_words(jvm: Jvm) -> str:
    heap, settings = jvm.heap, jvm.heap.settings
    target = "the address" if heap.access.is_direct else f"the pointer that +{heap.access.name} made"
    if settings.reference_base:
        return (
            f"{target}, less the heap's base {settings.reference_base:#x}, shifted right by {settings.reference_shift}"
        )
    if settings.reference_shift:
        return f"{target}, shifted right by {settings.reference_shift} (zero-based)"
    is_compressed = jvm.vm.machine.reference_size < jvm.vm.machine.word_size
    return f"{target}, which fits 32 bits (unscaled)" if is_compressed else target


def _apply(jvm: Jvm, action: str, made: list[HeapObject]) -> Iterator[HeaderStep]:
    heap, subject, text = jvm.heap, made[0], ""
    if action == "gc":
        address, reference = subject.address, subject.reference
        heap.collect()
        text = "it survives where it is"
        if subject.address != address:
            if forwarded := heap.marks.forwarded(subject.address):
                yield HeaderStep("gc", "while it moves, the old place points to the new", forwarded)
            fate = "stays" if subject.reference == reference else "is rewritten to"
            text = f"it moves to {subject.address:#x}; its reference {fate} {subject.reference:#x}"
        if "age" not in subject.mark.values:
            text += "; its age is kept with the displaced word"
    elif action == "hash":
        hashes = [each.identity_hash() for each in made]
        text = f"the identity hash is {hashes[0]:#x}"
    elif action == "contend":
        other = heap.new_thread()
        was_free, *_ = [each.lock(other) for each in made]
        text = f"{other.name} " + ("takes the lock" if was_free else "finds it locked, and waits")
    else:
        owner = heap.marks.owner(subject.address - heap.start)
        if action != "lock" and owner is None:
            raise HeapError("java.lang.IllegalMonitorStateException", f"{action} needs a lock before it")
        for each in made:
            getattr(each, action)(None if action == "lock" else owner)
        holder = heap.marks.owner(subject.address - heap.start)
        text = f"{holder.name} holds the lock" if holder else "no thread holds the lock"
    yield HeaderStep(action, text, subject.mark)


def _snapshot(made: HeapObject) -> Snapshot:
    return Snapshot(made.klass.name, made.address, made.reference, made.size, made.read())


def _values(jvm: Jvm, made: HeapObject) -> Iterator[tuple[int, str]]:
    layout, data = made.layout, made.read(64)
    for part in jvm.vm.header.parts():
        yield part.offset, f"0x{data[part.offset : part.offset + part.size][::-1].hex()}"
    for placed in layout.fields:
        yield placed.offset, _shown(jvm, made.value_at(placed.offset, placed.descriptor), placed.descriptor)
    if elements := layout.elements:
        descriptor = PRIMITIVE_DESCRIPTORS.get(elements.type, "L")
        first = [_shown(jvm, made[at], descriptor) for at in range(min(elements.length, _SHOWN_ELEMENTS))]
        yield elements.length_offset, str(elements.length)
        if first:
            yield elements.offset, ", ".join([*first, "..."] if elements.length > _SHOWN_ELEMENTS else first)


def _shown(jvm: Jvm, value: Value, descriptor: str) -> str:
    if isinstance(value, HeapObject):
        name = value.klass.name
        if name == "java.lang.String" and value["value"]:
            text = jvm.text(value)
            name = f'"{text[:_SHOWN_CHARACTERS]}{"..." if text[_SHOWN_CHARACTERS:] else ""}"'
        elif value.klass.element_size:
            name = name.replace("[]", f"[{value.length}]", 1)
        return f"{name.encode('utf-8', 'backslashreplace').decode()} at {value.address:#x}"
    if isinstance(value, float):
        return float_text(value, descriptor)
    return "null" if value is None else ascii(value) if isinstance(value, str) else str(value).lower()
