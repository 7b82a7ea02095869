"""What each instruction needs of a frame and does to it (JVMS 4.10.1.9), wherever control goes next."""

from collections.abc import Callable, Sequence

from layoutinspect.classfile import grammar
from layoutinspect.classfile.instructions import ARRAY_TYPES, Instruction
from layoutinspect.classfile.stack import COPIES, SHUFFLES
from layoutinspect.runtime.verifier.method import Frame, Method
from layoutinspect.runtime.verifier.types import (
    HALF,
    NULL,
    OBJECT,
    RETURN_ADDRESS,
    THROWABLE,
    TOP,
    UNINITIALISED,
    UNINITIALISED_THIS,
    VerifyError,
    checked_method,
    class_type,
    in_words,
    is_object,
    is_reference,
    return_address,
    slots_of,
    uninitialised,
)

_NUMBERS = {"i": "I", "l": "J", "f": "F", "d": "D"}
_ELEMENTS = {**_NUMBERS, "c": "C", "s": "S"}
_CONSTANTS = {
    grammar.INTEGER: "I",
    grammar.FLOAT: "F",
    grammar.LONG: "J",
    grammar.DOUBLE: "D",
    grammar.STRING: "Ljava/lang/String;",
    grammar.CLASS: "Ljava/lang/Class;",
    grammar.METHOD_HANDLE: "Ljava/lang/invoke/MethodHandle;",
    grammar.METHOD_TYPE: "Ljava/lang/invoke/MethodType;",
}
_GROUPS = {**COPIES, "swap": (1, 1), "pop": (1, 0), "pop2": (2, 0)}
"""The sizes of the two groups of slots that each takes. Neither may split a long or a double."""


def _signatures() -> dict[str, tuple[Sequence[str], str]]:
    table: dict[str, tuple[Sequence[str], str]] = {
        **dict.fromkeys(("nop", "goto", "ret"), ("", "V")),
        "aconst_null": ("", NULL),
        "switch": ("I", "V"),
        "lcmp": ("JJ", "I"),
        "athrow": ([THROWABLE], "V"),
        "instanceof": ([OBJECT], "I"),
        "aastore": (["[" + OBJECT, "I", OBJECT], "V"),
    }
    for condition in ("eq", "ne", "lt", "ge", "gt", "le"):
        table |= {f"if{condition}": ("I", "V"), f"if_icmp{condition}": ("II", "V")}
    for prefix, type in _NUMBERS.items():
        table |= {prefix + op: (type * 2, type) for op in ("add", "sub", "mul", "div", "rem", "and", "or", "xor")}
        table |= {prefix + op: (type + "I", type) for op in ("shl", "shr", "ushr")}
        table |= {prefix + op: (type * 2, "I") for op in ("cmpl", "cmpg")}
        table |= {f"{prefix}neg": (type, type), f"{prefix}const": ("", type)}
        table |= {f"{prefix}2{letter}": (type, target) for letter, target in {**_ELEMENTS, "b": "B"}.items()}
    for prefix, type in _ELEMENTS.items():
        table |= {f"{prefix}aload": (["[" + type, "I"], type), f"{prefix}astore": (["[" + type, "I", type], "V")}
    return table


_SIGNATURES = _signatures()
"""What is taken and what is given, for the ops that need no more said."""


class Rules:
    """`check_constraints` has passed, so operands are in range and constants of the right kind."""

    def __init__(self, method: Method) -> None:
        self._method, self._pool, self._hierarchy = method, method.file.pool, method.hierarchy
        self._frame = Frame([], [], False)
        self._op = ""

    def apply(self, instruction: Instruction, frame: Frame) -> None:
        self._method.bci, self._op, self._frame = instruction.bci, instruction.op, frame
        if signature := _SIGNATURES.get(instruction.op):
            self._pop(*signature[0])
            self._push(signature[1])
        else:
            _RULES[instruction.op](self, instruction)
        if len(frame.stack) > self._method.code.max_stack:
            raise VerifyError(f"{instruction.op} overflows a stack of {self._method.code.max_stack}")

    def _wrong(self, wanted: str, found: str, where: str = "on the stack") -> VerifyError:
        return VerifyError(f"{self._op} needs {wanted} {where}, and finds {in_words(found)}")

    def _push(self, descriptor: str) -> None:
        self._frame.stack += slots_of(descriptor)

    def _take(self) -> str:
        """The topmost value, of one slot or two."""
        stack = self._frame.stack
        if not stack:
            raise VerifyError(f"{self._op} takes more from the stack than is there")
        type = stack.pop()
        return stack.pop() if type == HALF else type

    def _pop(self, *descriptors: str) -> None:
        for descriptor in reversed(descriptors):
            self._require(self._take(), slots_of(descriptor)[0])

    def _require(self, type: str, wanted: str) -> None:
        if type != wanted and not self._hierarchy.is_assignable(type, wanted):
            raise self._wrong(in_words(wanted), type)

    def _named_class(self, instruction: Instruction) -> str:
        return self._method.named_class(instruction.operand)

    # Local variables and the stack

    def load(self, instruction: Instruction) -> None:
        number, wanted = instruction.operand, _NUMBERS.get(self._op[0])
        type = self._frame.local(number)
        if not (type == wanted if wanted else is_reference(type)):
            raise self._wrong(in_words(wanted or "a reference"), type, f"in local variable {number}")
        if self._op != "iinc":
            self._push(type)

    def store(self, instruction: Instruction) -> None:
        type = self._take()
        if self._op != "astore":
            self._require(type, _NUMBERS[self._op[0]])
        elif not is_reference(type) and not type.startswith(RETURN_ADDRESS):
            raise self._wrong("a reference", type)
        self._frame.store(instruction.operand, slots_of(type))

    def shuffle(self, instruction: Instruction) -> None:
        stack, (upper, lower) = self._frame.stack, _GROUPS[self._op]
        if len(stack) < upper + lower:
            raise VerifyError(f"{self._op} takes more from the stack than is there")
        taken = stack[-upper - lower :]
        if TOP in taken or HALF in (taken[0], taken[lower]):
            raise self._wrong("whole values", TOP if TOP in taken else HALF)
        stack[-upper - lower :] = [taken[at] for at in SHUFFLES.get(self._op, ())]

    def ldc(self, instruction: Instruction) -> None:
        index = instruction.operand
        self._push(_CONSTANTS.get(self._pool.tag(index)) or self._pool.dynamic(index).descriptor)

    def use_references(self, instruction: Instruction) -> None:
        fits = is_object if self._hierarchy.infers and not self._op.endswith("null") else is_reference
        for _ in range(2 if self._op.startswith("if_acmp") else 1):
            if not fits(type := self._take()):
                raise self._wrong("an object", type)

    def jsr(self, instruction: Instruction) -> None:
        self._push(return_address(instruction.operand))

    def leave(self, instruction: Instruction) -> None:
        returns = self._method.type.returns
        kind = "a" if returns[0] in "L[" else {"V": "", "J": "l", "F": "f", "D": "d"}.get(returns, "i")
        if self._op != kind + "return":
            raise VerifyError(f"{self._op} stands where the method's descriptor calls for {kind}return")
        if kind:
            self._pop(returns)
        if self._frame.is_this_uninitialised:
            raise VerifyError("the constructor returns before it has called super() or this()")

    # Arrays

    def newarray(self, instruction: Instruction) -> None:
        self._pop("I")
        self._push(
            "[" + (ARRAY_TYPES[instruction.operand] if self._op == "newarray" else self._named_class(instruction))
        )

    def multianewarray(self, instruction: Instruction) -> None:
        self._pop(*"I" * instruction.extra)
        self._push(self._named_class(instruction))

    def arraylength(self, instruction: Instruction) -> None:
        if (array := self._take()) != NULL and array[0] != "[":
            raise self._wrong("an array", array)
        self._push("I")

    def aaload(self, instruction: Instruction) -> None:
        self._pop("I")
        self._require(array := self._take(), "[" + OBJECT)
        self._push(array.removeprefix("["))

    def use_bytes(self, instruction: Instruction) -> None:
        self._pop(*("I" if self._op == "baload" else "II"))
        if (array := self._take()) not in ("[B", "[Z", NULL):
            raise self._wrong("byte[] or boolean[]", array)
        if self._op == "baload":
            self._push("I")

    # Objects

    def new(self, instruction: Instruction) -> None:
        made = uninitialised(instruction.bci)
        if made in self._frame.stack:
            raise VerifyError("new runs again while its last object is on the stack, uninitialised")
        self._replace(made, TOP)
        self._push(made)

    def checkcast(self, instruction: Instruction) -> None:
        self._pop(OBJECT)
        self._push(self._named_class(instruction))

    def use_field(self, instruction: Instruction) -> None:
        owner, name, descriptor = self._pool.member(instruction.operand)
        hierarchy = self._hierarchy
        if self._op.startswith("put"):
            self._pop(descriptor)
        if self._op.endswith("field"):
            holder, owner = self._take(), class_type(owner)
            is_early = holder == UNINITIALISED_THIS and self._op == "putfield" and owner == hierarchy.this
            if not (is_early and (name, descriptor) in hierarchy.fields(hierarchy.current)):
                self._require(holder, owner)
                self._check_protected(holder, owner, name, descriptor)
        if self._op.startswith("get"):
            self._push(descriptor)

    def invoke(self, instruction: Instruction) -> None:
        op, index = self._op, instruction.operand
        _, name, descriptor = (self._pool.dynamic if op == "invokedynamic" else self._pool.member)(index)
        parameters, returns = checked_method(descriptor)
        self._pop(*parameters)
        if op not in ("invokestatic", "invokedynamic"):
            receiver, owner = self._take(), class_type(self._pool.member(index).owner)
            if name == "<init>":
                self._construct(receiver, owner, descriptor)
            elif op == "invokespecial":
                self._check_supertype(owner, self._pool.tag(index) == grammar.INTERFACE_METHODREF)
                self._require(receiver, self._hierarchy.this)
            else:
                self._require(receiver, owner)
                if op == "invokevirtual" and not (receiver[0] == "[" and name == "clone"):  # public on arrays
                    self._check_protected(receiver, owner, name, descriptor)
        self._push(returns)

    def _construct(self, receiver: str, owner: str, descriptor: str) -> None:
        method, made = self._method, self._hierarchy.this
        if receiver == UNINITIALISED_THIS:
            if owner not in (made, self._hierarchy.super):
                raise VerifyError(f"a constructor of {in_words(owner)} is neither this() nor super()")
            self._frame.is_this_uninitialised = False
        elif receiver.startswith(UNINITIALISED):
            made = self._named_class(method.instructions[method.position[int(receiver.rpartition(" ")[2])]])
            if made != owner:
                raise VerifyError(f"a constructor of {in_words(owner)} is called on a new {in_words(made)}")
            self._check_protected(made, owner, "<init>", descriptor)
        else:
            raise self._wrong("an uninitialised object", receiver)
        self._replace(receiver, made)

    def _replace(self, old: str, new: str) -> None:
        self._method.spend(len(self._frame.locals) // 8 + len(self._frame.stack))
        self._frame.replace(old, new)

    def _check_supertype(self, owner: str, is_interface: bool) -> None:
        file, this = self._method.file, self._hierarchy.this
        is_direct = owner in (this, self._hierarchy.super) or owner in map(class_type, file.interfaces)
        if not is_direct and (not self._hierarchy.is_assignable(this, owner) or is_interface):
            raise VerifyError(f"invokespecial names {in_words(owner)}, which is no superclass or direct interface")

    def _check_protected(self, holder: str, owner: str, name: str, descriptor: str) -> None:
        hierarchy = self._hierarchy
        if holder != hierarchy.this and hierarchy.is_protected(owner, name, descriptor):
            passes_for_interface = holder == OBJECT and hierarchy.current.is_interface
            if passes_for_interface or not hierarchy.is_assignable(holder, hierarchy.this):
                raise self._wrong(in_words(hierarchy.this), holder, f"to reach the protected {name}")


_RULES: dict[str, Callable[[Rules, Instruction], None]] = {
    op: rule
    for rule, ops in {
        Rules.load: "iload lload fload dload aload iinc",
        Rules.store: "istore lstore fstore dstore astore",
        Rules.shuffle: " ".join(_GROUPS),
        Rules.ldc: "ldc ldc2",
        Rules.use_references: "if_acmpeq if_acmpne ifnull ifnonnull monitorenter monitorexit",
        Rules.jsr: "jsr",
        Rules.leave: "ireturn lreturn freturn dreturn areturn return",
        Rules.newarray: "newarray anewarray",
        Rules.multianewarray: "multianewarray",
        Rules.arraylength: "arraylength",
        Rules.aaload: "aaload",
        Rules.use_bytes: "baload bastore",
        Rules.new: "new",
        Rules.checkcast: "checkcast",
        Rules.use_field: "getfield putfield getstatic putstatic",
        Rules.invoke: "invokevirtual invokespecial invokestatic invokeinterface invokedynamic",
    }.items()
    for op in ops.split()
}
