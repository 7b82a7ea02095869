"""What a footprint owes to the VM and its host, and what a run leaves behind in our own process."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

import layoutinspect as li
from layoutinspect.classfile.reader import ClassFile
from layoutinspect.simulation.footprint import DeepSizes
from layoutinspect.workspace import Workspace
from tests.runtime.test_life_cycle import main_class
from tests.runtime.test_programs import SOURCES
from tests.support.assembler import member, method
from tests.support.classwriter import Pool, write_class
from tests.support.cli import cli, cli_json, failure
from tests.support.outside import SAMPLES, home_for, java, java_home, javac, run


@pytest.fixture(scope="module")
def holders(tmp_path_factory):
    return javac(8, [SOURCES / "host" / "Holders.java"], tmp_path_factory.mktemp("holders"))


@pytest.fixture
def footprint(holders):
    def of(factory, vm="17", jdk=17, **options):
        (result,) = li.footprint(f"Holders#{factory}", vm=vm, classpath=holders, java_home=java_home(jdk), **options)
        return result

    return of


def kinds(result):
    return [each.kind for each in result.caveats]


def sizes(result):
    return {each.name: each.bytes for each in result.classes}


@pytest.mark.parametrize("release", [8, 17, 25])
@pytest.mark.parametrize(("factory", "caveats"), [("worker", []), ("loader", ["partial"])])
def test_a_thread_or_loader_that_the_code_made_is_counted(footprint, release, factory, caveats):
    result = footprint(factory, str(release), release)
    assert (sizes(result)["long[]"], kinds(result)) == (800_016, caveats)


@pytest.mark.parametrize(("release", "size"), [(8, 24), (23, 24), (24, None)])
def test_a_thread_keeps_the_domains_of_its_maker_until_24(footprint, release, size):
    assert sizes(footprint("worker", str(release), release)).get("java.security.ProtectionDomain[]") == size


def test_the_vms_own_thread_and_loader_are_not(footprint):
    result = footprint("mainThread")
    assert (result.total, result.caveats) == (24, [])


def test_the_jdk_of_another_release_makes_an_estimate_of_its_own_objects_only(footprint):
    assert [(each.total, kinds(each)) for each in (footprint("letters", "8", 8), footprint("letters", "8", 17))] == [
        (2040, []),
        (2040, ["estimated"]),
    ]
    assert footprint("numbers", "8", 17).caveats == []
    assert kinds(footprint("byVersion", "8", 17)) == ["assumed"]
    assert footprint("byVersion", "17", 17).caveats == []


@pytest.mark.parametrize(
    ("factory", "named"),
    [
        ("byProcessors", "-XX:ActiveProcessorCount"),
        ("byMemory", "-Xmx"),
        ("byVariable", "SIZE"),
        ("byUser", "-Duser.dir"),
        ("byZone", "-Duser.timezone"),
        ("allProperties", "all the system properties"),
        ("byChance", "random"),
    ],
)
def test_a_size_that_depends_on_the_host_says_so(footprint, factory, named):
    (caveat,) = footprint(factory).caveats
    assert caveat.kind == "assumed"
    assert named in caveat.text


@pytest.mark.parametrize("factory", ["seeded", "stamped", "concurrentMap", "byProperty"])
def test_asking_about_the_host_is_no_caveat_unless_it_changes_the_size(footprint, factory):
    assert footprint(factory).caveats == []


@pytest.mark.parametrize(
    ("factory", "flag", "total"),
    [
        ("byProcessors", "-XX:ActiveProcessorCount=64", 528),
        ("byMemory", "-Xmx512m", 528),
        ("byProperty", "-Dsize=4096", 4112),
        ("byUser", "-Duser.dir=/srv/a/long/way/down", 64),
    ],
)
def test_what_the_vm_states_of_the_host_is_obeyed(footprint, factory, flag, total):
    result = footprint(factory, f"17 {flag}")
    assert (result.total, result.caveats) == (total, [])


@pytest.mark.parametrize(
    "vm",
    [
        *map(str, [8, 9, 10, 11, 17, 20, 21, 25, 26, 27, 28]),
        "8 -Xmx40g",
        "17 -Xmx40g",
        "17 -d32",
        "25 -XX:+UseCompactObjectHeaders",
    ],
)
def test_an_exception_takes_what_the_real_jvm_allocates(holders, vm):
    depths = [1, 70]
    theirs = java(vm, "-Xint", "-cp", holders, "Holders", 1, *depths).split()[1:]  # the first loads classes
    with li.Jvm(vm, classpath=holders, java_home=home_for(vm)) as jvm:
        shared = jvm.graph(jvm.call("Holders", "thrownAt", 1))
        ours = [(jvm.graph(jvm.call("Holders", "thrownAt", depth)) - shared).total for depth in depths]
    assert ours == list(map(int, theirs))


def test_an_exception_says_that_its_callers_frames_are_unknown():
    (result,) = li.footprint("IllegalStateException", "boom", java_home=java_home(17))
    assert kinds(result) == ["assumed"]
    assert sizes(result)["short[]"] == 80


def test_a_text_is_one_argument():
    home = java_home(17)
    assert li.footprint("StringBuilder", "17", java_home=home)[0].total == 24 + 16 + 24  # 2 letters, and 16 spare
    with pytest.raises(li.InputError, match=r'does not take \("17"\)'):
        li.footprint("java.util.ArrayList", "17", java_home=home)
    assert li.footprint("java.util.ArrayList", 17, java_home=home)[0].total == 24 + 88
    with pytest.raises(li.InputError, match="must be a list"):
        li.footprint("java.util.ArrayList", b"1", java_home=home)


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("HashMap<Long,String> x 1000", "nothing after it"),
        ("HashMap#", "name a static method"),
        ("int[3]#of", "no static methods"),
    ],
)
def test_no_part_of_a_target_is_dropped(target, cause):
    assert cause in failure("footprint", target, "--java-home", java_home(17))


def test_every_length_of_an_array_counts(no_java):
    assert [li.footprint(each)[0].total for each in ("int[2][10]", "int[2][]")] == [24 + 2 * 56, 24]


def test_a_suffix_chooses_the_overload():
    def element(argument):
        (entry,) = cli_json("footprint", "Optional#of", argument, "--java-home", java_home(17))
        return {each["name"] for each in entry["classes"]} - {"java.util.Optional"}

    assert [element(each) for each in ("7", "7L", "7f")] == [{f"java.lang.{n}"} for n in ("Integer", "Long", "Float")]


@pytest.mark.parametrize("command", [("footprint", "ArrayList"), ("new", "ArrayList"), ("simulate", "ArrayList")])
def test_every_format_gives_the_caveats_first(command):
    options = (*command, "--vm", "13", *(("--count", 100) if command[0] == "simulate" else ()))
    options += ("--java-home", java_home(17))
    assert cli(*options).stdout.startswith("ESTIMATED: ")
    assert cli_json(*options)[0]["rests_on"][0]["kind"] == "estimated"
    picture = ElementTree.fromstring(cli(*options, "--format", "svg").stdout)
    assert next(each.text for each in picture.iter() if each.tag.endswith("text")).startswith("ESTIMATED: ")


def test_a_mark_word_gives_what_its_vm_assumes_first():
    vm = "17 -XX:MaxRAMPercentage=75"
    assert cli("mark", "0x1", "--vm", vm).stdout.startswith("ASSUMED: ")
    assert cli_json("mark", "0x1", "--vm", vm)[0]["rests_on"][0]["kind"] == "assumed"
    assert cli("mark", "0x1", "--vm", "17").stdout.startswith("VM 17")


@pytest.mark.parametrize("factory", ["huge", "manyRows", "collecting", "copying"])
def test_the_steps_bound_what_one_instruction_or_native_does(footprint, factory):
    with pytest.raises(li.LimitError):
        footprint(factory, "17 -Xmx100m", max_steps=1_000_000)


def test_collections_count_against_the_steps(holders):
    events = []
    jvm = li.Jvm(classpath=holders, java_home=java_home(17), max_steps=1_000_000, trace=events.append)
    with jvm, pytest.raises(li.LimitError):
        jvm.call("Holders", "collecting")
    assert 1 <= sum(each.kind == "collect" for each in events) <= 5


def test_a_long_cannot_grow_without_end_as_a_double(tmp_path, no_java):
    # lconst_1, lconst_1, ladd; then for ever: dup2, dmul
    code = bytes([0x0A, 0x0A, 0x61, 0x5C, 0x6B, 0xA7, 0xFF, 0xFE])
    assert "dmul needs double" in cli("run", main_class(tmp_path, code), "--max-steps", 1000, status=1).stderr


def test_two_jvms_in_two_threads(holders):
    before = sys.getrecursionlimit()
    first_is_in, second_is_in, first_is_out = (threading.Event() for _ in range(3))

    def dive(arrived, awaited):
        def pause(data):
            arrived.set()
            assert awaited.wait(60)

        with li.Jvm(classpath=holders, java_home=java_home(17), stdout=pause) as jvm:
            return jvm.call("Holders", "printThenDive")

    # The second dives after the first has left, which is when a limit that was put back would strike.
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(dive, first_is_in, second_is_in)
        first.add_done_callback(lambda _: first_is_out.set())
        assert first_is_in.wait(60)
        second = pool.submit(dive, second_is_in, first_is_out)
    assert (first.result(), second.result(), sys.getrecursionlimit()) == (5000, 5000, before)


@pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit -v")
@pytest.mark.parametrize(
    "arguments",
    [
        ("-m", "layoutinspect", "footprint", "int[3]", "--vm", "all"),
        ("-m", "layoutinspect", "new", "Object", "--vm", "all"),
        ("-m", "layoutinspect", "simulate", "Object", "--count", "10", "--vm", "all"),
        ("-c", "import gc, layoutinspect as li; gc.disable(); [li.Jvm(find_jdk=False).vm for _ in range(9)]"),
    ],
)
def test_heaps_that_are_done_with_leave_room_for_more(arguments):
    run("sh", "-c", 'ulimit -v 4000000 && exec "$@"', "sh", sys.executable, *arguments)


def test_a_closed_jvm_says_so(no_java):
    with li.Jvm() as jvm:
        jvm.new("Object")
    with pytest.raises(li.InputError, match="closed"):
        jvm.new("Object")


def test_deep_sizes_use_the_jdk_only_for_code_that_needs_it(holders):
    workspace = Workspace([holders, SAMPLES], "8", java_home=java_home(17))
    deep = DeepSizes(workspace, workspace.only_vm)
    found = [deep.of("objects.Point", "", [3, 4]), deep.of("Holders", "letters", [])]
    assert [(each.total, kinds(each)) for each in found] == [(80, []), (2040, ["estimated"])]


def test_deep_sizes_parse_in_step_with_the_number_of_classes(tmp_path, monkeypatch, no_java):
    def parsed(count):
        for at in range(count):
            pool = Pool()
            code = b"\x2a\xb7" + member(pool, 10, "java/lang/Object", "<init>", "()V") + b"\xb1"
            write_class(tmp_path, f"C{at}", pool=pool, methods=[method(pool, "<init>", flags=1, code=code)])
        workspace, calls = Workspace(tmp_path, "17"), []
        with monkeypatch.context() as patch:
            patch.setattr(ClassFile, "__init__", lambda *each: calls.append(original(*each)))
            deep = DeepSizes(workspace, workspace.only_vm)
            assert {deep.of(f"C{at}", "", []).total for at in range(count)} == {16}
        return len(calls)

    original = ClassFile.__init__
    few, many = parsed(10), parsed(40)
    assert 0 < many <= 4 * few
