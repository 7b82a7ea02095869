"""Asking Maven: the effective POMs give the modules, and a stand-in of the reactor gives their class paths."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from layoutinspect.gate.builds.model import Answer, Module, Tool, ToolError, sources_below

_EFFECTIVE_POM = "org.apache.maven.plugins:maven-help-plugin:3.5.1:effective-pom"
_CLASS_PATH = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"
_CLASS_PATH_FILE = "classpath.txt"
_FOR_RESOLVING = ("groupId", "artifactId", "version", "dependencyManagement", "repositories", "pluginRepositories")
_LANGUAGE_PLUGINS = {"kotlin": "kotlin", "scala": "scala", "gmaven": "groovy", "groovy": "groovy"}
_ADDED_ROOTS = ("sources/source", "sourceDirs/*", "sourceDir", "compileSourceRoots/*")
_FLOATING = re.compile(r".*,.*|LATEST|RELEASE")
_ANT_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class Maven(Tool):
    title = "Maven"
    command = "mvn"
    wrappers = ("mvnw", "mvnw.cmd")
    markers = ("pom.xml",)
    output = "target"
    goal = "compile"
    build_files = r"(?!dependency-reduced|\.flattened).*pom.*\.xml"
    variables = ("JAVA_HOME", "MAVEN_ARGS", "MAVEN_OPTS", "MAVEN_CONFIG")

    def ask(self, scratch: Path) -> Answer:
        self.run("--batch-mode", "--quiet", _EFFECTIVE_POM, f"-Doutput={scratch / 'effective.xml'}")
        projects = self._read(scratch / "effective.xml")
        modules = [_module(each) for each in projects]
        versions = {_key(each): _text(each, "version") for each in projects}
        outside = [each for project in projects for each in _needed(project) if not _is_sibling(each, versions)]
        if any(map(_needed, projects)):
            reactor = _write_stand_in(projects, versions, scratch)
            options = (f"-Dmdep.outputFile={_CLASS_PATH_FILE}", "-DoutputEncoding=UTF-8")
            self.run("--batch-mode", "--quiet", "--file", str(reactor), _CLASS_PATH, *options)
            for number, module in enumerate(modules):
                entries = (scratch / str(number) / _CLASS_PATH_FILE).read_text("utf-8").strip().split(os.pathsep)
                for path in map(Path, filter(None, entries)):
                    if path.parent.parent.name == scratch.name:
                        module.libraries += modules[int(path.parent.name)].classes
                    elif path.suffix != ".pom":
                        module.libraries.append(str(path))
                module.libraries += _test_classes_for(projects[number], projects)
        return Answer(
            modules=modules,
            logic=[str(self.root / ".mvn")],
            floats=any(_FLOATING.fullmatch(_text(each, "version")) for each in outside),
            notes=[note for project in projects for note in _left_out(project)],
        )

    def settings_files(self) -> list[Path]:
        named = (self.root / each.rpartition("=")[2] for each in self.arguments if each.endswith(".xml"))
        return [Path("~/.m2/settings.xml").expanduser(), *named, *(folder / "pom.xml" for folder in self.root.parents)]

    def _read(self, file: Path) -> list[Element]:
        try:
            top = ElementTree.parse(file).getroot()
        except (OSError, ElementTree.ParseError):
            raise ToolError(f"{self.root}: Maven ended well, but wrote no effective POM that can be read") from None
        for element in top.iter():
            element.tag = element.tag.rpartition("}")[2]
        return [top] if top.tag == "project" else top.findall("project")


def _module(project: Element) -> Module:
    output = os.path.normpath(_text(project, "build/directory"))
    # An effective POM does not say where it is from, but hardly anyone moves this folder.
    scripts = Path(_text(project, "build/scriptSourceDirectory"))
    folder = scripts.parents[2] if scripts.match("src/main/scripts") else Path(output).parent
    module = Module(name=_text(project, "artifactId"), folder=os.path.normpath(folder), output=output)
    plugins = project.findall("build/plugins/plugin")
    compiling = [run for plugin in plugins for run in plugin.iter("execution") if _compiles(run)]
    if _text(project, "packaging") == "pom" and not compiling:
        return module
    roots = [_text(project, "build/sourceDirectory")]
    for plugin in plugins:
        name = _text(plugin, "artifactId")
        roots += (f"src/main/{language}" for start, language in _LANGUAGE_PLUGINS.items() if name.startswith(start))
    for run in compiling:
        roots += ((each.text or "").strip() for path in _ADDED_ROOTS for each in run.findall(f"configuration/{path}"))
    module.roots = list(dict.fromkeys(os.path.normpath(folder / each) for each in roots if each))
    module.classes = [os.path.normpath(_text(project, "build/outputDirectory"))]
    module.idle = [file for root in module.roots for file in _filtered_out(Path(root), compiling)]
    return module


def _compiles(execution: Element) -> bool:
    """Or adds a folder of sources. One that makes the versioned classes of a multi-release jar does not count."""
    goals = {goal.text for goal in execution.iter("goal")}
    is_off = _text(execution, "phase") == "none" or _text(execution, "configuration/multiReleaseOutput") == "true"
    goes_elsewhere = execution.find("configuration/outputDirectory") is not None
    return bool(goals & {"compile", "add-source"}) and not (is_off or goes_elsewhere)


def _filtered_out(root: Path, executions: list[Element]) -> Iterator[str]:
    """The sources that the includes and excludes of the compiler keep out."""
    filters = [(_ant(run, "includes"), _ant(run, "excludes")) for run in executions]
    if filters := [each for each in filters if any(each)]:
        for file in sources_below(root):
            path = Path(file).relative_to(root).as_posix()
            if not any(re.fullmatch(taken or ".*", path) and not re.fullmatch(left, path) for taken, left in filters):
                yield file


def _ant(execution: Element, tag: str) -> str:
    """Ant's globs as one regular expression."""
    globs = (re.sub(r"/$", "/**", (each.text or "").strip()) for each in execution.findall(f"configuration/{tag}/*"))
    pieces = (re.findall(r"\*\*/?|.", glob) for glob in globs)
    return "|".join("".join(_ANT_WILDCARDS.get(piece, re.escape(piece)) for piece in each) for each in pieces)


def _left_out(project: Element) -> Iterator[str]:
    active = {each.text for each in project.findall("modules/module")}
    for profile in project.findall("profiles/profile"):
        if others := [each.text or "" for each in profile.findall("modules/module") if each.text not in active]:
            name = _text(profile, "id")
            yield f'The profile {name} is off, which leaves out {", ".join(others)}; build-args = ["-P{name}"] adds it.'


def _write_stand_in(projects: list[Element], versions: Mapping[str, str], scratch: Path) -> Path:
    """Maven resolves a sibling's jar only in a run that compiles it. Here the modules need each other's POMs alone."""
    uses = {_key(it): [_key(each) for each in _needed(it) if _is_sibling(each, versions)] for it in projects}
    for number, project in enumerate(projects):
        pom = _pom()
        pom.extend(each for each in project if each.tag in _FOR_RESOLVING)
        SubElement(pom, "build").extend(project.findall("build/extensions"))
        dependencies, siblings = SubElement(pom, "dependencies"), _reached(_key(project), uses)
        for each in _needed(project):
            if _is_sibling(each, versions):
                kept = [part for part in each if part.tag not in ("type", "classifier", "version")]
                each = _element("dependency", type="pom", version=versions[_key(each)])
                each.extend(kept)
            else:
                _exclude(each, siblings)
            dependencies.append(each)
        (scratch / str(number)).mkdir()
        ElementTree.ElementTree(pom).write(scratch / str(number) / "pom.xml", "utf-8")
    top = _pom(groupId="layoutinspect", artifactId="stand-in", version="0")
    listed = SubElement(top, "modules")
    for number in range(len(projects)):
        SubElement(listed, "module").text = str(number)
    top.extend(projects[0].findall("pluginRepositories"))
    # Maven 4 refuses a -P that no POM declares.
    profiles = sorted({_text(each, "id") for project in projects for each in project.findall("profiles/profile")})
    SubElement(top, "profiles").extend(_element("profile", id=each) for each in profiles)
    ElementTree.ElementTree(top).write(scratch / "pom.xml", "utf-8")
    return scratch / "pom.xml"


def _reached(start: str, uses: Mapping[str, list[str]]) -> list[str]:
    reached = [start]
    for key in reached:
        reached += [each for each in uses[key] if each not in reached]
    return reached


def _exclude(library: Element, siblings: list[str]) -> None:
    """A library may need a release of a sibling. In the real build, the sibling takes its place."""
    exclusions = library.find("exclusions")
    if exclusions is None:
        exclusions = SubElement(library, "exclusions")
    for group, _, artifact in (each.partition(":") for each in siblings):
        exclusions.append(_element("exclusion", groupId=group, artifactId=artifact))


def _test_classes_for(project: Element, projects: list[Element]) -> list[str]:
    """Of the siblings whose test jars it compiles against."""
    needed = _needed(project)
    wanted = {
        _key(each) for each in needed if _text(each, "type") == "test-jar" or _text(each, "classifier") == "tests"
    }
    return [_text(each, "build/testOutputDirectory") for each in projects if _key(each) in wanted]


def _needed(project: Element) -> list[Element]:
    return [each for each in project.findall("dependencies/*") if _text(each, "scope") != "test"]


def _is_sibling(dependency: Element, versions: Mapping[str, str]) -> bool:
    wanted = _text(dependency, "version")
    return _key(dependency) in versions and (wanted == versions[_key(dependency)] or wanted.startswith(("[", "(")))


def _key(element: Element) -> str:
    return f"{_text(element, 'groupId')}:{_text(element, 'artifactId')}"


def _text(element: Element, path: str) -> str:
    return element.findtext(path, "").strip()


def _pom(**parts: str) -> Element:
    return _element("project", modelVersion="4.0.0", packaging="pom", **parts)


def _element(tag: str, **parts: str) -> Element:
    element = Element(tag)
    for name, text in parts.items():
        SubElement(element, name).text = text
    return element
