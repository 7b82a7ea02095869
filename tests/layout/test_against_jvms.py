"""Our layouts and tables against real JVMs: recorded, on random classes, and on every class of the JDK."""

import pytest

import layoutinspect
from layoutinspect.inspection.verify.compare import mismatches
from layoutinspect.workspace import Workspace
from tests.support import hierarchies
from tests.support.outside import home_for, jar, java_home

JDKS = ["8", "11", "17", "20", "21", "22", "23", "24", "25", "25 -XX:+UseCompactObjectHeaders", "17 -d32"]
JDKS += ["26", "27", "28", "28 --enable-preview"]
REAL_JARS = [
    ("com.google.guava:guava:33.4.0-jre", "com.google.guava:failureaccess:1.0.2"),
    ("io.netty:netty-common:4.1.115.Final",),
    ("org.jctools:jctools-core:4.0.5",),
    ("org.jetbrains.kotlin:kotlin-stdlib:2.1.0",),
    ("org.scala-lang:scala-library:2.13.15",),
]


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    classes, recorded = hierarchies.recorded_classes(), hierarchies.read_recording()
    assert recorded.digest == hierarchies.digest(classes), "record again: python -m tests.support.hierarchies"
    return hierarchies.as_jar(tmp_path_factory.mktemp("recorded") / "classes.jar", classes), recorded.answers


@pytest.mark.parametrize("vm", hierarchies.VMS)
def test_recorded_answers(recording, vm):
    path, answers = recording
    workspace = Workspace(path, vm)
    assert not [each.error for each in answers[vm].values() if each.error]
    assert list(mismatches(workspace.layouts(workspace.vms[0]), answers[vm])) == []


def test_answers_of_another_vm_do_not_pass(recording):
    path, answers = recording
    workspace = Workspace(path, "25")
    found = {(each.name, each.what): each for each in mismatches(workspace.layouts(workspace.vms[0]), answers["11"])}
    moved = found["layout.Inheritance$Child", "offset of d"]
    assert (moved.predicted, moved.actual) == (14, 28)
    kinds = {each.what for each in mismatches(workspace.layouts(workspace.vms[0]), answers["8"])}
    assert {"vtable length", "itable length", "mirror size", "offset of mapped reference 1"} <= kinds


@pytest.mark.parametrize("vm", hierarchies.VMS + hierarchies.VMS_WITHOUT_INDEX)
def test_random_hierarchies_live(tmp_path, vm):
    classes = hierarchies.random_classes(seed=vm, count=1200, events=vm.split()[0] not in ("9", "10"))
    (result,) = layoutinspect.verify(hierarchies.as_jar(tmp_path / "random.jar", classes), vm, java_home=home_for(vm))
    assert (result.checked, result.mismatches[:5], result.complete) == (1200, [], True)


@pytest.mark.parametrize("vm", ["8", "9", "10", "11", "17", "21", "25", "28", "17 -d32"])
def test_random_dispatch_tables_live(tmp_path, vm):
    types = hierarchies.random_dispatch(seed=vm, count=3000)
    (result,) = layoutinspect.verify(hierarchies.as_jar(tmp_path / "random.jar", types), vm, java_home=home_for(vm))
    assert (result.checked, result.mismatches[:5], result.complete) == (3000, [], True)


@pytest.mark.parametrize("vm", JDKS)
def test_every_class_of_the_jdk(vm):
    (result,) = layoutinspect.verify(vm=vm, java_home=home_for(vm))
    assert (result.mismatches[:5], result.complete) == ([], True)
    assert result.checked > 20_000


@pytest.mark.parametrize(
    ("release", "at_least"), [(9, 30_000), (10, 30_000), ("8.0.144", 23_000), ("11.0.1", 30_000), ("21.0.4", 27_000)]
)
def test_every_class_that_loads_on_older_builds(release, at_least):
    (result,) = layoutinspect.verify(java_home=java_home(release))
    assert result.mismatches[:5] == []
    assert all(problem.source.startswith(("org.graalvm.", "jdk.")) for problem in result.problems)
    assert result.checked > at_least


@pytest.mark.parametrize("vm", ["8", "11", "17", "21", "25", "25 -XX:+UseCompactObjectHeaders"])
def test_real_jars(vm):
    paths = [jar(each) for group in REAL_JARS for each in group]
    (result,) = layoutinspect.verify(paths, vm, java_home=home_for(vm))
    assert result.mismatches[:5] == []
    assert result.checked > 6_500


def test_spring_boot_application():
    (result,) = layoutinspect.verify(jar("io.zipkin:zipkin-server:3.4.3:slim"), java_home=java_home(21))
    assert result.mismatches[:5] == []
    assert result.checked > 10_000
