"""From a class name as people type it to the binary name."""

import re
from collections.abc import Iterable

from layoutinspect.classfile.lambdas import INFIX
from layoutinspect.classpath.jdk import IndexSource
from layoutinspect.classpath.loader import ClassPath
from layoutinspect.errors import ClassNotFoundError, some_of

# `List` means java.util.List to everyone, although java.awt has one too.
_FAMILIAR_PACKAGES = ("java.util", "java.util.concurrent", "java.io", "java.time")
_MAX_SUGGESTIONS = 5
_TYPE_ARGUMENTS = re.compile(r"\s*<[\w\s.,?&$\[\]]*>")
_NO_CLASS_NAMES = {
    r"^\w+://": "this is a URL; download the file, and give its path",
    r"^[\w.-]{2,}(:[\w.-]+){1,4}$": (
        "this is a Maven coordinate, and nothing is downloaded;"
        " get the jar with `mvn dependency:copy -Dartifact=COORDINATE`, and give its path"
    ),
    r"\$\$Lambda": "this is a lambda, whose class the JVM makes as it runs; only `show` and `report` take one",
    r"\$Proxy[0-9]+$": "this is a proxy, whose class the JVM makes as it runs; there is no class file to read",
    r"^\[|^L.+;$": "this is a descriptor; write the type as in Java, such as java.lang.String or int[10]",
    r"\[": "not an array that Java can make; write its length as in int[10], int[1_000] or int[2][5]",
    r"[\s<>]": "no such file, and a class name has nothing after it; give one class as each target",
}


def resolve_name(typed: str, classes: ClassPath) -> str:
    """Accepts `java.util.HashMap`, `Map.Entry`, `a/b/Outer$Inner` and `HashMap<K,V>`."""
    name = typed.strip().removesuffix(".class").replace("/", ".")
    while _TYPE_ARGUMENTS.search(name):
        name = _TYPE_ARGUMENTS.sub("", name)
    for candidate in (typed, *_nestings(name)):
        if "/" not in candidate and classes.find(candidate):
            return candidate
    for form, what in _NO_CLASS_NAMES.items():
        if re.search(form, typed.strip() if "/" in form else name):
            raise ClassNotFoundError(f"{typed}: {what}")
    user_names = list(classes.user_names())
    matches = _ending_in(name, user_names)
    if not matches:
        for candidate in _nestings("java.lang." + name):
            if classes.find(candidate):
                return candidate
        matches = _most_familiar(_ending_in(name, classes.jdk_names()))
    if len(matches) == 1:
        return matches[0]
    if matches:
        more = ", ..." if len(matches) > _MAX_SUGGESTIONS else ""
        raise ClassNotFoundError(f"{typed} is ambiguous: it could be {', '.join(matches[:_MAX_SUGGESTIONS])}{more}")
    similar = _similar(name, [*user_names, *classes.jdk_names()])
    if "/" in typed:  # more likely a path, unless all of it is close to a class
        similar = [each for each in similar if each.startswith(name.partition(".")[0] + ".")]
    hint = f"did you mean {' or '.join(similar)}?" if similar else "a class of your own needs -cp"
    raise ClassNotFoundError(f"{typed}: no such file or class; {hint}")


def resolve_lambdas(typed: str, classes: ClassPath) -> list[str]:
    """A whole name gives that lambda, and its leading parts, such as `Foo$$Lambda$sort`, all that have them."""
    typed_host, _, rest = typed.strip().partition(INFIX)
    try:
        host = classes.find(resolve_name(typed_host, classes))
    except ClassNotFoundError as error:
        raise ClassNotFoundError(f"{typed}: a lambda is read from the class that it is written in; {error}") from None
    assert host is not None
    if isinstance(host.source, IndexSource):
        raise ClassNotFoundError(f"{typed}: the embedded JDK index has no lambdas; give --java-home")
    names = sorted(each.shape.name for each in classes.lambdas_of(host))
    wanted = host.shape.name + INFIX + rest.removesuffix("$")
    if matches := [wanted] if wanted in names else [name for name in names if name.startswith(wanted + "$")]:
        return matches
    known = f"it has {some_of(names, _MAX_SUGGESTIONS)}" if names else "none of its lambdas captures anything"
    raise ClassNotFoundError(f"{typed}: {host.shape.name} has no such lambda; {known}")


def _nestings(name: str) -> Iterable[str]:
    """`a.B.C`, then `a.B$C`, then `a$B$C`."""
    for _ in range(min(name.count("."), 16) + 1):
        yield name
        name = "$".join(name.rsplit(".", 1))


def _ending_in(name: str, names: Iterable[str]) -> list[str]:
    """Names with leading packages left out, or else with outer classes left out too."""
    tail = "." + name.replace("$", ".")
    last = tail.rpartition(".")[2]
    matches = sorted(
        {found for found in names if found.endswith(last) and f".{found}".replace("$", ".").endswith(tail)}
    )
    return [found for found in matches if f".{found}"[-len(tail)] == "."] or matches


def _most_familiar(names: list[str]) -> list[str]:
    for package in _FAMILIAR_PACKAGES:
        if familiar := [name for name in names if name.rpartition(".")[0] == package]:
            return familiar
    return [name for name in names if name.startswith("java.")] or names


def _similar(name: str, names: list[str]) -> list[str]:
    from difflib import SequenceMatcher, get_close_matches

    def simple(full: str) -> str:
        return full.replace("$", ".").rpartition(".")[2].lower()

    close = get_close_matches(simple(name), {simple(known) for known in names}, n=3, cutoff=0.8)
    candidates = sorted({known for known in names if simple(known) in close})

    def rank(known: str) -> tuple[float, int, bool, int]:
        likeness = SequenceMatcher(None, name, known).ratio() if "." in name else 0
        return -likeness, close.index(simple(known)), known.startswith(("sun.", "com.sun.", "jdk.")), len(known)

    return sorted(candidates, key=rank)[:3]
