"""Our layouts against real JVMs: from a recording everywhere, and live where the JVMs are installed."""

import layoutinspect
from layoutinspect.hotspot import releases
from tests.support.classwriter import F, write_class
from tests.support.cli import cli, cli_json, failure
from tests.support.outside import ROOT, SAMPLES, java_home, javac

JDKS = ["8", "11", "17", "20", "21", "22", "23", "24", "25", "25 -XX:+UseCompactObjectHeaders", "17 -d32"]
REAL_JARS = [
    ("com.google.guava:guava:33.4.0-jre", "com.google.guava:failureaccess:1.0.2"),
    ("io.netty:netty-common:4.1.115.Final",),
    ("org.jctools:jctools-core:4.0.5",),
    ("org.jetbrains.kotlin:kotlin-stdlib:2.1.0",),
    ("org.scala-lang:scala-library:2.13.15",),
]


def test_a_mismatch_exits_with_1(monkeypatch):
    home = java_home(17)
    monkeypatch.delitem(releases.INJECTIONS, "java.lang.String")
    (entry,) = cli_json("verify", "java.lang.String", "--java-home", home, status=1)
    assert {"name": "java.lang.String", "what": "offset of flags", "predicted": None, "actual": 18} in entry[
        "mismatches"
    ]


def test_no_inspected_code_and_no_agent_runs(tmp_path, monkeypatch):
    source = tmp_path / "Probe.java"
    source.write_text("public class Probe { long x; static { Runtime.getRuntime().halt(3); } }")
    classes = javac(17, [source], tmp_path / "classes")
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:-UseCompressedOops")
    result = cli("verify", classes, "--java-home", java_home(17), "--vm", "17 -javaagent:absent.jar -Dx=y")
    assert "1 class and the array types checked against the real JVM: 0 mismatches" in result.stdout


def test_the_boot_class_path_honours_contended(tmp_path):
    write_class(tmp_path, "a.Hot", [F("x", "J", contended="")])
    vm = f"17 -Xbootclasspath/a:{tmp_path}"
    assert layoutinspect.layout_of("a.Hot", vm).size == 280
    assert cli_json("verify", tmp_path, "--java-home", java_home(17), "--vm", vm)[0]["checked"] == 1


def test_a_class_that_the_jvm_refuses_is_named(tmp_path):
    write_class(tmp_path, "a.Lonely", interfaces=["a.Gone"])
    write_class(tmp_path, "a.Fine")
    result = cli("verify", tmp_path, "--java-home", java_home(17), status=2)
    assert "a.Lonely: the JVM did not load it: java.lang.NoClassDefFoundError: a/Gone" in result.stderr
    assert "1 class and" in result.stdout


def test_the_vm_must_be_the_java_homes():
    assert 'which is "17"' in failure("verify", SAMPLES, "--java-home", java_home(17), "--vm", "21")


def test_the_compiled_probe_is_current(tmp_path):
    folder = ROOT / "layoutinspect" / "inspection" / "verify"
    javac(8, [folder / "Probe.java"], tmp_path, "-g:none")
    assert (tmp_path / "Probe.class").read_bytes() == (folder / "Probe.class").read_bytes()
