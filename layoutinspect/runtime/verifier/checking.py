"""Verification by type checking (JVMS 4.10.1): one pass, held against the frames that the class file declares."""

from collections.abc import Iterable
from typing import Any

from layoutinspect.classfile.instructions import ENDS
from layoutinspect.classfile.stack import jump_targets
from layoutinspect.errors import ClassFormatError
from layoutinspect.runtime.verifier.constraints import check_constraints
from layoutinspect.runtime.verifier.method import Catchers, Frame, Method
from layoutinspect.runtime.verifier.rules import Rules
from layoutinspect.runtime.verifier.types import (
    HALF,
    NULL,
    TOP,
    UNINITIALISED_THIS,
    VerifyError,
    in_words,
    slots_of,
    uninitialised,
)

_PLAIN_ITEMS = (TOP, "I", "F", "D", "J", NULL, UNINITIALISED_THIS)
_OBJECT_ITEM, _UNINITIALISED_ITEM = 7, 8
_RESERVED_FRAMES, _CHOP_FRAMES, _SAME_FRAME_EXTENDED, _FULL_FRAME = range(128, 247), range(248, 251), 251, 255


class StaleFrameError(ClassFormatError):
    """A stack map frame can be read, and does not suit its method."""


def check_types(method: Method) -> None:
    declared = _declared_frames(method)
    check_constraints(method)
    _Checker(method, declared).run()


class _Checker:
    def __init__(self, method: Method, declared: dict[int, Frame]) -> None:
        self._method, self._declared = method, declared

    def run(self) -> None:
        method, rules = self._method, Rules(self._method)
        frame, falls_through = method.first_frame.copy(), True
        satisfied = None  # the handlers that are known to accept the local variables as they are
        for instruction, catchers in zip(method.instructions, method.catchers(), strict=True):
            method.bci, op = instruction.bci, instruction.op
            if declared := self._declared.get(instruction.bci):
                if falls_through:
                    self._check_arrival(frame, instruction.bci)
                method.spend(len(declared.locals) // 8)
                frame, satisfied = declared.copy(), None
            elif not falls_through:
                raise VerifyError("the code after a jump, a return or a throw has no stack map frame")
            if op in ("jsr", "ret"):
                raise VerifyError(f"{op} is not allowed in a class file with stack maps")
            was_uninitialised = frame.is_this_uninitialised
            if catchers and (catchers is not satisfied or frame.written):
                self._check_handlers(catchers, frame.locals, was_uninitialised)
            satisfied, frame.written = catchers, 0
            rules.apply(instruction, frame)
            if frame.written and op == "invokespecial":  # a constructor may fail when it is half done
                self._check_handlers(catchers, frame.locals, was_uninitialised)
            for target in jump_targets(instruction):
                self._check_arrival(frame, target)
            falls_through = op not in ENDS
        if falls_through:
            raise VerifyError("control runs off the end of the code")

    def _check_handlers(self, catchers: Catchers, locals: list[str], is_this_uninitialised: bool) -> None:
        for target, caught in catchers:
            self._check_arrival(Frame(locals, [caught], is_this_uninitialised), target)

    def _check_arrival(self, frame: Frame, target: int) -> None:
        declared = self._declared.get(target)
        if declared is None:
            raise VerifyError(f"control goes to bci {target}, which has no stack map frame")
        if len(frame.stack) != len(declared.stack):
            depths = f"{len(declared.stack)}, and it is {len(frame.stack)}"
            raise VerifyError(f"the stack map frame at bci {target} has a stack depth of {depths}")
        count = len(declared.locals)
        self._method.spend(20 + count // 8 + len(frame.stack))
        locals = frame.locals[:count] + [TOP] * (count - len(frame.locals))
        self._check_slots(locals, declared.locals, "local variable", target)
        self._check_slots(frame.stack, declared.stack, "stack slot", target)
        if frame.is_this_uninitialised and not declared.is_this_uninitialised:
            raise VerifyError(f"the stack map frame at bci {target} hides that this is uninitialised")

    def _check_slots(self, found: list[str], declared: list[str], what: str, target: int) -> None:
        if found != declared:
            self._method.spend(len(declared))
            for number, (type, wanted) in enumerate(zip(found, declared, strict=True)):
                if type != wanted and not self._method.hierarchy.is_assignable(type, wanted):
                    needs = f"needs {in_words(wanted)} in {what} {number}"
                    raise VerifyError(f"the stack map frame at bci {target} {needs}, and finds {in_words(type)}")


def _declared_frames(method: Method) -> dict[int, Frame]:
    """The StackMapTable (JVMS 4.7.4), with each frame spelt out. Those with the same local variables share them."""
    frames, locals, bci = {}, method.first_frame.locals, -1
    for entry in method.code.rows("StackMapTable"):
        kind = entry.frame_type
        if kind in _RESERVED_FRAMES:
            raise ClassFormatError(f"a stack map frame is of the unknown type {kind}")
        method.bci = bci = bci + 1 + entry.offset_delta
        if kind in _CHOP_FRAMES:
            for _ in range(_SAME_FRAME_EXTENDED - kind):
                if not locals:
                    raise StaleFrameError("the stack map frame drops more local variables than there are")
                locals = locals[: -2 if locals[-1] == HALF else -1]
        elif kind > _SAME_FRAME_EXTENDED:
            locals = ([] if kind == _FULL_FRAME else locals) + _slots(method, entry.locals)
        stack = _slots(method, entry.stack)
        if len(locals) > method.code.max_locals or len(stack) > method.code.max_stack:
            raise StaleFrameError("the stack map frame exceeds max_locals or max_stack")
        if bci not in method.position:
            raise VerifyError("there is a stack map frame where no instruction starts")
        method.spend(len(locals) // 2)
        frames[bci] = Frame(locals, stack, UNINITIALISED_THIS in locals)
    return frames


def _slots(method: Method, items: Iterable[Any]) -> list[str]:
    slots: list[str] = []
    for item in items:
        if item.tag < _OBJECT_ITEM:
            slots += slots_of(_PLAIN_ITEMS[item.tag])
        elif item.tag == _OBJECT_ITEM:
            slots.append(method.named_class(item.operand))
        elif item.tag != _UNINITIALISED_ITEM:
            raise ClassFormatError(f"the stack map frame has a type with the unknown tag {item.tag}")
        elif item.operand in method.position and method.instructions[method.position[item.operand]].op == "new":
            slots.append(uninitialised(item.operand))
        else:
            raise StaleFrameError(f"the stack map frame has an object of bci {item.operand}, where there is no new")
    return slots
