"""`init` and the recipes, with the real Maven and Gradle."""

import json
import re
from pathlib import Path

import layoutinspect as li
from tests.support.cli import cli, cli_json, failure
from tests.support.outside import ROOT
from tests.support.projects import edit, enter_sample, gradle, maven, write

NODE = "core/src/main/java/com/acme/core/Node.java"
PLANTED = f"added long planted (inherited from Node).\n        At {NODE}:5"


def plant():
    edit(NODE, "next;", "next;\n    long planted;")


def baseline():
    return json.loads(Path("layout-baseline.json").read_text())["classes"]


def start_anew():
    """Gives the sample's baseline."""
    committed = baseline()
    Path("layout-baseline.json").unlink()
    Path("layoutinspect.toml").unlink()
    return committed


def test_the_maven_recipe(tmp_path, monkeypatch):
    mvn = maven(monkeypatch)
    enter_sample("maven", tmp_path, monkeypatch)
    assert "Passed: 1 rule on 2 VMs" in mvn("verify")
    committed = start_anew()
    assert "3 classes in 2 modules" in cli("init").stdout
    assert baseline() == committed
    plant()
    assert "Node.java is newer than its class; run `mvn compile`" in failure("check")
    said = mvn("verify", status=1)
    assert PLANTED in said
    assert re.findall(r"```text\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[0] in said
    assert "added long planted" in Path("layout-gate/target/layout.xml").read_text()


def pom(folder, body="", parent=".."):
    inherited = f"<groupId>com.acme</groupId><version>1.0</version><relativePath>{parent}</relativePath>"
    name = Path(folder).name.replace(" ", "-")
    head = f"<modelVersion>4.0.0</modelVersion><parent><artifactId>parent</artifactId>{inherited}</parent>"
    write(f"{folder}/pom.xml", f"<project>{head}<artifactId>{name}</artifactId>{body}</project>")


def needs(coordinates):
    parts = zip(("groupId", "artifactId", "version", "scope"), coordinates.split(":"), strict=False)
    return f"<dependency>{''.join(f'<{tag}>{text}</{tag}>' for tag, text in parts)}</dependency>"


def test_an_unusual_maven_reactor_that_was_only_compiled(tmp_path, monkeypatch):
    mvn = maven(monkeypatch)
    enter_sample("maven", tmp_path, monkeypatch)
    start_anew()
    profiles = "".join(
        f"<profile><id>{each}</id><modules><module>{each}</module></modules></profile>" for each in ("group", "off")
    )
    edit(
        "pom.xml",
        "<module>layout-gate</module>",
        "<module>texts</module><module>api</module><module>slf4j-api</module>",
    )
    edit("pom.xml", "</build>", f"</build><profiles>{profiles}</profiles>")
    edit("cache/pom.xml", "3.17.0", "${lang}")
    write(".mvn/maven.config", "-Dlang=3.17.0")
    pom("slf4j-api", "<groupId>org.slf4j</groupId>")
    write("slf4j-api/src/main/java/org/slf4j/Logger.java", "package org.slf4j; interface Logger {}")
    pom(
        "texts",
        f"<dependencies>{needs('org.slf4j:slf4j-api:1.0')}{needs('org.slf4j:slf4j-nop:1.7.36:runtime')}</dependencies>",
    )
    write("texts/src/main/resources/Template.java", "class Template {}")
    pom("api")
    write("api/src/main/java/module-info.java", "module api {}")
    pom("group", "<packaging>pom</packaging><modules><module>deep one</module></modules>")
    pom(
        "group/deep one",
        f"""<dependencies>{needs("com.acme:cache:1.0")}</dependencies>
        <build><directory>../../out</directory><sourceDirectory>code</sourceDirectory>
        <plugins><plugin><artifactId>maven-compiler-plugin</artifactId>
        <configuration><excludes><exclude>**/Off*.java</exclude></excludes></configuration></plugin></plugins></build>""",
        "../..",
    )
    write("group/deep one/code/Misplaced.java", "package d; class Deep extends com.acme.cache.Entry { long more; }")
    write("group/deep one/code/d/Off.java", "package d; class Off {}")
    mvn("-Pgroup", "compile")

    said = cli("init", "--build-arg=-Pgroup").stdout
    assert "deep-one   out/classes" in said
    assert "The profile off is off, which leaves out off" in said
    assert {name: each["size"] for name, each in baseline().items() if "size" in each} == {
        "com.acme.cache.Entry": [24, 16],
        "com.acme.cache.Hits": [32, 24],
        "com.acme.core.Node": [16, 16],
        "d.Deep": [32, 24],
    }
    assert not any(str(tmp_path) in each.read_text() for each in Path().glob("layout*.*"))

    write(".mvn/maven.config", "-Dlang=3.12.0")
    assert cli_json("show", "Hits")[0]["classes"][0]["size"] == 32
    answer = Path("target/layoutinspect/build.json").read_text()
    assert "commons-lang3-3.12.0.jar" in answer
    assert "slf4j-nop-1.7.36.jar" in answer
    assert "slf4j-api-1.7.36.jar" not in answer  # the module takes its place


def test_the_gradle_recipe_and_then_an_unusual_build(tmp_path, monkeypatch):
    with gradle(tmp_path, monkeypatch) as run:
        enter_sample("gradle", tmp_path, monkeypatch)
        assert "Passed: 1 rule on 2 VMs" in run("checkLayouts")
        committed = start_anew()
        cli("init")
        assert baseline() == committed

        Path(NODE).touch()
        assert "compileJava UP-TO-DATE" in run(":core:classes")
        cli("check")
        plant()
        assert "Node.java is newer than its class; run `gradle classes`" in failure("check")
        assert PLANTED in run("checkLayouts", status=1)

        edit("settings.gradle.kts", '"cache")', '"cache", "x")\nproject(":x").projectDir = file("far/a way")')
        write("gradle.properties", "org.gradle.configuration-cache=true\norg.gradle.parallel=true")
        write(
            "far/a way/build.gradle",
            """plugins { id 'groovy' }
            layout.buildDirectory = file('../../out')
            sourceSets.main.java.exclude '**/Off.java'
            dependencies {
                implementation localGroovy(), project(':cache'), 'org.slf4j:slf4j-api:1.7.30'
                runtimeOnly 'org.slf4j:slf4j-nop:1.7.36'
            }""",
        )
        write("far/a way/src/main/java/Off.java", "class Off {}")
        write("far/a way/src/main/groovy/g/Loose.groovy", "package g\nclass Loose extends com.acme.cache.Entry {}")
        assert ":x is not compiled" in failure("check")
        run("classes")
        accepted = {each.name for each in li.check(update=True)[0].accepted}
        assert accepted == {"g.Loose", "com.acme.core.Node", "com.acme.cache.Entry"}
        assert baseline()["g.Loose"]["module"] == "out/classes/groovy/main"
        answer = Path("build/layoutinspect/build.json").read_text()
        assert ("slf4j-api-1.7.36.jar" in answer, "slf4j-api-1.7.30.jar" in answer) == (True, False)  # what ships
