"""Opening the JSON documents that users keep: saved reports and baselines."""

from collections.abc import Iterable
from typing import TypeVar

import msgspec
from msgspec import Struct

from layoutinspect.errors import InputError
from layoutinspect.files import PathLike, read_text

SCHEMA = 1
MAX_MEBIBYTES = 2048

T = TypeVar("T")


class _Versioned(Struct):
    schema: int


def read_document(path: PathLike, shape: type[T], what: str, remedy: str) -> T:
    """Keys that `shape` lacks are passed over, so that a later release may add some."""
    text = read_text(path, what, MAX_MEBIBYTES)
    try:
        schema = msgspec.json.decode(text, type=_Versioned).schema
        if schema != SCHEMA:
            raise InputError(f"{path}: it has schema {schema}, and this release reads {SCHEMA}; upgrade layoutinspect")
        return msgspec.json.decode(text, type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        cause = "it has an unresolved merge conflict" if "\n<<<<<<< " in text else error if text else "it is empty"
        raise InputError(f"{path}: not {what}: {cause}; {remedy}") from None


def spec_key(spec: str) -> str:
    """`--vm` texts that differ only in their spaces name one VM."""
    return " ".join(spec.split())


def quoted(specs: Iterable[str]) -> str:
    return ", ".join(f'"{spec}"' for spec in specs) or "no VM"
