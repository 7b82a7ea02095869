"""`footprint -e`: a piece of Java as a factory."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from layoutinspect.classfile.descriptors import OBJECT
from layoutinspect.classpath.compiling import compiled
from layoutinspect.classpath.jdk import installed_jdk
from layoutinspect.errors import InputError
from layoutinspect.workspace import Options, VMs, Workspace

OWNER, FACTORY = "FootprintExpression", "make"

_PACKAGES = ("util", "util.concurrent", "util.concurrent.atomic", "util.function", "util.stream")
_IMPORTS = re.compile(r"(?:\s*import\s+[\w\s.*$]+;)*")
_TEXTS_AND_COMMENTS = re.compile(r'''""".*?"""|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|//[^\n]*|/\*.*?\*/''', re.DOTALL)
_INNERMOST_BRACKETS = re.compile(r"\([^(){}]*\)|\{[^(){}]*\}")
_STATEMENT_START = re.compile(r"\s*(\{|(if|for|while|do|try|throw|return|synchronized)\b)")


def with_expression(code: str, vms: VMs, options: Options, is_live: bool) -> Options:
    """The same options, with a class path on which `OWNER#FACTORY` runs the code."""
    imports = _IMPORTS.match(code)
    assert imports
    body = code[imports.end() :].strip()
    if not body:
        raise InputError("-e is empty; give a Java expression, or statements with return")
    start, end = ("", "") if _is_statements(body) else ("return", ";")
    if end:
        body = body.removesuffix(";")
    elif not body.endswith((";", "}")):
        end = ";"
    # All that we add is on the first and the last line, so javac quotes only the user's own text.
    head = " ".join(
        [*imports[0].split(), *(f"import java.{each}.*;" for each in _PACKAGES), f"public class {OWNER} {{"]
    )
    text = f"{head} public static Object {FACTORY}() throws Throwable {{ {start}\n{body}\n{end}}}}}\n"
    workspace = Workspace(OBJECT, vms, **options | {"java_home": options.get("java_home") or installed_jdk()})
    if workspace.home is None:
        raise InputError("-e needs a JDK to compile it; give --java-home, or set JAVA_HOME")
    paths = workspace.classes(workspace.vms[0]).paths
    oldest = min(each.machine.release for each in workspace.vms)
    previews = is_live and workspace.vms[0].machine.enables_preview and oldest == workspace.home.release
    with TemporaryDirectory(prefix="layoutinspect-") as folder:
        source = Path(folder, f"{OWNER}.java")
        source.write_text(text, "utf-8")
        try:
            classes = compiled([source], paths, workspace.home.root, oldest, previews)
        except InputError as error:
            place = re.compile(rf"{re.escape(str(source))}(:[0-9]+)?")
            refusal = InputError(place.sub("-e", str(error)))
            refusal.stack = [place.sub("-e", line) for line in error.stack]
            raise refusal from None
    return options | {"classpath": [classes, *map(Path, paths)], "java_home": workspace.home.root}


def _is_statements(code: str) -> bool:
    """A `return` or a `;` inside a lambda or an anonymous class does not make it so."""
    code = _TEXTS_AND_COMMENTS.sub(" ", code)
    outermost, changes = code, 1
    while changes:
        outermost, changes = _INNERMOST_BRACKETS.subn(" ", outermost)
    return bool(_STATEMENT_START.match(code) or re.search(r"\breturn\b|;\s*\S", outermost))
