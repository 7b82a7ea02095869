"""Bytecode verification (JVMS 4.9, 4.10). It knows class files and `types.Class`, and nothing else of the runtime."""

from collections.abc import Callable

from layoutinspect.classfile.code import code_of
from layoutinspect.classfile.reader import ClassFile
from layoutinspect.errors import ClassFormatError
from layoutinspect.runtime.verifier.checking import StaleFrameError, check_types
from layoutinspect.runtime.verifier.inference import infer_types
from layoutinspect.runtime.verifier.method import Budget, LimitExceeded, Method
from layoutinspect.runtime.verifier.types import Class, Hierarchy, VerifyError

__all__ = ["LimitExceeded", "VerifyError", "verify"]

_FIRST_WITH_STACK_MAPS = 50


def verify(file: ClassFile, cls: Class, load: Callable[[str], Class]) -> None:
    """Raises VerifyError, ClassFormatError or LimitExceeded, or whatever `load` raises for a missing class."""
    if file.major_version >= _FIRST_WITH_STACK_MAPS:
        try:
            _verify_methods(file, Hierarchy(cls, load, infers=False))
            return
        except (VerifyError, StaleFrameError):
            if file.major_version > _FIRST_WITH_STACK_MAPS:  # in that one version they may be missing or stale
                raise
    _verify_methods(file, Hierarchy(cls, load, infers=True))


def _verify_methods(file: ClassFile, hierarchy: Hierarchy) -> None:
    check = infer_types if hierarchy.infers else check_types
    budget = Budget(len(file.data))
    for member in file.methods:
        method = None
        try:
            if code := code_of(file, member):
                method = Method(file, member, code, hierarchy, budget)
                check(method)
        except (VerifyError, ClassFormatError, LimitExceeded) as error:
            place = f" at bci {method.bci}" if method else ""
            raise type(error)(f"{file.name}.{member.name}{member.descriptor}{place}: {error}") from None
