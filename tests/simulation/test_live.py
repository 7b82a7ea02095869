import functools
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import layoutinspect as li
from tests.support.classwriter import write_class
from tests.support.cli import cli, cli_json, failure
from tests.support.outside import SAMPLES, java_home, javac


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    return javac(8, [Path(__file__).parent / "java" / "Stock.java"], tmp_path_factory.mktemp("stock"))


@pytest.fixture
def stock(classes):
    return "-cp", classes, "--java-home", java_home(21)


def test_the_launcher_is_built_from_its_source(tmp_path):
    folder = Path(li.__file__).parent / "simulation" / "live"
    javac(8, [folder / "FootprintLauncher.java"], tmp_path, "-g:none")
    assert {each.name: each.read_bytes() for each in tmp_path.glob("*.class")} == {
        each.name: each.read_bytes() for each in folder.glob("*.class")
    }


@pytest.mark.parametrize("release", [8, 25])
def test_a_real_jvm_and_the_interpreter_agree(classes, release):
    def summary(live):
        vms = [str(release), f"{release} -XX:-UseCompressedOops"]
        options = {"classpath": classes, "java_home": java_home(release), "retained": True, "advise": True}
        return [
            (
                sorted((each.name.partition("$$Lambda")[0], each.count, each.bytes) for each in result.classes),
                {each.holder: each.retained for each in result.holders},
                {(each.kind, each.holder): each.saving for each in result.advice.advice},
                result.caveats,
            )
            for result in li.footprint("Stock#INSTANCE", vm=vms, live=live, **options)
        ]

    live = summary(True)
    assert live == summary(False)
    _, holders, advice, caveats = live[0]
    assert (holders["Stock$Item.price"], caveats) == (300 * 16, [])
    assert "Stock.shared" not in holders
    assert advice["oversized-collection", "Stock.items"] == (5000 - 300) * 4
    assert advice["boxed", "Stock$Item.price"] == 300 * 16
    assert not any(holder == "Stock$Item.kind" for _, holder in advice)


def test_only_live_code_touches_the_host_and_it_runs_once(stock, tmp_path):
    file = tmp_path / "written"
    call = "footprint", "Stock#fromHost", file, *stock
    assert "With --live the code runs on a real JVM" in cli(*call, status=2).stderr
    assert not file.exists()
    entries = cli_json(*call, "--live", "--vm", "21", "--vm", "8 -d32", "--vm", "21 -Dmode=test")
    assert [each["total"] for each in entries] == [1016, 1016, 1016]
    assert [len(each["rests_on"]) for each in entries] == [0, 0, 1]
    assert (file.stat().st_size, entries[0]["output"].strip()) == (1000, '{"not": json')
    assert entries[0].keys() == cli_json("footprint", "Stock#sized", "1", *stock)[0].keys()


def test_jdk_objects_on_another_release_are_an_estimate(stock):
    entries = cli_json("footprint", "java.util.ArrayList", "100", *stock, "--live", "--vm", "21", "--vm", "17")
    assert [(each["total"], each["estimated"]) for each in entries] == [(440, False), (440, True)]


@pytest.mark.parametrize("live", [[], ["--live"]])
@pytest.mark.parametrize(
    ("call", "total"),
    [
        (["Stock#sized", "10L"], 96),
        (["Stock#sized", "é😀", "a", "true", "1.5", "null"], 1440),
        (["Stock$Derived#INHERITED"], 56),
        (["Integer$IntegerCache#cache"], 5136),
        (["int[3][4]"], 128),
        (["-e", "new ConcurrentHashMap<>(1000)"], 64),
        (["-e", 'new Object() { String text() { return ";"; } };'], 16),
        (["-e", "record Pair(long a, long b) {} return new Pair(1, 2);"], 32),
        (["-e", "import java.math.*; int n = 3; return new Stock[BigInteger.TEN.intValue() * n]"], 136),
    ],
)
def test_the_roots(stock, call, total, live):
    assert cli_json("footprint", *call, *stock, *live)[0]["total"] == total


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (["Stock#exits", "--live"], "the code called System.exit(0)"),
        (["Stock#halts", "--live"], "the JVM ended with status 0 before there was a result"),
        (["Stock#crashes", "--live"], "the JVM crashed"),
        (["Stock#fails", "--live"], "IllegalStateException: no stock\n\tat Stock.fails"),
        (["Stock#nothing", "--live"], "Stock#nothing returned no object"),
        (["Stock#NUMBER", "--live"], "a primitive int"),
        (["Stock#sized", "--live"], "does not take ()"),
        (["Stock#INSTANCE", "--live", "--objects"], "no addresses"),
        (["-e", "new Stok()"], "-e: javac 21 does not compile it: cannot find symbol"),
        (["Stock", "-e", "1"], "either a target"),
        ([], "either a target"),
    ],
)
def test_what_goes_wrong_is_said(stock, call, cause):
    assert cause in cli("footprint", *call, *stock, status=2).stderr


def test_live_and_expressions_need_a_jdk(no_java):
    assert "--live needs a JVM" in failure("footprint", "Object", "--live")
    assert "-e needs a JDK" in failure("footprint", "-e", "1")


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(file):
    status = Path("/proc", file.read_text().partition("@")[0], "status")
    try:
        return "zombie" in status.read_text()
    except OSError:
        return True


@pytest.mark.skipif(sys.platform != "linux", reason="it looks for the process in /proc")
def test_a_jvm_that_hangs_is_killed_and_ends_with_us(stock, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    assert "timeout of 3 seconds" in failure("footprint", "Stock#hangs", first, *stock, "--live", "--timeout", "3")
    assert has_ended(first)
    command = [sys.executable, "-m", "layoutinspect", "footprint", "Stock#hangs", second, *stock, "--live"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}) as ours:
        until(lambda: second.exists() and second.stat().st_size)
        assert not has_ended(second)
        ours.send_signal(signal.SIGKILL)
    until(functools.partial(has_ended, second))


def test_the_gate_runs_live_only_when_asked(classes, tmp_path):
    config = tmp_path / "rules.toml"
    made = f"factory = 'Stock#fromHost'\narguments = ['{tmp_path / 'file'}']"
    rule = f"vms = ['21']\n[[rule]]\n{made}\nmax-footprint = 1000\n"
    call = "check", classes, "--config", config, "--java-home", java_home(21)
    config.write_text(rule)
    assert "With live = true" in cli(*call, status=2).stderr
    config.write_text(f"{rule}live = 1")
    assert "live must be true or false" in failure(*call)
    config.write_text(f"{rule}live = true")
    assert "makes 1,016 bytes, over the limit of 1,000" in cli(*call, status=1).stdout


def test_a_plain_footprint_needs_no_numpy():
    code = f"import sys, layoutinspect as li; li.footprint('objects.Point', [1, 2], classpath={str(SAMPLES)!r})"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'numpy' not in sys.modules"], check=True)


@pytest.mark.parametrize("live", [[], ["--live"]])
def test_advice_on_the_result_itself_names_where_it_came_from(stock, live):
    code = "var list = new ArrayList<>(1010); list.addAll(Collections.nCopies(10, 1)); return list;"
    [entry] = cli_json("footprint", "-e", code, "--advise", *stock, *live)
    savings = {(each["kind"], each["holder"]): each["saving"] for each in entry["advice"]}
    assert savings["oversized-collection", "FootprintExpression.make"] == 4000


@pytest.mark.parametrize("live", [False, True])
def test_a_large_array_occupies_whole_regions(live):
    g1, serial = li.footprint(
        "long[524288]", vm=["21 -Xmx8g", "21 -Xmx8g -XX:+UseSerialGC"], live=live, java_home=java_home(21)
    )
    assert (g1.total, g1.occupies, serial.occupies) == ((4 << 20) + 16, 8 << 20, None)
    assert any("at most 524,286 elements" in note for note in g1.notes)


@pytest.mark.parametrize("release", [8, 25])
def test_a_class_path_that_no_command_line_can_carry(tmp_path, release):
    odd = tmp_path / 'a "b" #c\\d %20é'
    folders = [odd.joinpath(*["long" * 50] * 4, str(number)) for number in range(170)]  # over 131,072 characters
    for folder in folders:
        folder.mkdir(parents=True)
    write_class(folders[-1], "Last")
    options = "-cp", os.pathsep.join(map(str, folders)), "--java-home", java_home(release)
    assert cli_json("footprint", "-e", "new Last[4]", "--live", *options)[0]["total"] == 32
