"""The command as a Windows process, in a folder whose name is not in the ANSI code page."""

import ctypes
import gzip
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import layoutinspect as li
from layoutinspect.files import locked_folder
from tests.support.builds import PAIR, build
from tests.support.classwriter import class_file, write_class, write_jar
from tests.support.cli import cli, cli_json, failure
from tests.support.hprofwriter import small_heap
from tests.support.outside import SAMPLES, java, java_home

COMMAND = [sys.executable, "-m", "layoutinspect"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """No process may leave a temporary file, which Windows cannot remove while it is open or mapped."""
    (here := tmp_path / "my büild 名").mkdir()
    (temporary := tmp_path / "temporary files").mkdir()
    monkeypatch.chdir(here)
    monkeypatch.setenv("TMPDIR", str(temporary))
    yield here
    assert not list(temporary.iterdir())


def process(*arguments, status=0, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, timeout=300, **options)
    assert done.returncode == status, done.stderr
    return done.stdout


def sizes(*arguments):
    (entry,) = json.loads(process(*arguments, "--format", "json"))["vms"]
    return {each["name"]: each["size"] for each in entry["classes"]}


@pytest.mark.parametrize("release", [17, 21])
def test_verify_ends(release):
    """This is first: the first JVM starts Wine's desktop, which lives on with the JVM's output."""
    assert ": 0 mismatches" in cli("verify", SAMPLES, "--java-home", java_home(release)).stdout


def test_arguments_are_not_expanded(folder, monkeypatch):
    monkeypatch.setenv("Inner", "expanded")
    build(folder / "lib" / "a.jar", {"a.Base": PAIR})
    build(folder / "lib" / "b.jar", {"b.Middle": {"superclass": "a.Base"}})
    write_class(folder / "classes", "Outer$Inner", ["J x"], "b.Middle")
    assert sizes("show", "Outer$Inner", "-cp", "lib/*", "-cp", rf"{folder}\classes;lib\*") == {"Outer$Inner": 32}


def test_a_pattern_among_the_targets_stands_for_its_files(folder):
    build(folder / "[a]" / "one" / "a.jar", {"A": PAIR})
    build(folder / "[a]" / "two" / "b.jar", {"B": []})
    assert sizes("report", r"[a]\*\*.jar") == {"A": 24, "B": 16}
    assert "no such file" in failure("report", "*.jar")


def test_a_missing_folder_on_a_drive_is_no_class_name():
    assert "no such file or folder" in failure("show", "C:/absent/classes")


def test_a_hint_can_be_typed_into_cmd():
    assert r'show "my lib\a.jar"' in failure("internals", r"my lib\a.jar")


def test_copies_on_two_drives_are_named(folder):
    assert folder.drive != SAMPLES.drive
    write_class(folder / "classes", "layout.Pair", ["J other"])
    Path("layoutinspect.toml").write_text('[[rule]]\nclasses = "layout.Pair"\nmax-size = 64\n')
    assert f"{(SAMPLES / 'layout' / 'Pair.class').as_posix()} differ" in failure("check", "classes", SAMPLES / "layout")


@pytest.mark.parametrize("start", ["file:/", "file:///", "/"])
def test_a_manifest_names_a_drive(folder, start):
    url = start + build(folder / "lib" / "base.jar", {"Base": PAIR}).as_uri().removeprefix("file:///")
    manifest = "Class-Path: " + "\r\n ".join(url[at : at + 50] for at in range(0, len(url), 50)) + "\r\n"
    write_jar(Path("app.jar"), {"META-INF/MANIFEST.MF": manifest, "A.class": class_file("A", [], "Base")})
    assert cli_json("show", "A", "-cp", "app.jar")[0]["classes"][0]["size"] == 24
    Path("Load.java").write_text("class Load { public static void main(String[] a) { System.out.print(A.class); } }")
    assert java("21", "-cp", "app.jar", "Load.java").endswith("class A")


def test_a_manifest_cannot_name_a_share(folder):
    """This path has the form of one, and leads to a local file."""
    url = "file:////./" + build(folder / "base.jar", {"Base": PAIR}).as_uri().removeprefix("file:///")
    assert Path(f"//./{folder}/base.jar").is_file()
    write_jar(Path("app.jar"), {"META-INF/MANIFEST.MF": f"Class-Path: {url}\n", "A.class": class_file("A", [], "Base")})
    assert "Base" in failure("show", "app.jar")


def test_a_pipe_gets_plain_line_ends_and_what_its_code_page_has(folder):
    write_class(folder, "Größe名", ["I x"])
    text, markdown = process("show", "."), process("show", ".", "--format", "markdown")
    assert "Größe\\u540d: 16 bytes\n".encode("cp1252") in text
    assert "Größe名".encode() in markdown
    assert b"\r" not in text + markdown


def test_nul_takes_a_result():
    assert process("show", "Object", "-o", "NUL") == b""
    assert not os.listdir()  # noqa: PTH208


def test_a_closed_pipe():
    with subprocess.Popen([*COMMAND, "show", "Object"], stdout=-1, stderr=-1) as running:
        running.stdout.close()
        assert (running.stderr.read(), running.wait()) == (b"", 141)


def test_a_result_waits_for_a_reader_of_the_old_one():
    Path("out.txt").write_text("old")
    with Path("out.txt").open() as reader:
        assert "out.txt: cannot write it" in failure("show", "Object", "-o", "out.txt")
        assert os.listdir() == ["out.txt"]  # noqa: PTH208
        threading.Timer(0.5, reader.close).start()
        cli("show", "Object", "-o", "out.txt")
    assert "16 bytes" in Path("out.txt").read_text()


def test_updates_of_a_baseline_take_turns():
    events = []

    def update():
        with locked_folder(Path("baseline.json")):
            events.append("second")

    with locked_folder(Path("baseline.json")):
        (second := threading.Thread(target=update)).start()
        second.join(0.3)
        events.append("first")
    second.join()
    assert events == ["first", "second"]


def committed_bytes(mapped):
    start = at = ctypes.addressof(ctypes.c_char.from_buffer(mapped))
    region, total = (ctypes.c_uint64 * 6)(), 0  # MEMORY_BASIC_INFORMATION
    while at < start + len(mapped):
        assert ctypes.windll.kernel32.VirtualQuery(ctypes.c_void_p(at), region, ctypes.sizeof(region))
        total += region[3] if region[4] & 0x1000 else 0
        at += region[3]
    return total


@pytest.mark.parametrize("more", ["", "-XX:-UseTLAB", "+handles", "+free-list", "+semispace"])
def test_a_large_heap_commits_what_it_hands_out(more):
    heap, kept = li.Heap(f"21 -Xmx31g {more}"), []
    for _ in range(40):
        kept.append(heap.new("byte[100000]"))
        kept[-1][99_999] = 1
    heap.collect()
    assert all(each[99_999] == 1 for each in kept)
    assert 4_000_000 < committed_bytes(heap.memory.bytes) < 1 << 30


def test_unsafe_may_read_heap_that_no_object_has():
    code = """var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe"); field.setAccessible(true);
        return new byte[((sun.misc.Unsafe) field.get(null)).getByte(new Object(), 1L << 29)];"""
    assert b"16 bytes" in process("footprint", "-e", code, "--vm", "21 -Xmx4g")


def test_the_paths_of_a_windows_jdk_can_be_made():
    assert b"sun.nio.fs.WindowsPath" in process("footprint", "-e", 'java.nio.file.Path.of("a").toAbsolutePath()')


def test_a_compiler_error_names_the_source(folder):
    Path("Größe.java").write_text("class Größe {\r\n  名 x;\r\n}\r\n", "utf-8", newline="")
    message = failure("show", folder / "Größe.java")
    assert f"{folder}\\Größe.java:2: javac 21 does not compile it" in message
    assert "名 x;\n" in message


def test_java_and_javac_get_a_class_path_longer_than_a_command(folder):
    for number in range(200):
        build(folder / "lib" / f"{number}-{'long' * 25}.jar", {f"C{number}": PAIR})
    assert sum(len(str(each)) for each in (folder / "lib").iterdir()) > 32_767
    Path("Größe.java").write_text(
        'class Größe { static Object make() { System.out.println("é名"); return new C199[4]; } }', "utf-8"
    )
    call = "footprint", "Größe.java#make", "-cp", folder / "lib" / "*", "--live", "--format", "json"
    (entry,) = json.loads(process(*call))["vms"]
    assert (entry["total"], entry["output"][-3:]) == (32, "é名\n")


def test_what_live_code_started_is_ended():
    code = """new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "Sleep.java").inheritIO().start();
        while (!new java.io.File("held").exists()) Thread.sleep(20);
        return "";"""
    Path("Sleep.java").write_text(
        """class Sleep { public static void main(String[] a) throws Exception {
        try (var held = new java.io.FileOutputStream("held")) { Thread.sleep(60_000); } } }"""
    )
    process("footprint", "--live", "-e", code)
    Path("held").unlink()


def test_copies_of_a_dump_are_removed():
    packed = gzip.compress(small_heap().save(Path("heap.hprof")).read_bytes())
    assert json.loads(process("heapdump", "retained", "-", "--format", "json", input=packed))["vms"]


def test_a_job_that_is_large_enough_for_workers():
    jar = write_jar(Path("large.jar"), {f"C{number}.class": class_file(f"C{number}", PAIR) for number in range(8500)})
    assert list(sizes("report", jar).values()) == [24] * 8500
