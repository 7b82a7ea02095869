"""Decoding a mark word that was copied from JOL or a debugger."""

import re
from collections.abc import Iterable

from layoutinspect.errors import InputError
from layoutinspect.vm.marks import Mark, MarkFormat
from layoutinspect.vm.model import VM
from layoutinspect.vm.registry import Registry
from layoutinspect.vm.spec import resolve_vm


def decode_mark(word: int | str, vm: str | VM = "", *, plugins: Iterable[object] = ()) -> Mark:
    resolved = vm if isinstance(vm, VM) else resolve_vm(vm, Registry(plugins))
    format = resolved.policy(MarkFormat)
    number, bits = parse_word(word) if isinstance(word, str) else word, 8 * format.size
    if not -(1 << bits - 1) <= number < 1 << bits:
        raise InputError(f"{word} does not fit the {bits}-bit mark word of {resolved.spec}")
    return format.decode(number % (1 << bits))


def parse_word(typed: str) -> int:
    """`0x...`, `0b...`, a whole word of hex digits, bytes in memory order as old JOL prints them, or a decimal."""
    text = re.sub(r"\(.*?\)|[_`]", "", typed).strip().lower()
    if re.fullmatch(r"[0-9a-f]{2}(\s+[0-9a-f]{2}){3}((\s+[0-9a-f]{2}){4})?", text):
        return int.from_bytes(bytes.fromhex(text), "little")
    if re.fullmatch(r"0x[0-9a-f]{1,32}l?|0b[01]{1,64}", text) and (len(text) != 16 or text[1] == "x"):
        return int(text.rstrip("l"), 0)
    if re.fullmatch(r"[1-9][0-9]{7}([0-9]{8})?", text):
        raise InputError(f"{typed} could be hex or decimal; write 0x{text} or {int(text):#x}")
    if re.fullmatch(r"-?[1-9][0-9]{0,19}", text):
        return int(text)
    if re.fullmatch(r"[0-9a-f]{1,16}", text):
        return int(text, 16)
    raise InputError(f"{typed!r} is not a mark word; write it as JOL does, such as 0x0000004617c26401")
