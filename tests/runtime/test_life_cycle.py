"""Loading, linking, initialising, and the ways in which a run is stopped."""

import struct

import pytest

import layoutinspect as li
from tests.support.classwriter import INTERFACE, Pool, attribute, table, write_class
from tests.support.cli import cli, failure
from tests.support.outside import ROOT, SAMPLES, java, java_home, javac

WEBAPP = ROOT / "samples" / "webapp" / "classes"
WITHOUT_JDK = ["Constants", "Arrays", "ParentFirst", "Shared"]


def main_class(root, code, max_locals=4, handlers=()):
    """A class Main of version 49, which may use jsr."""
    pool = Pool()
    body = code(pool) if callable(code) else code
    content = struct.pack(">HHI", 4, max_locals, len(body)) + body + table(handlers) + table([])
    method = struct.pack(">HHH", 9, pool.utf8("main"), pool.utf8("([Ljava/lang/String;)V"))
    return write_class(
        root, "Main", version=(49, 0), pool=pool, methods=[method + table([attribute(pool, "Code", content)])]
    )


def program(tmp_path, body, members=""):
    source = tmp_path / "Main.java"
    source.write_text(
        f"public class Main {{ {members}\npublic static void main(String[] a) throws Exception {{\n{body} }} }}"
    )
    return [javac(17, [source], tmp_path) / "Main.class", "--java-home", java_home(17)]


@pytest.mark.parametrize("name", [*WITHOUT_JDK, "ByName", "Failing"])
def test_samples_print_what_the_real_jvm_prints(name):
    ours = cli("run", f"lifecycle.{name}", "-cp", SAMPLES, "--java-home", java_home(21))
    assert ours.stdout == java("21", "-cp", SAMPLES, f"lifecycle.{name}")


def test_without_a_jdk(no_java):
    assert cli("run", "Constants", "-cp", SAMPLES).stdout == "10\nSettings is initialised\ntrue\n"
    assert cli("run", "lifecycle.Arrays", "-cp", SAMPLES).stdout == "the array exists\nElement is initialised\n"
    message = failure("run", "Failing", "-cp", SAMPLES)
    assert "java.lang.Integer.parseInt is JDK code" in message
    assert "at lifecycle.Failing.main(Failing.java:" in message


def test_the_trace_gives_each_trigger(no_java):
    trace = cli("run", "ParentFirst", "-cp", SAMPLES, "--trace").stderr.replace("lifecycle.ParentFirst", "")
    assert [line for line in trace.splitlines() if "[initialise]" in line] == [
        "[initialise] : for being the main class",
        "[initialise] $Parent: for its subclass $Child",
        "[initialise] $Child: for new $Child in .main",
    ]
    assert all(
        event in trace for event in ("[load] $Child: by the app loader", "[link] $Child", "[allocate] $Child: 16 bytes")
    )


@pytest.mark.parametrize(("policy", "is_rewritten"), [("+direct", True), ("+handles", False)])
def test_a_program_survives_a_moving_collection(no_java, policy, is_rewritten):
    result = cli("run", "Moving", "-cp", SAMPLES, "--trace", "--vm", f"{policy} -Xmx128k")
    assert result.stdout == "7\n"
    assert "objects moved 0" not in result.stderr
    assert ("references rewritten 0" not in result.stderr) == is_rewritten


def test_child_first_loading(no_java):
    assert "container" in cli("run", "lifecycle.Greeting", "-cp", SAMPLES, "-cp", WEBAPP).stdout
    assert "web application" in cli("run", "lifecycle.Greeting", "-cp", SAMPLES, "--child-first", WEBAPP).stdout
    jvm = li.Jvm(classpath=SAMPLES, child_first=WEBAPP)
    assert [jvm.load(name).loader.name for name in ("lifecycle.Greeting", "lifecycle.Shared", "Object")] == [
        "webapp",
        "app",
        "bootstrap",
    ]


def test_a_second_thread_must_wait(no_java):
    name, seen = "lifecycle.Constants$Settings", []

    def on_event(event):
        if event.kind == "initialise":
            seen.append(jvm.initialise(name, other))
        elif event.kind == "wait":
            seen.append(event.detail)

    jvm = li.Jvm(classpath=SAMPLES, trace=on_event)
    other = jvm.heap.new_thread("worker")
    assert (jvm.load(name).state, jvm.initialise(name), jvm.initialise(name, other)) == (
        "loaded",
        "initialised",
        "initialised",
    )
    assert seen == [
        "worker waits, because main is initialising it",
        "being initialised",
        "worker goes on, and finds it initialised",
    ]
    assert jvm.output == b"Settings is initialised\n"


def test_statics_live_in_the_mirror(no_java):
    jvm = li.Jvm(classpath=SAMPLES)
    first, second = jvm.new("Shared"), jvm.new("Shared")
    jvm.heap.collect()
    assert (first["number"], second["number"], jvm.static("Shared", "made"), first.klass is second.klass) == (
        1,
        2,
        2,
        True,
    )


@pytest.mark.parametrize(
    ("parent", "error"),
    [
        ({"flags": INTERFACE}, "IncompatibleClassChangeError: class a.Child has interface"),
        ({"flags": 0x31}, "cannot inherit from final class"),
        ({"superclass": "a.Child"}, "ClassCircularityError"),
        ({"superclass": "a.Gone"}, "NoClassDefFoundError: a/Gone"),
        ({"flags": 0x20}, "IllegalAccessError"),
    ],
)
def test_hierarchy_checks(tmp_path, no_java, parent, error):
    write_class(tmp_path, "b.Parent", **parent)
    assert error in failure("new", write_class(tmp_path, "a.Child", [], "b.Parent"))


def test_subroutines(tmp_path, no_java):
    # 0: iconst_0, istore_1; 2: jsr 14; 5: jsr 14; 8: iload_1, newarray int, pop, nop, return; 14: astore_2, iinc, ret
    path = main_class(tmp_path, bytes.fromhex("033c a8000c a80009 1b bc0a 57 00 b1 4d 840115 a902"))
    assert "int[42]" in cli("run", path, "--trace").stderr


def test_endless_code(tmp_path, no_java):
    path = main_class(tmp_path, bytes.fromhex("a70000"))
    assert "stopped after 1,000 steps" in failure("run", path, "--max-steps", "1000")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("new Thread().start();", "Thread.start"),
        ('new java.io.FileOutputStream("made").close();', "cannot reach files"),
        ('java.nio.file.Files.createFile(java.nio.file.Path.of("made"));', "cannot reach files"),
        ('new ProcessBuilder("touch", "made").start();', "cannot reach files"),
        ('new java.io.FileReader("/jdk/lib/../release").read();', "cannot reach files"),
        ('new java.io.File(".").exists();', "cannot reach files"),
        ("java.util.ServiceLoader.load(Runnable.class).iterator();", "ServiceLoader is not supported"),
        ("own();", "the native method Main.own()V"),
        ("java.nio.ByteBuffer.allocateDirect(8);", "native memory"),
        ("while (true) try { main(a); } catch (Throwable e) { }", "stopped after"),
    ],
)
def test_what_is_not_supported_stops_with_the_java_stack(tmp_path, monkeypatch, body, cause):
    monkeypatch.chdir(tmp_path)
    message = failure("run", *program(tmp_path, body, "static native void own();"), "--max-steps", "200000")
    assert cause in message
    assert "\tat Main.main(Main.java:3)" in message
    assert not (tmp_path / "made").exists()


def test_exit_status_and_uncaught_exceptions(tmp_path):
    arguments = program(tmp_path, 'if (a.length > 0) System.exit(Integer.parseInt(a[0])); throw new Error("boom");')
    cli("run", *arguments, "7", status=7)
    assert (
        'Exception in thread "main" java.lang.Error: boom\n\tat Main.main(Main.java:3)'
        in cli("run", *arguments, status=1).stderr
    )


def test_a_handler_takes_an_uncaught_exception(tmp_path):
    body = 'Thread.setDefaultUncaughtExceptionHandler((t, e) -> System.out.println(e)); throw new Error("boom");'
    assert cli("run", *program(tmp_path, body), status=1).stdout == "java.lang.Error: boom\n"


def test_allocation_counts_against_the_steps(tmp_path):
    body = "for (int i = 0; i < 50_000; i++) a = new String[8];"
    assert "stopped after" in failure("run", *program(tmp_path, body), "--max-steps", "200000")
    cli("run", *program(tmp_path, body.replace("new String[8]", "null")), "--max-steps", "200000")


def test_inner_classes_and_assertions_need_no_jdk(tmp_path, no_java):
    program(tmp_path, "assert a == null; System.out.println(new Main().new Inner().n);", "class Inner { int n = 3; }")
    assert cli("run", "Main", "-cp", tmp_path).stdout == "3\n"


def test_running_out_of_memory_can_be_caught(tmp_path):
    body = """Object[] held = null;
        try { while (true) held = new Object[] {held, new long[99]}; }
        catch (OutOfMemoryError e) { held = null; System.out.println(e); }"""
    assert (
        cli("run", *program(tmp_path, body), "--vm", "-Xmx2m").stdout == "java.lang.OutOfMemoryError: Java heap space\n"
    )


def test_finalizers_are_registered(tmp_path):
    members = """static class A { protected void finalize() { System.gc(); } }
        static class B extends A { protected void finalize() { } }"""
    trace = cli("run", *program(tmp_path, "new A(); new B(); new A();", members), "--trace").stderr
    assert (trace.count("[finalizer] Main$A"), trace.count("[finalizer] Main$B")) == (2, 0)


def test_a_class_changed_since_its_user_was_compiled(tmp_path):
    arguments = program(
        tmp_path,
        "try { Other.run(); } catch (NoSuchMethodError e) { System.out.println(e); }",
        "static class Other { static void run() { } }",
    )
    write_class(tmp_path, "Main$Other")
    assert cli("run", *arguments).stdout == java("17", "-cp", tmp_path, "Main")
