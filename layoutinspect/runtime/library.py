"""What the class library of each release expects of its VM."""

from typing import NamedTuple


class Library(NamedTuple):
    has_modules: bool
    explains_bad_indices: bool
    """Whether failed array accesses and casts come with long messages."""
    explains_monitors: bool
    shares_concatenated_characters: bool
    """Whether `"" + text` is a new String around the same array."""
    explains_nulls: bool
    keeps_initialiser_errors: bool
    """Whether the NoClassDefFoundError for an erroneous class has a cause."""
    counts_arguments: bool
    """Whether a reflective call with the wrong number of arguments says how many it wants."""
    has_access_contexts: bool
    constant_pool_holder: str
    """The field through which a reflective ConstantPool finds its class."""
    version_prefix: str
    backtrace_slots: int
    """The length of the Object[] at the head of each piece of a throwable's backtrace."""
    backtrace_link: int
    """Which of its elements leads to the next piece."""
    backtrace_arrays: tuple[str, ...]
    """The element types of the arrays that it starts with: a descriptor, `object` or a machine `word`."""


def library_of(release: int) -> Library:
    return Library(
        has_modules=release >= 9,
        explains_bad_indices=release >= 11,
        explains_monitors=release >= 13,
        shares_concatenated_characters=release >= 13,
        explains_nulls=release >= 15,
        keeps_initialiser_errors=release >= 17,
        counts_arguments=release >= 18,
        has_access_contexts=release < 24,
        constant_pool_holder="vmholder" if release >= 26 else "constantPoolOop",
        version_prefix="1." if release == 8 else "",
        backtrace_slots=4 if release >= 28 else 7 if release >= 19 else 6 if release >= 14 else 5,
        backtrace_link=2 if release >= 28 else 5 if release >= 19 else 4,
        backtrace_arrays=("J", "object") if release >= 28 else ("S", "I", "object", "word" if release >= 10 else "S"),
    )
