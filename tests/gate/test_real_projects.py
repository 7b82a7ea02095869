"""The Maven sample, and Netty and JCTools against what real JVMs say."""

import os
import shutil
import subprocess
import sysconfig
import zipfile
from itertools import combinations, product

import pytest

import layoutinspect as li
from layoutinspect.classpath.jdk import JavaHome
from layoutinspect.inspection.verify.probe import observe
from tests.support.builds import COMPACT
from tests.support.cli import cli_json
from tests.support.outside import ROOT, home_for, jar, java_home, jvm_flags, program

WRITTEN_BY_QUEUES = {
    *("producerLimit", "producerBuffer", "producerMask", "producerBufferLimit", "producerChunk", "producerChunkIndex"),
    *("consumerBuffer", "consumerMask", "consumerChunk", "cChunk", "blocked", "producerIndexCache", "lookAheadStep"),
    *("producerQueueLimit",),
}
VMS = ["8", "11", "17", COMPACT]


def test_the_maven_sample(tmp_path):
    project = shutil.copytree(ROOT / "samples" / "ci", tmp_path / "my project", ignore=shutil.ignore_patterns("target"))
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = os.environ | {"PATH": path}
    # Maven stays on the machine's own Java, which trusts the machine's certificates but may lack a compiler.
    compiler = ["-Dmaven.compiler.fork=true", f"-Dmaven.compiler.executable={java_home(17) / 'bin' / 'javac'}"]

    def verify(*options):
        command = [program("mvn"), "-B", "verify", *compiler, *options]
        return subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)

    done = verify("-Dlayout.options=--update")
    assert done.returncode == 0, done.stdout
    baselines = (each / "layout-baseline.json" for each in (project, ROOT / "samples" / "ci"))
    assert len({each.read_text() for each in baselines}) == 1
    assert "Passed: 2 rules on 2 VMs" in verify().stdout

    source = project / "src/main/java/com/acme/cache/Entry.java"
    source.write_text(source.read_text().replace("    Object value;", "    Object value;\n    int hash;"))
    done = verify()
    on_17, _, on_compact = done.stdout.partition(f"VM {COMPACT}:")
    assert done.returncode == 1
    assert "FAIL" not in on_17
    assert "com.acme.cache.Entry: it grew from 16 to 24 bytes" in on_compact
    assert "added int hash" in on_compact
    assert "added int hash" in (project / "target" / "layout.xml").read_text()
    assert li.layout_of(project / "target/classes/com/acme/cache/Entry.class", "17").size == 24


def ask_jvm(vm, jars, target):
    """The size and field offsets of each class of `target` that the JVM loads, with nothing taken from our layouts."""
    files, wanted = {}, []
    for path in jars:
        with zipfile.ZipFile(path) as archive:
            entries = [each for each in archive.namelist() if each.endswith(".class") and "-" not in each]
            found = {each[:-6].replace("/", "."): archive.read(each) for each in entries}
        files |= found
        wanted += found if path == target else ()
    answers = observe(JavaHome(home_for(vm)), jvm_flags(vm), files, wanted)
    return {name: each for name, each in answers.items() if not each.error}


@pytest.mark.parametrize("vm", VMS)
def test_two_releases_of_netty(vm):
    releases = [
        [jar(f"io.netty:netty-{part}:4.1.{number}.Final") for part in ("buffer", "common")] for number in (68, 115)
    ]
    (old, old_library), (new, new_library) = releases
    (result,) = li.diff(old, new, vm, old_classpath=old_library, new_classpath=new_library)
    before, after = (ask_jvm(vm, jars, jars[0]) for jars in releases)
    resized = {name: (before[name].size, after[name].size) for name in before.keys() & after.keys()}
    resized = {name: sizes for name, sizes in resized.items() if sizes[0] != sizes[1]}
    assert result.complete
    assert len(resized) >= 5
    assert {each.name: (each.old_size, each.new_size) for each in result.changed if each.growth} == resized
    assert all(after[each.name].size == each.new_size and each.name not in before for each in result.added)
    assert all(before[each.name].size == each.old_size and each.name not in after for each in result.removed)
    for change in result.changed:
        own = [{each.name for each in side[change.name].fields if not each.is_static} for side in (before, after)]
        added = {each.name for each in change.fields if each.declared_by == change.name and each.change == "added"}
        assert added <= own[1] - own[0]
        assert change.fields or not change.growth
    for path, library in releases:
        assert li.verify(path, vm, classpath=library, java_home=home_for(vm))[0].mismatches == []


@pytest.mark.parametrize("vm", VMS)
@pytest.mark.parametrize("line", [64, 128])
def test_the_queues_of_jctools(tmp_path, vm, line):
    path = jar("org.jctools:jctools-core:4.0.5")
    hot = ["producerIndex", "consumerIndex"]
    layouts = {each.name: each for each in li.report(path, vm)[0].classes if each.kind == "class"}
    queues = [name for name, each in layouts.items() if set(hot) <= {field.name for field in each.fields}]
    config = tmp_path / "rules.toml"
    config.write_text(f"vms = {vm!r}\n[[rule]]\nclasses = {queues}\nisolate = {hot}\nline = {line}")
    verdicts = cli_json("check", path, "--config", config, status=1)[0]["rules"][0]["verdicts"]
    real = ask_jvm(vm, [path], path)

    def is_isolated(name):
        fields = (each for field in map(layouts[name].field, hot) for each in real[field.declared_by].fields)
        offsets = {each.offset for each in fields if each.name in hot}
        spots = [(8 if vm == COMPACT else 12) - 1, *offsets, real[name].size]
        owners = {field.declared_by for field in layouts[name].fields} & real.keys()
        others = [each.offset for owner in owners for each in real[owner].fields if each.name in WRITTEN_BY_QUEUES]
        pairs = [*combinations(spots, 2), *product(offsets, others)]
        return not any((start + a) // line == (start + b) // line for start in range(0, line, 8) for a, b in pairs)

    found = {each["name"]: each["passed"] for each in verdicts}
    assert found == {name: is_isolated(name) for name in queues}
    assert len(found) > 30
    assert found["org.jctools.queues.MpscArrayQueue"]
    assert not found["org.jctools.queues.unpadded.MpscUnpaddedArrayQueue"]
    assert li.verify(path, vm, java_home=home_for(vm))[0].mismatches == []
