"""A runtime with code to run: natives where there are any, and else translated bytecode."""

from functools import cached_property
from typing import Any, NoReturn

from layoutinspect.classfile.shape import ACC_ABSTRACT
from layoutinspect.heap.space import OUT_OF_MEMORY
from layoutinspect.layout.methods import Signature
from layoutinspect.runtime import arithmetic
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.failures import UnsupportedError
from layoutinspect.runtime.frames import calling_frame
from layoutinspect.runtime.initialisation import initialise
from layoutinspect.runtime.model import Function, JavaClass, Method
from layoutinspect.runtime.natives import table
from layoutinspect.runtime.sites import compiled
from layoutinspect.runtime.strings import STRING
from layoutinspect.runtime.threads import RUNNABLE, Wait
from layoutinspect.runtime.throwing import Throwing


class Interpreter(Runtime):
    def boot(self) -> None:
        """Far less than a real JVM does: the rest of the JDK is set up when it is first used."""
        table.load_all()
        self.namespace |= arithmetic.HELPERS | self.addressing.globals() | Throwing(self).globals()
        self.namespace |= {
            "element_tests": self.calls.element_tests,
            "fetch": self.frames.fetch,
            "pause": self._pause,
            "hold": self.objects.hold,
        }
        self.heap.after_collection.append(self._tell_collection)
        if self.has_jdk:
            self.initialise(self.classes.jdk(STRING), "start-up")
            # Made now, because there will be no room when it is needed.
            error = self.singletons[OUT_OF_MEMORY] = self.objects.allocate(self.classes.jdk(OUT_OF_MEMORY))
            error["detailMessage"] = self.strings.new("Java heap space")

    def close(self) -> None:
        """The parts refer to each other, so without this the heap and the open files wait for Python's collector."""
        heap = self.heap
        self.threads.stop_others()
        for loader in self.classes.loaders:
            del loader.find
        vars(self.classes).clear()
        vars(self).clear()
        heap.close()

    def function(self, method: Method) -> Function:
        if method.function is None:
            method.function = table.replacement(self, method) or self.translated(method)
        return method.function

    def original(self, method: Method, *arguments: Any) -> Any:
        if method not in self._originals:
            self._originals[method] = self.translated(method)
        return self.invoke(method, *arguments, code=self._originals[method])

    def stand_in(self, cls: JavaClass, signature: Signature) -> None:
        table.stand_in(self, cls, signature)

    def initialise(self, cls: JavaClass, trigger: str = "the VM") -> JavaClass:
        while not initialise(self, cls, trigger):
            self._await_initialiser(cls)
        return cls

    def _await_initialiser(self, cls: JavaClass) -> None:
        assert cls.initialiser is not None
        reason = f'for "{cls.initialiser.name}" to initialise {cls.name}'
        self.threads.block(Wait(lambda: cls.state != "being initialised", lambda: reason, status=RUNNABLE))

    def _pause(self) -> list[int]:
        """At the end of a loop, for the calling line, which assigns its variables."""
        if self.clock.is_turn_over:
            self.threads.give_way()
        return self.frames.fetch(calling_frame())

    @cached_property
    def _originals(self) -> dict[Method, Function]:
        return {}

    def translated(self, method: Method) -> Function:
        if function := compiled(self, method):
            return function

        def refuse(*arguments: object) -> NoReturn:
            if method.flags & ACC_ABSTRACT:
                self.throw("java.lang.AbstractMethodError", str(method))
            raise UnsupportedError(
                f"the native method {method}{method.descriptor} is not supported; inspected code cannot reach"
                " files, the network or processes"
            )

        return refuse

    def _tell_collection(self) -> None:
        totals = self.heap.statistics
        detail = f"so far: objects moved {totals.objects_moved:,}, references rewritten {totals.references_rewritten:,}"
        self.tracer.tell("collect", "", detail, False)
