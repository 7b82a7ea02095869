"""Choosing classes by globs on their binary names."""

import re
from collections.abc import Callable, Iterable
from fnmatch import translate

from msgspec import Struct


class Filter(Struct, frozen=True, omit_defaults=True):
    """`*` matches any text, dots included. With nothing to include, everything is."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.include or self.exclude)

    def apply(self, names: Iterable[str]) -> list[str]:
        if self.include and "*" not in self.include:
            names = filter(_matcher(self.include), names)
        if self.exclude:
            excluded = _matcher(self.exclude)
            names = (name for name in names if not excluded(name))
        return list(names)


def matches_any(glob: str, names: Iterable[str]) -> bool:
    return any(map(_matcher([glob]), names))


def no_match(glob: str, names: Iterable[str]) -> str:
    """Says so, with the glob that may have been meant."""
    from difflib import get_close_matches

    known = list(names)
    dotted = glob.strip().removesuffix(".class").removesuffix(".java").replace("/", ".")
    guesses = dotted, "$".join(dotted.rsplit(".", 1)), f"*.{dotted}", f"{dotted}.*"
    meant = [guess for guess in guesses if matches_any(guess, known)]
    if not meant:
        packages = {f"{name.rpartition('.')[0]}.*" for name in known}
        meant = get_close_matches(dotted[:200], sorted(packages) if "*" in glob else known, n=1, cutoff=0.85)
    return f'"{glob}" matches no class' + (f'; did you mean "{meant[0]}"?' if meant else "")


def _matcher(globs: Iterable[str]) -> Callable[[str], object]:
    return re.compile("|".join(map(translate, globs))).match
