"""The machine that Java code believes it runs on: what `--vm` states of it, and what has to be assumed."""

from collections.abc import Mapping
from typing import NamedTuple

from layoutinspect.runtime.frames import java_frames
from layoutinspect.vm.machine import Machine


class Fact(NamedTuple):
    """Something that differs from host to host."""

    assumption: str
    alternatives: tuple[int | str, ...]
    """Values far from ours. Code whose result is the same with each is taken not to depend on the fact.

    If there are none, all code that asks is taken to depend on it.
    """


PROCESSORS = Fact(
    "The code asks for the number of processors, taken as 1; state it with -XX:ActiveProcessorCount.", (6, 255)
)
CLOCK = Fact(
    "The code reads the clock, or random numbers with no seed; this is one of the possible outcomes.",
    (123_456_789_123_456_789, 987_654_321_987),
)
ENVIRONMENT = Fact("The code reads the whole environment, taken as empty.", ())
PROPERTIES = Fact("The code reads all the system properties, and a real JVM has more of them.", ())
ZONE = Fact("The code asks for the time zone, taken as UTC; state it with -Duser.timezone.", ("America/New_York",))
OLDEST_FIRST, NEWEST_FIRST = "oldest first", "newest first"
SCHEDULE = Fact(
    "The code runs threads, and this is one of the orders that they can take; --seed picks another.",
    (OLDEST_FIRST, NEWEST_FIRST, 1, 2),
)
PROCESS = Fact("The code asks for its process's id, which differs from run to run.", (7, 4_000_000))
HOST_NAME = Fact("The code asks for the host's name, taken as localhost.", ("a", "some.other.host." * 4))
ARGUMENTS = Fact("The code asks for the VM's arguments, taken as those in --vm.", ("-Dsome.other=argument",))
_CLASS_PATH = Fact("The code asks where a resource is, taken as below /classpath.", ("/some/other/folder" * 4,))
_WORKING_FOLDER = Fact(
    'The code reads the property user.dir, taken as "/"; state it with -Duser.dir.', ("/some/other/folder" * 4,)
)
FILES = Fact("A static initialiser looks for files of the host, taken not to exist.", ())
_MEMORIES = (64 << 20, 256 << 30)
_MAX_MEMORY = Fact(
    "The code asks for the heap's limit, taken as that of the simulated heap; state it with -Xmx.", _MEMORIES
)
_USABLE_MEMORY = Fact(
    "The code asks for the heap's limit, taken as -Xmx; this collector gives somewhat less.", _MEMORIES
)
MEMORY_IN_USE = Fact(
    "The code asks how much of the heap is committed or free, which only a real run can tell.", _MEMORIES
)
_TEXTS = ("4096", "true", "some/other/text/" * 4)

_KEEP_A_SURVIVOR_SPACE = ("UseSerialGC", "UseParallelGC", "UseConcMarkSweepGC")
_HOST_PROPERTIES = (
    "os.",
    "user.",
    "java.vm.",
    "java.vendor",
    "java.runtime.",
    "java.home",
    "java.io.tmpdir",
    "java.class.path",
)
# Their initialisers ask only to tune contention between threads, or to shuffle an order.
_INDIFFERENT = {
    "java.util.ImmutableCollections",
    "java.util.concurrent.CompletableFuture",
    "java.util.concurrent.ConcurrentHashMap",
    "java.util.concurrent.LinkedTransferQueue",
    "java.util.concurrent.Phaser",
    "java.util.concurrent.SynchronousQueue",
    "java.util.concurrent.atomic.Striped64",
}


class Host:
    def __init__(self, machine: Machine, otherwise: Mapping[Fact, int | str], seed: int) -> None:
        self._flags, self._stated = machine.flags, machine.properties
        self._otherwise = otherwise
        self.line_separator = machine.properties.get("line.separator", "\n")
        self.zone = str(otherwise.get(ZONE, "UTC"))
        order = otherwise.get(SCHEDULE, 0)
        self._order, self.seed = (order, seed) if isinstance(order, str) else ("", seed + order)
        self.assumed: dict[Fact, None] = {}
        """What the code has asked for so far, and nobody has stated."""

    def assume(self, fact: Fact) -> None:
        if fact not in self.assumed:
            asking = next((frame.info.method for frame in java_frames()), None)
            if not (asking and asking.name == "<clinit>" and asking.owner.name in _INDIFFERENT):
                self.assumed[fact] = None

    def number(self, fact: Fact, usual: int) -> int:
        self.assume(fact)
        return int(self._otherwise.get(fact, usual))

    def text(self, fact: Fact, usual: str) -> str:
        self.assume(fact)
        return str(self._otherwise.get(fact, usual))

    def class_path_folder(self) -> str:
        return self.text(_CLASS_PATH, "/classpath")

    def working_folder(self) -> str:
        return self._stated.get("user.dir") or self.text(_WORKING_FOLDER, "/")

    def order_of_threads(self) -> str:
        """Empty if the seed decides."""
        self.assume(SCHEDULE)
        return self._order

    def processors(self) -> int:
        stated = int(self._flags.get("ActiveProcessorCount", 0))
        return stated if stated > 0 else self.number(PROCESSORS, 1)

    def max_memory(self, heap_size: int) -> int:
        if "MaxHeapSize" not in self._flags:
            return self.number(_MAX_MEMORY, heap_size)
        if any(map(self._flags.get, _KEEP_A_SURVIVOR_SPACE)):
            return self.number(_USABLE_MEMORY, heap_size)
        return heap_size

    def variable(self, name: str) -> str | None:
        return self._text(f"The code reads the environment variable {name}, taken as not set.", None)

    def property(self, name: str, usual: str | None) -> str | None:
        if name in self._stated or not name.startswith(_HOST_PROPERTIES):
            return usual
        if name == "user.dir":
            return self.working_folder()
        taken = "not set" if usual is None else f'"{usual}"'
        return self._text(f"The code reads the property {name}, taken as {taken}; state it with -D{name}.", usual)

    def version(self, name: str, of_the_jdk: str | None, of_the_vm: str) -> str | None:
        """For when the JDK whose code runs is not of the VM's release."""
        if name in self._stated:
            return of_the_jdk
        text = f"The code reads the property {name}, taken as the JDK's; give one of the VM's release as --java-home."
        return self._text(text, of_the_jdk, (of_the_vm,))

    def _text(self, assumption: str, usual: str | None, alternatives: tuple[str, ...] = _TEXTS) -> str | None:
        fact = Fact(assumption, alternatives)
        self.assume(fact)
        return str(self._otherwise[fact]) if fact in self._otherwise else usual
