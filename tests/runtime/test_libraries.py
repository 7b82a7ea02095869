"""Real libraries, and what they need of the JDK: resources, services, direct buffers and the management beans."""

import gzip
import os
import re
import zipfile
from pathlib import Path

import pytest

import layoutinspect as li
from tests.benchmarks.harness import ATTACH_OFF, JOL
from tests.runtime.test_programs import SOURCES
from tests.support.cli import cli, cli_json, failure
from tests.support.outside import jar, java, java_home, javac

LIBRARIES = SOURCES / "libraries"
FACTORIES = re.findall(r"public static Object (\w+)\(", (LIBRARIES / "Libraries.java").read_text())
QUICK = ["caffeineUnbounded", "guavaFutures", "slf4jService", "nettyUnpooled", "agronaCounters", "luceneTerms"]
# JOL's start-up changes the first, and the second is random.
MARKED = ["jdkCalendar", "metricsRegistry"]


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    jars = os.pathsep.join(str(jar(each)) for each in [*(LIBRARIES / "coordinates.txt").read_text().split(), JOL])
    sources = [LIBRARIES / "Libraries.java", SOURCES / "jol" / "JolFootprint.java"]
    return f"{javac(21, sources, tmp_path_factory.mktemp('libraries'), '-cp', jars)}{os.pathsep}{jars}"


@pytest.mark.parametrize("name", FACTORIES if os.environ.get("LAYOUTINSPECT_THOROUGH") else QUICK)
def test_it_equals_jol_or_says_why_not(libraries, name):
    def unnumbered(rows):
        return sorted((cls.partition("$$Lambda")[0], int(count), int(size)) for count, size, cls in rows)

    options = {"classpath": libraries, "java_home": java_home(21)}
    if name in MARKED:
        assert li.footprint(f"Libraries#{name}", **options)[0].caveats
        return
    agent = ("-Djdk.attach.allowAttachSelf", "-Djol.magicFieldOffset=true", ATTACH_OFF)
    theirs = re.findall(
        r"= \S+ (\d+) (\d+) (\S+)", java("21", *agent, "-cp", libraries, "JolFootprint", "Libraries", name)
    )
    with li.Jvm(**options) as jvm:
        ours = [(each.count, each.bytes, each.name) for each in jvm.graph(jvm.call("Libraries", name)).classes]
    assert unnumbered(ours) == unnumbered(theirs)


@pytest.fixture(scope="module")
def surroundings(tmp_path_factory):
    top = tmp_path_factory.mktemp("surroundings")
    classes = javac(8, [SOURCES / "host" / "Surroundings.java"], top / "classes")
    (top / "secret.txt").write_text("secret")
    (classes / "link.txt").symlink_to(top / "secret.txt")
    (classes / "data").mkdir()
    (classes / "data" / "a b.txt").write_text("in the folder")
    (classes / "data" / "packed.gz").write_bytes(gzip.compress(b"again and " * 50))
    with zipfile.ZipFile(top / "more.jar", "w") as archive:
        archive.writestr("data/a b.txt", "in the jar")
        archive.writestr("data/words_de.properties", "yes=ja")
        archive.writestr("META-INF/services/java.util.function.Supplier", "# a comment\nSurroundings$Greeter\n")
    return f"{classes}{os.pathsep}{top / 'more.jar'}"


@pytest.fixture
def on_17(surroundings):
    return "-cp", surroundings, "--java-home", java_home(17)


@pytest.mark.parametrize("release", [8, 11, 17, 21, 25, 28] if os.environ.get("LAYOUTINSPECT_THOROUGH") else [8, 25])
def test_it_prints_what_the_real_jvm_prints(surroundings, release):
    ours = cli("run", "Surroundings", "-cp", surroundings, "--java-home", java_home(release))
    assert ours.stdout == java(str(release), "-cp", surroundings, "Surroundings")


def test_off_heap_bytes_are_reported_apart(on_17):
    (entry,) = cli_json("footprint", "Surroundings#buffers", *on_17)
    assert (entry["off_heap"], entry["total"] < 1000) == (5000, True)
    assert "and 5,000 bytes off the heap" in cli("footprint", "Surroundings#buffers", *on_17).stdout


def test_dead_buffers_make_room_up_to_the_limit(on_17):
    limited = "footprint", "Surroundings#manyBuffers", *on_17, "--vm"
    assert cli_json(*limited, "17 -Xmx3m")[0]["off_heap"] == 2_000_000
    assert "OutOfMemoryError" in failure(*limited, "17 -Xmx1m")


@pytest.mark.parametrize(
    ("factory", "total", "reason"),
    [("probing", 24, "looks for files"), ("linked", 24, None), ("located", 80, "where a resource is")],
)
def test_the_hosts_files_stay_out_of_reach(surroundings, on_17, monkeypatch, factory, total, reason):
    monkeypatch.chdir(Path(surroundings.split(os.pathsep)[1]).parent)
    (entry,) = cli_json("footprint", f"Surroundings#{factory}", *on_17)
    assert entry["total"] == total
    assert [reason in each["text"] for each in entry["rests_on"]] == ([True] if reason else [])


def test_the_folder_around_a_class_file_is_not_searched(surroundings, monkeypatch):
    path = Path(surroundings.split(os.pathsep)[0], "Surroundings.class")
    assert "give -cp" in failure("footprint", f"{path}#located", "--java-home", java_home(17))
    monkeypatch.chdir(path.parent)
    assert "give -cp ." in failure("footprint", "Surroundings#located", "--java-home", java_home(17))


def test_a_shared_cache_of_the_jdk_is_pointed_out():
    (result,) = li.footprint("java.time.ZoneOffset#of", "Z", java_home=java_home(21))
    assert ["java.time.ZoneOffset.UTC, which all code" in each.text for each in result.caveats] == [True]
