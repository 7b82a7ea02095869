"""What each instruction takes from the operand stack and gives back, in slots (JVMS 6.5)."""

from collections.abc import Iterator

from layoutinspect.classfile.descriptors import method_type, slots
from layoutinspect.classfile.instructions import JUMPS, Instruction
from layoutinspect.classfile.pool import ConstantPool

COPIES = {"dup": (1, 0), "dup_x1": (1, 1), "dup_x2": (1, 2), "dup2": (2, 0), "dup2_x1": (2, 1), "dup2_x2": (2, 2)}
"""How many slots are copied, and how many they are put under."""

SHUFFLES = {
    **{op: (*range(passed, passed + copied), *range(passed + copied)) for op, (copied, passed) in COPIES.items()},
    "swap": (1, 0),
    "checkcast": (0,),
}
"""The ops that give back only what they took: for each slot given, which of those taken it is, from the deepest."""


def _fixed_effects() -> dict[str, tuple[int, int]]:
    width = {prefix: 2 if prefix in "ld" else 1 for prefix in "ilfdabcs"}
    effects = {
        (0, 0): "nop goto ret return iinc",
        (0, 1): "aconst_null jsr ldc new",
        (0, 2): "ldc2",
        (1, 0): "switch pop athrow monitorenter monitorexit ifnull ifnonnull ifeq ifne iflt ifge ifgt ifle",
        (1, 1): "newarray anewarray arraylength instanceof",
        (2, 0): "pop2 if_acmpeq if_acmpne if_icmpeq if_icmpne if_icmplt if_icmpge if_icmpgt if_icmple",
        (2, 1): "fcmpl fcmpg",
        (4, 1): "lcmp dcmpl dcmpg",
    }
    table = {op: effect for effect, ops in effects.items() for op in ops.split()}
    table |= {op: (max(order) + 1, len(order)) for op, order in SHUFFLES.items()}
    for prefix, size in width.items():
        table |= {f"{prefix}aload": (2, size), f"{prefix}astore": (2 + size, 0)}
    for prefix in "ilfda":
        size = width[prefix]
        table |= {f"{prefix}load": (0, size), f"{prefix}store": (size, 0), f"{prefix}return": (size, 0)}
    for prefix in "ilfd":
        size = width[prefix]
        table |= {prefix + op: (2 * size, size) for op in ("add", "sub", "mul", "div", "rem", "and", "or", "xor")}
        table |= {prefix + op: (size + 1, size) for op in ("shl", "shr", "ushr")}
        table |= {f"{prefix}neg": (size, size), f"{prefix}const": (0, size)}
        table |= {f"{prefix}2{target}": (size, width[target]) for target in "ilfdbcs"}
    return table


FIXED_EFFECTS = _fixed_effects()
"""Of the ops for which they depend on no operand."""


def stack_effect(instruction: Instruction, pool: ConstantPool) -> tuple[int, int]:
    op = instruction.op
    if op in FIXED_EFFECTS:
        return FIXED_EFFECTS[op]
    if op == "multianewarray":
        return instruction.extra, 1
    descriptor = (pool.dynamic if op == "invokedynamic" else pool.member)(instruction.operand).descriptor
    receiver = 0 if op.endswith(("static", "dynamic")) else 1
    if op.startswith("invoke"):
        parameters, returns = method_type(descriptor)
        return receiver + sum(map(slots, parameters)), slots(returns)
    return (receiver, slots(descriptor)) if op.startswith("get") else (receiver + slots(descriptor), 0)


def jump_targets(instruction: Instruction) -> Iterator[int]:
    if instruction.op in JUMPS or instruction.op == "switch":
        yield instruction.operand
        yield from (instruction.cases or {}).values()
