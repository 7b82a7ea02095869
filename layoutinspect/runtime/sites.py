"""Lazy resolution (JVMS 5.4.3). Each site of a method is resolved when it first runs, and the result is kept."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

from layoutinspect.classfile import grammar
from layoutinspect.classfile.descriptors import OBJECT
from layoutinspect.classfile.instructions import ARRAY_TYPES
from layoutinspect.classfile.pool import ConstantPool, MemberRef
from layoutinspect.classfile.shape import ACC_FINAL, ACC_PRIVATE, ACC_STATIC
from layoutinspect.layout.methods import Unselectable, select_special
from layoutinspect.runtime.access import may_access
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.failures import NeedsJdkError, UnsupportedError
from layoutinspect.runtime.frames import INFO, RESOLVE, FrameInfo
from layoutinspect.runtime.model import Body, Function, JavaClass, Method, Slot, is_reference, raw
from layoutinspect.runtime.natives.methodhandles import METHOD_HANDLE, link_invocation
from layoutinspect.runtime.natives.table import prepare_static
from layoutinspect.runtime.natives.varhandles import VAR_HANDLE, link_access
from layoutinspect.runtime.prepared import Translation
from layoutinspect.runtime.roots import MOVED
from layoutinspect.runtime.translate.effects import CALLED, MIRROR, Question, parameters_of
from layoutinspect.runtime.translate.flow import translate

_POLYMORPHIC = (VAR_HANDLE, METHOD_HANDLE)
_CHANGED = "java.lang.IncompatibleClassChangeError"


def compiled(runtime: Runtime, method: Method) -> Function | None:
    """None if it has no code. Allocates nothing on the heap, so a caller's references stay valid."""
    key, known = (method.owner.file, method.member), runtime.prepared.translations
    translation = known.get(key)
    body = translation.body if translation else method.body()
    if body is None:
        return None
    sites = Sites(runtime, method, body)
    if not (translation and sites.agree_with(translation)):
        translation = sites.translate()
        if method.member:
            known[key] = translation
    return sites.function(translation)


class Sites:
    """The sites of one method. They are the globals of its function."""

    def __init__(self, runtime: Runtime, method: Method, body: Body) -> None:
        self.addressing = runtime.addressing
        self.runtime = runtime
        self.method = method
        self.body = body
        self._owner = method.owner
        self._numbers: dict[tuple[str, int], int] = {}
        self._settled: dict[tuple[str, int], str] = {}
        self._followed: dict[int, Callable[[], int]] = {}
        self._put_aside: dict[int, Any] = {}
        self._globals: dict[str, Any] = {
            "__builtins__": runtime.namespace,
            "link": self._link,
            RESOLVE: self._resolve,
            MOVED: False,
        }

    def translate(self) -> Translation:
        lines, variables = translate(self)
        code = compile("\n".join([" " * indent + text for indent, text, _, _ in lines]), "<bytecode>", "exec")
        return Translation(code, self.body, variables, [line[2:] for line in lines], list(self._numbers), self._settled)

    def agree_with(self, translation: Translation) -> bool:
        """Whether translating the method now would give the same."""
        return all(repr(self._answer(*question)) == answer for question, answer in translation.settled.items())

    def function(self, translation: Translation) -> Function:
        self._sites = translation.sites
        for number, (kind, _) in enumerate(self._sites):
            self._unlink(number, kind)
        self._globals[INFO] = FrameInfo(self.method, self.body, translation.variables, translation.points)
        self._globals["own_class"] = self._owner
        exec(translation.code, self._globals)
        function: Function = self._globals["method"]
        return function

    def name(self, kind: str, operand: int) -> str:
        return f"s{self._numbers.setdefault((kind, operand), len(self._numbers))}"

    def settled(self, question: Question, index: int) -> Any:
        answer = self._answer(question, index)
        self._settled[question, index] = repr(answer)  # which tells -0.0 from 0.0, and NaN equals
        return answer

    def _answer(self, question: str, index: int) -> Any:
        return getattr(self, f"_settled_{question}")(index)

    def _settled_field(self, index: int) -> int | None:
        slot = self._loaded_field(index)
        return self.addressing.index(slot.offset, slot.descriptor) if slot and not slot.is_static else None

    def _settled_constant(self, index: int) -> float | None:
        slot = self._loaded_field(index)
        if slot is None or not slot.is_static or not slot.flags & ACC_FINAL or is_reference(slot.descriptor):
            return None
        is_settled = slot.owner.state == "initialised" and slot.owner.file
        return slot.owner.mirror.load(slot.offset, slot.descriptor) if is_settled else None

    def _settled_target(self, index: int) -> bool:
        member = self.body.symbols.member(index)
        cls = self._loaded(member.owner)
        method = cls and cls.methods.get(member[1:])
        flags = (cls.flags & ACC_FINAL if cls else 0) | (method.flags if method else 0)
        return member.owner in _POLYMORPHIC or bool(flags & (ACC_FINAL | ACC_PRIVATE))

    def _loaded(self, name: str) -> JavaClass | None:
        return self._owner if name == self._owner.name else self._owner.loader.classes.get(name)

    def _loaded_field(self, index: int) -> Slot | None:
        member = self.body.symbols.member(index)
        cls = self._loaded(member.owner)
        slot = cls and cls.find_field(member[1:])
        return slot if slot and may_access(self._owner, slot) else None

    def _unlink(self, number: int, kind: str) -> None:
        """A site that is called starts as a stub that links it. Any other is None, which its method tests."""
        stub = partial(self._first_call, number) if kind in CALLED else None
        self._globals[f"s{number}"] = defaultdict(lambda: stub) if kind == "dispatch" else stub

    def _resolve(self, number: int) -> Any:
        kind, operand = self._sites[number]
        linked = self._globals[f"s{number}"] = getattr(self, f"_link_{kind}")(number, operand)
        return linked

    def _link(self, number: int) -> bool:
        """Whether objects have moved."""
        self._resolve(number)
        return bool(self._globals[MOVED])

    def _first_call(self, number: int, *arguments: Any) -> Any:
        kind, operand = self._sites[number]
        taken = parameters_of(kind, operand, self.body.symbols) if "new" not in kind else "I" * len(arguments)
        values = list(map(self.runtime.objects.value, taken, arguments))
        code = self._resolve(number)
        if kind == "dispatch":
            code = code[values[0].cls.klass.word]
        values[:] = map(raw, values)
        return code(*values)

    def _class(self, name: str) -> JavaClass:
        return self._loaded(name) or self.runtime.classes.require(name, self._owner.loader)

    def _initialise(self, cls: JavaClass, site: int, trigger: str) -> None:
        is_early = self.runtime.initialise(cls, f"{trigger} in {self.method}").state != "initialised"
        if is_early and site not in self._put_aside:
            self._put_aside[site] = None
            cls.early_sites.append(partial(self._set_usable, site))

    def _set_usable(self, site: int, is_usable: bool) -> None:
        if is_usable:
            self._globals[f"s{site}"] = self._followed[site]() if site in self._followed else self._put_aside[site]
        else:
            self._put_aside[site] = self._globals[f"s{site}"]
            self._unlink(site, self._sites[site][0])

    def _follow(self, site: int, current: Callable[[], int]) -> int:
        """A value that changes when objects move."""

        def refresh() -> None:
            if self._globals[f"s{site}"] is not None:
                self._globals[f"s{site}"] = current()

        self.runtime.heap.after_collection.append(refresh)
        self._followed[site] = current
        return current()

    def _check(self, member: Slot | Method, is_static: bool) -> None:
        name = f"{member.owner.name}.{member.name}"
        if bool(member.flags & ACC_STATIC) != is_static:
            self.runtime.throw(_CHANGED, f"Expected {name} to be {'static' if is_static else 'non-static'}")
        if not may_access(self._owner, member):
            self.runtime.throw("java.lang.IllegalAccessError", f"class {self._owner.name} tried to access {name}")

    def _slot(self, index: int, is_static: bool) -> Slot:
        member = self.body.symbols.member(index)
        cls = self._class(member.owner)
        if is_static:
            self.runtime.classes.link(cls)
        slot = cls.find_field(member[1:]) or self.runtime.throw("java.lang.NoSuchFieldError", member.name)
        self._check(slot, is_static)
        return slot

    def _resolved(self, member: MemberRef, is_static: bool = False) -> Method:
        method = self.runtime.calls.resolve(self._class(member.owner), member[1:])
        if not (member.owner[0] == "[" and member.name == "clone"):  # on arrays it is public
            self._check(method, is_static)
        return method

    def _link_field(self, site: int, index: int) -> int:
        slot = self._slot(index, is_static=False)
        return self.addressing.index(slot.offset, slot.descriptor)

    def _link_getstatic(self, site: int, index: int, verb: str = "reading") -> int:
        slot, runtime = self._slot(index, is_static=True), self.runtime
        self._initialise(slot.owner, site, f"{verb} {slot.owner.name}.{slot.name}")
        if not prepare_static(runtime, slot) and slot.owner.is_opaque:
            raise NeedsJdkError(f"{slot.owner.name}.{slot.name}")
        self._globals[f"s{site}{MIRROR}"] = slot.owner.mirror
        size = runtime.addressing.size(slot.descriptor)
        return self._follow(site, lambda: (slot.owner.mirror.offset + slot.offset) // size)

    def _link_putstatic(self, site: int, index: int) -> int:
        return self._link_getstatic(site, index, "writing")

    def _link_ldc(self, site: int, index: int) -> int:
        pool, runtime = self.body.symbols, self.runtime
        assert isinstance(pool, ConstantPool)
        if pool.tag(index) == grammar.STRING:
            text = str(pool.value(index))
            return self._follow(site, lambda: runtime.strings.intern(text).raw)
        if pool.tag(index) == grammar.CLASS:
            cls = self._class(pool.class_name(index))
            return self._follow(site, lambda: runtime.classes.mirror(cls).raw)
        raise UnsupportedError("method-handle and dynamic constants are not supported")

    def _link_type(self, site: int, index: int) -> dict[int, bool]:
        return self.runtime.calls.instance_test(self._class(self.body.symbols.class_name(index)))

    def _link_new(self, site: int, index: int) -> Function:
        cls = self._class(self.body.symbols.class_name(index))
        allocate = self.runtime.allocation.instances(cls, self.method)
        self._initialise(cls, site, f"new {cls.name}")
        return allocate

    def _link_newarray(self, site: int, code: int) -> Function:
        return self.runtime.allocation.arrays(self.runtime.classes.jdk("[" + ARRAY_TYPES[code]), self.method)

    def _link_anewarray(self, site: int, index: int) -> Function:
        component = self._class(self.body.symbols.class_name(index))
        return self.runtime.allocation.arrays(self.runtime.classes.array_of(component), self.method)

    def _link_multianewarray(self, site: int, index: int) -> Function:
        return partial(
            self.runtime.allocation.nested_arrays, self._class(self.body.symbols.class_name(index)), self.method
        )

    def _link_invokestatic(self, site: int, index: int) -> Function:
        method = self._resolved(self.body.symbols.member(index), is_static=True)
        self._initialise(method.owner, site, f"calling {method}")
        return self.runtime.function(method)

    def _link_invokespecial(self, site: int, index: int) -> Function:
        member = self.body.symbols.member(index)
        method, named, superclass = self._resolved(member), self._class(member.owner), self._owner.superclass
        if member.name == "<init>":
            if method.owner is not named:
                self.runtime.calls.missing(named, member[1:])
            return self.runtime.function(method)
        is_super_call = superclass and named is not self._owner and not named.is_interface and not self._owner.is_hidden
        selected = select_special(superclass if superclass and is_super_call else named, member[1:])
        if isinstance(selected, Unselectable):
            return self.runtime.calls.refusal(named, method, selected)
        return self.runtime.function(selected)

    def _link_invokevirtual(self, site: int, index: int) -> Function:
        member = self.body.symbols.member(index)
        if member.owner in _POLYMORPHIC and member[1:] not in self.runtime.classes.jdk(OBJECT).methods:
            if member.name in ("invoke", "invokeExact"):
                return self.runtime.bridge(link_invocation(self.runtime, self._owner, member), member.descriptor)
            if member.owner == VAR_HANDLE:
                return self.runtime.bridge(link_access(self.runtime, member), member.descriptor)
        return self.runtime.function(self._resolved(member))

    _link_invokeinterface = _link_invokevirtual

    def _link_dispatch(self, site: int, index: int) -> dict[int, Function]:
        return self.runtime.calls.dispatch(self._resolved(self.body.symbols.member(index)))

    def _link_invokedynamic(self, site: int, index: int) -> Function:
        from layoutinspect.runtime.dynamic import link_call_site

        return link_call_site(self.runtime, self.method, index)
