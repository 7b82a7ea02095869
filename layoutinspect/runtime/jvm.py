"""The interpreter as its users see it."""

import os
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Self, Unpack

from layoutinspect.caveats import Caveat
from layoutinspect.classfile.descriptors import descriptor_of, method_type
from layoutinspect.classfile.shape import ACC_PRIVATE, ACC_STATIC
from layoutinspect.classpath.jdk import find_home, installed_jdk
from layoutinspect.classpath.source import Problem
from layoutinspect.errors import HeapError, InputError, LayoutInspectError
from layoutinspect.heap.classes import HeapClass
from layoutinspect.heap.graph import Graph
from layoutinspect.heap.objects import HeapObject, ObjectHeap, Value
from layoutinspect.heap.threads import Thread
from layoutinspect.layout.methods import lineage, resolve_method
from layoutinspect.runtime.arguments import Argument, Arguments, as_arguments, choose, offered
from layoutinspect.runtime.clock import deep_recursion, runs_java
from layoutinspect.runtime.conversions import text_of
from layoutinspect.runtime.core import Output
from layoutinspect.runtime.failures import ExecutionError, Exited, JavaError
from layoutinspect.runtime.frames import stack_lines
from layoutinspect.runtime.host import CLOCK, SCHEDULE, Fact, Host
from layoutinspect.runtime.initialisation import initialise
from layoutinspect.runtime.interpreter import Interpreter
from layoutinspect.runtime.model import NULL, ClassState, JavaClass, Method, Ref, Thrown, is_reference
from layoutinspect.runtime.natives.threads import end_main_thread, hand_to_handler
from layoutinspect.runtime.natives.throwables import describe
from layoutinspect.runtime.ownership import differences, holds_jdk_objects, of_the_vm
from layoutinspect.runtime.prepared import Prepared
from layoutinspect.runtime.strings import STRING
from layoutinspect.runtime.tracing import Event, Tracer
from layoutinspect.vm.model import VM
from layoutinspect.workspace import Options, Paths, VMs, Workspace

MAX_STEPS = 100_000_000


def open_for_running(targets: Paths, vm: VMs, find_jdk: bool, options: Options) -> Workspace:
    searches = options.get("java_home") is None and find_jdk
    if searches:
        options["java_home"] = installed_jdk()
    workspace = Workspace(targets, vm, home_is_for_all=True, **options)
    if searches and (stated := os.environ.get("JAVA_HOME")) and not find_home(Path(stated)):
        workspace.warn(Problem("JAVA_HOME", f"{stated} is not a Java home, and is passed over"))
    return workspace


class Jvm:
    """A simulated JVM. With no `java_home` it uses the installed JDK, unless `find_jdk` is false or there is none."""

    def __init__(
        self,
        vm: str | VM = "",
        *,
        targets: Paths = (),
        child_first: Paths = (),
        find_jdk: bool = True,
        stdout: Output | None = None,
        stderr: Output | None = None,
        trace: Callable[[Event], None] | None = None,
        max_steps: int = MAX_STEPS,
        seed: int = 0,
        within: Workspace | None = None,
        otherwise: Mapping[Fact, int | str] | None = None,
        heap: ObjectHeap | None = None,
        prepared: Prepared | None = None,
        **options: Unpack[Options],
    ) -> None:
        """`within` has the classes, in place of `targets` and the options. `otherwise` replaces facts of `assumed`."""
        self.workspace = workspace = within or open_for_running(targets, vm, find_jdk, options)
        self.vm = vm if isinstance(vm, VM) else workspace.only_vm
        self._entry = (
            Workspace(child_first, self.vm, home_is_for_all=True, java_home=options.get("java_home"))
            if child_first
            else None
        )
        for problem in self._entry.select(self.vm).problems[:1] if self._entry else ():
            raise InputError(str(problem))
        self.output = bytearray()
        """What the code has printed, unless `stdout` and `stderr` take it."""
        streams = stdout or self.output.extend, stderr or self.output.extend
        webapp = self._entry.classes(self.vm) if self._entry else None
        host = Host(self.vm.machine, otherwise or {}, seed)
        layouts, heap = workspace.layouts(self.vm), heap or ObjectHeap(self.vm)
        self._open_runtime: Interpreter | None = Interpreter(
            layouts, webapp, streams, Tracer(trace), max_steps, host, heap, prepared or Prepared()
        )
        self._max_steps, self._seed = max_steps, seed
        self._depth = 0
        with self._running():
            self._runtime.boot()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, frames: object) -> None:
        while isinstance(error, ExecutionError | Thrown):  # the frames of natives hold views of the heap
            traceback.clear_frames(error.__traceback__)
            error = error.__context__
        self.close()

    def __del__(self) -> None:
        """Python's collector cannot see into a suspended thread, which would keep the heap for ever."""
        if (runtime := vars(self).get("_open_runtime")) and not sys.is_finalizing():
            runtime.threads.stop_others()

    def close(self) -> None:
        """Gives the heap's memory back at once. Its objects can no longer be read."""
        if self._open_runtime:
            self._open_runtime.close()
        self._open_runtime = None

    @property
    def _runtime(self) -> Interpreter:
        if self._open_runtime is None:
            raise InputError("this Jvm is closed")
        return self._open_runtime

    @property
    def assumed(self) -> list[Fact]:
        """What the code has asked about its host so far, and the VM's flags leave open."""
        return list(self._runtime.host.assumed)

    def on_other_host(self, otherwise: Mapping[Fact, int | str]) -> "Jvm":
        """A new JVM like this one, but for some facts of `assumed`. It starts faster, with our translated methods."""
        return Jvm(
            self.vm,
            within=self.workspace,
            max_steps=self._max_steps,
            seed=self._seed,
            otherwise=otherwise,
            prepared=self._runtime.prepared,
        )

    @property
    def caveats(self) -> list[Caveat]:
        """Those of `assumed`. That time is simulated, and threads take one of their orders, goes without saying."""
        return [Caveat("assumed", fact.assumption) for fact in self.assumed if fact not in (CLOCK, SCHEDULE)]

    @property
    def heap(self) -> ObjectHeap:
        return self._runtime.heap

    @property
    def has_jdk(self) -> bool:
        return self._runtime.has_jdk

    def trace_to(self, listener: Callable[[Event], None] | None) -> None:
        """Code that has already run without a listener does not report its allocations to a later one."""
        self._runtime.tracer.listener = listener

    def load(self, name: str) -> JavaClass:
        """Loads it, and neither links nor initialises it. The name is as for `show`."""
        with self._running():
            own = self._entry and self._entry.classes(self.vm).find(name)
            item = name if own else self.workspace.resolve(name, self.vm)
            if not isinstance(item, str):
                raise InputError(f"{name} is an array, not a class")
            return self._runtime.classes.require(item, self._runtime.classes.entry)

    @runs_java
    def initialise(self, name: str, thread: Thread | None = None, trigger: str = "a request") -> ClassState:
        """Its state afterwards. `being initialised` means that this thread is at it, or must wait for another."""
        cls, before = self.load(name), self.heap.thread
        self.heap.thread = thread or before
        try:
            with self._running():
                initialise(self._runtime, cls, trigger)
        finally:
            self.heap.thread = before
        return cls.state

    @runs_java
    def allocate(self, name: str) -> HeapObject:
        """The `new` instruction alone: the class is initialised, and no constructor runs."""
        cls = self.load(name)
        with self._running():
            return self.heap.hold(self._runtime.new(cls).raw)

    @runs_java
    def construct(self, made: HeapObject, *arguments: Argument) -> Method:
        """Runs the constructor that fits the arguments best, and returns it."""
        cls = self._ref(made).cls
        with self._running():
            constructor, values = choose(
                self._runtime, self.constructors(cls), arguments, f"the constructor of {cls.name}"
            )
            self._runtime.invoke(constructor, self._ref(made), *values)
        return constructor

    def constructors(self, cls: JavaClass) -> list[Method]:
        if cls.is_opaque:
            self._runtime.stand_in(cls, ("<init>", "()V"))
        return _callable([cls], "<init>", is_static=False)

    def new(self, name: str, *arguments: Argument) -> HeapObject:
        made = self.allocate(name)
        self.construct(made, *arguments)
        return made

    def new_array(self, element_type: str, length: int, *inner_lengths: int) -> HeapObject:
        """The type is written as in Java: `int`, `java.lang.String`, `int[]`. `new int[2][3]` is `"int[]", 2, 3`."""
        if len(inner_lengths) > element_type.count("["):
            raise InputError(f"an array of {element_type} does not have {1 + len(inner_lengths)} dimensions")
        classes = self._runtime.classes
        with self._running():
            cls = classes.array_of(classes.of_descriptor(descriptor_of(element_type), classes.entry))
            if inner_lengths and length >= 0:
                return self.heap.hold(self._runtime.allocation.nested_arrays(cls, None, length, *inner_lengths))
            return self.heap.hold(self.heap.allocate_array(cls.klass, length))

    @runs_java
    def call(self, target: str | HeapObject, method: str, *arguments: Argument) -> Value:
        """A static method of a class, or a method of an object. A result that is an object comes as a HeapObject."""
        runtime, is_static = self._runtime, isinstance(target, str)
        cls = self.load(target) if isinstance(target, str) else self._ref(target).cls
        with self._running():
            if cls.is_opaque:
                runtime.calls.missing(cls, (method, "()V"))
            owners = list(lineage(cls)) if not cls.is_interface else [cls]
            owners += [] if is_static else sorted(cls.supertypes.difference(owners), key=repr)
            what = f"{'static ' if is_static else ''}method {cls.name}.{method}"
            runtime.initialise(cls, f"calling {cls.name}.{method}")
            chosen, values = choose(runtime, _callable(owners, method, is_static), arguments, what)
            if isinstance(target, str):
                result = runtime.invoke(chosen, *values)
            else:
                result = runtime.call(self._ref(target), *chosen.signature, *values)
            return self._python_value(method_type(chosen.descriptor).returns, result)

    def static(self, name: str, field: str) -> Value:
        cls = self.load(name)
        self.initialise(name)
        slot = cls.field(field)
        if slot is None or not slot.is_static:
            raise InputError(f"{cls.name} has no static field called {field}")
        return self.heap.hold(slot.owner.mirror.raw).value_at(slot.offset, slot.descriptor)

    def text(self, subject: HeapObject) -> str:
        """The contents of a String; for any other object, its `toString()`."""
        with self._running():
            return text_of(self._runtime, "L", self._ref(subject))

    def graph(self, *roots: HeapObject) -> Graph:
        """All that the objects reach now, up to what is the VM's own: classes, its loaders, the main thread."""
        return Graph.of(self.heap, [each.reference for each in roots], of_the_vm(self._runtime))

    def off_heap(self, *roots: HeapObject) -> int:
        """The bytes outside the heap that the objects hold, such as those of their direct buffers."""
        return self._runtime.off_heap.held_by([each.reference for each in roots], lambda: of_the_vm(self._runtime))

    def classes_behind(self, klass: HeapClass) -> tuple[JavaClass, JavaClass | None]:
        """The class of such objects, and for a mirror the one whose static fields it holds."""
        objects = self._runtime.objects
        return objects.by_word[klass.word], objects.mirrored.get(klass.word)

    def caveats_of(self, graph: Graph) -> list[Caveat]:
        """What the sizes in a graph rest on, apart from `assumed`."""
        of_the_jdk = self.workspace.caveats(self.vm) if holds_jdk_objects(self._runtime, graph) else []
        return [*(each for each in of_the_jdk if each.kind == "estimated"), *differences(self._runtime, graph)]

    def as_one_call(self) -> AbstractContextManager[None]:
        """The calls inside share one allowance of steps."""
        return self._running()

    @runs_java
    def run_main(self, name: str, arguments: Arguments = ()) -> int:
        """The status given to `System.exit`, or 0. An uncaught exception with no handler is raised as JavaError."""
        runtime, cls = self._runtime, self.load(name)
        with self._running():
            found = (resolve_method(cls, ("main", descriptor)) for descriptor in ("([Ljava/lang/String;)V", "()V"))
            main = next((each for each in found if each and not each.flags & ACC_PRIVATE), None)
            if main is None:
                raise InputError(f"{cls.name} has no main method")
            try:
                return self._run_to_the_end(cls, main, list(map(str, as_arguments(arguments))))
            except Exited as exited:
                return exited.status
            finally:
                runtime.threads.stop_others()

    def _run_to_the_end(self, cls: JavaClass, main: Method, arguments: Sequence[str]) -> int:
        runtime, thrown = self._runtime, NULL
        try:
            runtime.initialise(cls, "being the main class")
            given = [] if main.flags & ACC_STATIC else [runtime.construct(cls)]
            if method_type(main.descriptor).parameters:
                given.append(runtime.array_of(STRING, list(map(runtime.strings.new, arguments))))
            runtime.invoke(main, *given)
        except Thrown as error:
            thrown = runtime.caught(error)
        is_unhandled = thrown and not hand_to_handler(runtime, thrown)
        end_main_thread(runtime)
        if is_unhandled:
            raise Thrown(thrown)
        return 1 if thrown else 0

    def _ref(self, held: HeapObject) -> Ref:
        return self._runtime.objects.hold(held.reference)

    def _python_value(self, descriptor: str, value: Any) -> Value:
        if descriptor == "V" or is_reference(descriptor):
            return self.heap.hold(value.raw) if value and descriptor != "V" else None
        return bool(value) if descriptor == "Z" else chr(value) if descriptor == "C" else value

    @contextmanager
    def _running(self) -> Iterator[None]:
        """Turns every way in which Java code can fail into one of our errors, with the Java stack."""
        if not self._depth:
            self._runtime.clock.restart()
            self._runtime.threads.main.is_abandoned = False
        with deep_recursion:
            self._depth += 1
            try:
                yield
            except BaseException as error:
                threads = self._runtime.threads
                is_harmless = isinstance(error, Thrown | HeapError | InputError) and not threads.main.is_abandoned
                if self._depth == 1 and not is_harmless:
                    threads.stop_others()
                if isinstance(error, Exception):
                    raise self._explained(error) from None
                raise
            finally:
                self._depth -= 1

    def _explained(self, error: Exception) -> Exception:
        frames = stack_lines(error)
        if isinstance(error, Thrown):
            return self._uncaught(error.throwable)
        explained: ExecutionError
        if isinstance(error, ExecutionError):
            explained = error
        elif isinstance(error, HeapError):
            explained = JavaError(error.java_name, str(error))
        elif isinstance(error, Exited):
            explained = ExecutionError(f"the code called System.exit({error.status})")
        elif isinstance(error, LayoutInspectError | OSError) or not frames:
            return error
        else:
            cause = f"{type(error).__name__}: {error}"
            explained = ExecutionError(f"the interpreter failed ({cause})")
        explained.stack = explained.stack or frames
        return explained

    def _uncaught(self, thrown: Ref) -> JavaError:
        try:
            first, *stack = describe(self._runtime, thrown)
        except (Thrown, LayoutInspectError):  # its own toString() fails
            first, stack = thrown.cls.name, []
        explained = JavaError(thrown.cls.name, first)
        explained.stack = stack
        return explained


def _callable(owners: Sequence[JavaClass], name: str, is_static: bool) -> list[Method]:
    return offered((each for owner in owners for each in owner.methods.values() if each.name == name), is_static)
