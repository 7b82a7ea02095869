"""What people paste into `--vm`."""

import re
import subprocess

import pytest

from layoutinspect import VMError, resolve_vm
from layoutinspect.vm.spec import with_flags
from tests.support.cli import cli_json
from tests.support.outside import java, java_home, run


def node_size(vm):
    return cli_json("show", "HashMap.Node", f"--vm={vm}")[0]["classes"][0]["size"]


@pytest.mark.parametrize(
    ("vm", "size"),
    [
        ('17 "-XX:+UseG1GC -Xmx40g"', 40),
        ('17 " -XX:+UseG1GC -Xmx40g "', 40),
        ("17 -XX:+UseG1GC,-Xmx40g", 40),
        ('17 "-XX:+UseG1GC", "-Xmx40g"', 40),
        ("17 -J-Xmx40g", 40),
        ("17 -Xmx4g -jar app.jar -Xmx40g", 32),
        ("17 -jar -Xmx40g app.jar -Xmx4g", 40),
        ("17 -m app/com.acme.Main -Xmx40g", 32),
        ("17 -cp app.jar Main -Xmx40g", 32),
        ("17 -Dchild='-Xss1m -Xmx40g'", 32),
        ('17 -Dhome="C:\\a b\\" -Xmx40g -Dlogs="C:\\c\\"', 40),
        ("17 4242:\n-XX:MaxHeapSize=42949672960 -XX:+UseG1GC ", 40),
        ("17 Picked up JAVA_TOOL_OPTIONS: -Xmx40g", 40),
        ("/usr/lib/jvm/java-8-openjdk/bin/java -Xmx40g -jar app.jar", 48),
    ],
)
def test_every_word_goes_where_java_would_put_it(vm, size):
    assert node_size(vm) == size


def test_a_policy_in_a_quoted_group_is_used():
    assert resolve_vm('17 "-Xss1m +group-by-size"').placement.name == "group-by-size"


@pytest.mark.parametrize("base", ["temurin-21", "21-tem", "eclipse-temurin:21-jre", "jdk-21.0.2+13", "corretto@21"])
def test_names_of_builds(base):
    assert resolve_vm(base).machine.name == "HotSpot 21"


@pytest.mark.parametrize("base", ["17", "openj9"])
def test_properties(base):
    vm = resolve_vm(base + r""" -Dsize=1 -Dsize=4096 -Dbare -Dtext=' a=b ' -Djson="{\"a\": 1}" -jar a.jar -Dlate=1""")
    assert vm.machine.properties == {"size": "4096", "bare": "", "text": " a=b ", "json": '{"a": 1}'}


@pytest.mark.parametrize(
    "spec", ["17", "17 -Xmx4g -jar 'my app.jar' -Xmx1g", "17 -jar -Xmx4g a.jar", "17 java -Dx='a b' Main +fill-holes"]
)
def test_added_flags_reach_the_jvm(spec):
    before, after = resolve_vm(spec).machine, resolve_vm(with_flags(spec, "-Xmx40g")).machine
    assert (before.reference_size, after.reference_size) == (4, 8)
    assert after.properties == before.properties


def test_files_of_flags_are_read_as_java_reads_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "arguments").write_text('# -Xmx1g\n-Dp.a="x # y" -Dp.b="tab\\t, \\\n   joined"\n-XX:VMOptionsFile=more')
    (tmp_path / "more").write_text("-Dp.c='c d' -Xmx40g")
    (tmp_path / "settings").write_text("# comment\nObjectAlignmentInBytes=16\nMaxHeapSize=1g\n")
    vm = "17 @arguments -XX:Flags=settings"
    machine = resolve_vm(vm).machine
    assert (machine.alignment, machine.flags["MaxHeapSize"]) == (16, 40 << 30)

    command = [java_home(17) / "bin" / "java", *vm.split()[1:], "-XshowSettings:properties", "-XX:+PrintFlagsFinal"]
    real = subprocess.run([*command, "-version"], capture_output=True, text=True, check=True)
    assert machine.properties == dict(re.findall(r" (p\.\w) = (.*)", real.stderr))
    assert re.search(rf" MaxHeapSize += {40 << 30} .* ObjectAlignmentInBytes += 16 ", real.stdout, re.DOTALL)


def test_a_file_of_flags_that_names_itself(tmp_path):
    (tmp_path / "loop").write_text(f"@{tmp_path / 'loop'}")
    with pytest.raises(VMError, match="neither a JVM flag"):
        resolve_vm(f"17 @{tmp_path / 'loop'}")


@pytest.mark.parametrize(("flags", "size"), [([], 32), (["-Xmx40g"], 40), (["-XX:+UseZGC", "-Xmx256m"], 40)])
def test_the_output_of_jcmd(flags, size, tmp_path):
    main = "public static void main(String[] a) throws Exception { System.out.println(); System.in.read(); }"
    (tmp_path / "Wait.java").write_text(f"class Wait {{ {main} }}")
    tools = java_home(17) / "bin"
    command = [tools / "java", *flags, tmp_path / "Wait.java"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert node_size("17 " + run(tools / "jcmd", process.pid, "VM.flags")) == size


def test_common_options_are_passed_over():
    vm = (
        "17 -server -ea:com.acme... -dsa -verbose:gc -Xss512k -Xrs -Xshare:auto -Xcheck:jni -Xlog:disable -Xbatch"
        " -Xverify:all -Xnoclassgc --enable-preview --add-modules java.sql -showversion"
    )
    java(vm, "-version")
    assert node_size(vm) == 32
