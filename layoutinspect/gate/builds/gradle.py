"""Asking Gradle, through the init script beside this file."""

import os
from pathlib import Path

import msgspec

from layoutinspect.gate.builds.model import SOURCE_SUFFIXES, Answer, Tool

# The script looks at the project while its task runs, which these features forbid.
_SWITCHED_OFF = ("configuration-cache", "unsafe.configuration-cache", "unsafe.isolated-projects", "configureondemand")


class Gradle(Tool):
    title = "Gradle"
    command = "gradle"
    wrappers = ("gradlew", "gradlew.bat")
    markers = ("settings.gradle.kts", "settings.gradle", "build.gradle.kts", "build.gradle")
    output = "build"
    goal = "classes"
    build_files = r"(?!layoutinspect).*\.(gradle|kts|properties|props|toml|lock|lockfile|jar)|(?i:version).*"
    variables = ("JAVA_HOME", "GRADLE_", "ORG_GRADLE_PROJECT_")

    def ask(self, scratch: Path) -> Answer:
        self.run(
            *("--quiet", "--warning-mode=none", "--init-script", str(Path(__file__).with_name("describe.gradle"))),
            *(f"-Dorg.gradle.{feature}=false" for feature in _SWITCHED_OFF),
            f"-PlayoutinspectAnswers={scratch}",
            "layoutinspectDescribe",
        )
        parts = [msgspec.json.decode(file.read_bytes(), type=Answer) for file in scratch.glob("*.json")]
        modules = sorted((module for part in parts for module in part.modules), key=lambda module: module.name)
        for module in modules:
            module.idle = [each for each in module.idle if each.endswith(SOURCE_SUFFIXES)]
        logic = sorted({folder for part in parts for folder in part.logic})
        return Answer(modules=modules, logic=logic, floats=any(part.floats for part in parts))

    def settings_files(self) -> list[Path]:
        home = Path(os.environ.get("GRADLE_USER_HOME") or Path("~/.gradle").expanduser())
        above = (folder / name for folder in self.root.parents for name in (*self.markers, "gradle.properties"))
        return [home / "gradle.properties", *sorted(home.glob("init.gradle*")), *sorted(home.glob("init.d/*")), *above]
