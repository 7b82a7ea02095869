"""Verification: by hand-made methods, by real libraries, and against a real JVM."""

import re
import struct

import pytest

import layoutinspect as li
from tests.support.assembler import member, method
from tests.support.classwriter import Pool, class_file
from tests.support.cli import cli
from tests.support.outside import jar, java, java_home, javac
from tests.support.verifying import JARS, Library, classes_in, compare_mutations, kind_of

OLD, EITHER, NEW = 49, 50, 52


def made(version, code, name="m", descriptor="()V", flags=9, frames=(), superclass="java.lang.Object", **options):
    """A class Main with one method. `<Class>` and `<Class.member:descriptor>` in the hex stand for constants."""
    pool = Pool()

    def constant(match):
        owner, _, rest = match[1].partition(".")
        owner = owner if owner == "Main" or "/" in owner else f"java/lang/{owner}"
        if not rest:
            return pool.class_(owner).to_bytes(2).hex()
        return member(pool, 10 if "(" in rest else 9, owner, *rest.replace("init", "<init>").split(":")).hex()

    code, *frames = (bytes.fromhex(re.sub("<(.*?)>", constant, text)) for text in (code, *frames))
    methods = [method(pool, name, descriptor, flags, code, frames=frames, **options)]
    return class_file("Main", ["I x"], superclass, version=(version, 0), methods=methods, pool=pool)


CONSTRUCTOR = {"name": "<init>", "flags": 1}
SUPER = "b7 <Object.init:()V>"
IN_EVERY_VERSION = [
    ("03 be 57 b1", {}, "at bci 1: arraylength needs an array on the stack, and finds int"),
    ("57 b1", {}, "at bci 0: pop takes more from the stack"),
    ("03" * 9 + "b1", {}, "at bci 8: iconst overflows"),
    ("09 57 57 b1", {}, "at bci 1: pop needs whole values"),
    ("09 3f 03 3c 1e 58 b1", {}, "at bci 4: lload needs long in local variable 0"),
    ("09 42 b1", {}, "at bci 1: lstore uses local variable 3, beyond max_locals"),
    ("03 ac", {}, "at bci 1: ireturn stands where"),
    ("00", {}, "at bci 0: control runs off the end"),
    ("04 bc0a 03 2f 58 b1", {}, "laload needs long[] on the stack, and finds int[]"),
    ("04 bc04 03 33 57 b1", {}, None),
    ("2a b4 <Main.x:I> 57 b1", {"descriptor": "(Ljava/lang/String;)V"}, "getfield needs Main"),
    ("2a b0", {"descriptor": "(Ljava/lang/Object;)Ljava/lang/Runnable;"}, None),
    ("2a b0", {"descriptor": "([[I)Ljava/lang/Runnable;"}, "areturn needs java.lang.Runnable"),
    ("2a b0", {"descriptor": "([[I)[Ljava/io/Serializable;"}, None),
    ("2a b0", {"descriptor": "([I)[Ljava/lang/Object;"}, "areturn needs java.lang.Object[]"),
    ("2a b0", {"descriptor": "(La/Gone;)Ljava/lang/Runnable;"}, None),
    ("2a b0", {"descriptor": "(La/Gone;)Ljava/lang/Number;"}, "NoClassDefFoundError: a/Gone"),
    ("bb <Main> b4 <Main.x:I> 57 b1", {}, "finds uninitialised object of bci 0"),
    (f"bb <Main> {SUPER} b1", {}, "a constructor of java.lang.Object is called on a new Main"),
    ("b1", CONSTRUCTOR, "returns before it has called super()"),
    (f"2a 03 b5 <Main.x:I> 2a {SUPER} b1", CONSTRUCTOR, None),
    (f"2a {SUPER} 2a {SUPER} b1", CONSTRUCTOR, "needs an uninitialised object"),
    ("2a b7 <String.init:()V> b1", CONSTRUCTOR, "neither this() nor super()"),
    ("01 b7 <String.length:()I> 57 b1", {}, "no superclass or direct interface"),
    ("01 b6 <Object.init:()V> b1", {}, "invokevirtual cannot call <init>"),
    ("2a b6 <Object.clone:()Ljava/lang/Object;> b0", {"descriptor": "([I)Ljava/lang/Object;"}, None),
    (
        "2a b4 <java/util/AbstractList.modCount:I> ac",
        {"descriptor": "(Ljava/util/ArrayList;)I", "superclass": "java.util.AbstractList"},
        "to reach the protected modCount",
    ),
    ("b1", {"descriptor": f"({'[' * 256}I)V"}, "ClassFormatError"),
    ("03 c5 <Main> 01 57 b1", {}, "multianewarray cannot make 1 dimensions"),
]
CASES = [
    *((version, *case) for version in (OLD, EITHER, NEW) for case in IN_EVERY_VERSION),
    (NEW, "03 990003 b1", {}, "at bci 1: control goes to bci 4, which has no stack map frame"),
    (EITHER, "03 990003 b1", {}, None),
    (NEW, "03 990003 b1", {"frames": ["04"]}, None),
    (NEW, "03 990003 b1", {"frames": ["fc 0004 01"]}, "needs int in local variable 0, and finds no usable value"),
    (EITHER, "03 990003 b1", {"frames": ["fc 0004 01"]}, None),
    (EITHER, "03 990003 b1", {"frames": ["f8 0004"]}, None),
    (EITHER, "03 990003 b1", {"frames": ["fc 0004"]}, "ClassFormatError"),
    (NEW, "b1 b1", {}, "at bci 1: the code after a jump"),
    (NEW, "2a b0", {"descriptor": "([I)Ljava/lang/Runnable;"}, "areturn needs java.lang.Runnable"),
    (OLD, "2a b0", {"descriptor": "([I)Ljava/lang/Runnable;"}, None),
    (NEW, "bb <Main> c2 b1", {}, None),
    (OLD, "bb <Main> c2 b1", {}, "monitorenter needs an object"),
    (OLD, "b1 57", {}, None),
    (NEW, "bb <Main> 03 99ffff 57 b1", {"frames": ["43 08 0000"]}, None),
    (NEW, "03 3b 01 4b 00 b1 bf", {"handlers": [(2, 4, 6)], "frames": ["ff 0006 0001 01 0001 07 <Throwable>"]}, None),
    (
        NEW,
        "03 3b 01 4b 00 b1 bf",
        {"handlers": [(2, 5, 6)], "frames": ["ff 0006 0001 01 0001 07 <Throwable>"]},
        "bci 4",
    ),
    (
        NEW,
        f"2a {SUPER} b1 b1",
        {**CONSTRUCTOR, "handlers": [(0, 4, 5)], "frames": ["ff 0005 0000 0001 07 <Throwable>"]},
        "hides that this is uninitialised",
    ),
    (OLD, f"2a {SUPER} b1 b1", {**CONSTRUCTOR, "handlers": [(0, 4, 5)]}, "returns before"),
    (OLD, "03 990007 03 a70004 01 57 b1", {}, "paths reach bci 9 with int and with null"),
    (OLD, "03 3b 01 4b 1a 57 b1", {}, "iload needs int"),
    (OLD, "03 3b a8000b 1a 57 01 4b a80004 b1 4c a901", {}, None),
    (OLD, "01 4b a80006 2a bf b1 4c 03 3b a901", {}, "aload needs a reference in local variable 0, and finds int"),
    (OLD, "03 3b a900", {}, "ret needs the return address"),
    (OLD, "a80005 a900 4b a900", {}, "at bci 3: ret needs the return address"),
    (OLD, "a80004 b1 4b a8ffff a900", {}, "calls itself"),
    (OLD, "a80004 b1 4b 2a 57 a900", {}, "finds return address"),
    (EITHER, "a80004 b1 4b a900", {}, None),
    (NEW, "a80004 b1 4b a900", {}, "jsr is not allowed"),
]
CLASSES = [made(version, code, **options) for version, code, options, _ in CASES]


def linked(folder, data, **options):
    (folder / "Main.class").write_bytes(data)
    try:
        with li.Jvm(classpath=folder, find_jdk=False, **options) as jvm:
            jvm.initialise("Main")
    except li.JavaError as error:
        return str(error).removeprefix("java.lang.")
    return "ok"


@pytest.mark.parametrize("number", range(len(CASES)))
def test_each_rule_with_no_jdk(tmp_path, number):
    assert (CASES[number][-1] or "ok") in linked(tmp_path, CLASSES[number])


def test_a_real_jvm_agrees_on_each_rule(tmp_path):
    library = Library()
    for case, data, real in zip(CASES, CLASSES, library.real_verdicts(CLASSES, tmp_path), strict=True):
        assert kind_of(library.verdict(data)) == kind_of(real), (case, real)


def test_protected_methods_of_the_jdk(tmp_path):
    data = made(NEW, "2a b6 <Object.finalize:()V> b1", descriptor="(Ljava/lang/String;)V")
    assert "needs Main to reach the protected finalize" in linked(tmp_path, data, java_home=java_home(21))


@pytest.mark.parametrize("flags", ["", "-Xverify:none"])
def test_the_message_names_the_method_the_bci_and_the_cause(tmp_path, no_java, flags):
    (tmp_path / "Main.class").write_bytes(made(NEW, "03 be 57 b1", "main", "([Ljava/lang/String;)V"))
    assert (
        "java.lang.VerifyError: Main.main([Ljava/lang/String;)V at bci 1: arraylength needs an array on the stack,"
        " and finds int"
    ) in cli("run", tmp_path / "Main.class", "--vm", f"21 {flags}", status=1).stderr


def test_a_program_catches_it_and_loads_what_a_real_jvm_loads(tmp_path):
    (tmp_path / "Catch.java").write_text("""
        class Main { static void m() { } }
        interface Face { }
        class Base { }
        class Sub extends Base { }
        class Faced implements Face { }
        class Unused { }
        class Caught extends Error { }
        class Gone extends Base { }
        class Tolerant { static Object m(Gone gone) { return gone; } }
        class Strict { static Base m(Gone gone) { return gone; } }
        public class Catch {
            static Base widen(Sub sub) { return sub; }
            static Face face(Faced faced) { return faced; }
            static Object never() { try { return new Unused(); } catch (Caught e) { return null; } }
            public static void main(String[] a) {
                for (int i = 0; i < 2; i++)
                    try { Main.m(); } catch (VerifyError e) { System.out.println(e.getClass()); }
                System.out.println(Tolerant.m(null));
                try { Strict.m(null); } catch (NoClassDefFoundError e) { System.out.println(e); }
            }
        }""")
    javac(21, [tmp_path / "Catch.java"], tmp_path)
    (tmp_path / "Main.class").write_bytes(made(NEW, "57 b1"))
    (tmp_path / "Gone.class").unlink()
    ours = cli("run", "Catch", "-cp", tmp_path, "--java-home", java_home(21), "--trace")
    assert ours.stdout == java("21", "-cp", tmp_path, "Catch")
    assert ours.stdout.count("VerifyError") == 2
    loaded = re.findall(r"\] (\w+) source: file:", java("21 -verbose:class", "-cp", tmp_path, "Catch"))
    assert re.findall(r"\[load\] (\w+):", ours.stderr) == loaded


def test_old_code_that_is_odd_but_valid_runs(tmp_path, no_java):
    # A subroutine replaces the 1 on the stack by 5; dead code runs off the end.
    (tmp_path / "Main.class").write_bytes(made(OLD, "04 a80004 ac 4b 57 08 a900 00", descriptor="()I"))
    assert li.Jvm(classpath=tmp_path).call("Main", "m") == 5


def test_limits(tmp_path):
    with pytest.raises(li.UnsupportedError, match="other kinds of value on the stack"):
        linked(tmp_path, made(OLD, "04 a80004 bf 4b 57 01 a900"))
    stores = b"".join(struct.pack(">BBBH", 3, 0xC4, 0x36, 60_000 - number) for number in range(5_000))
    handlers = [(0, len(stores), len(stores) + number) for number in range(1, 1_000)]
    with pytest.raises(li.UnsupportedError, match="too many local variables"):
        linked(tmp_path, made(OLD, stores.hex() + "b1" * 1_000, max_locals=65_535, handlers=handlers))


@pytest.fixture(scope="module")
def library():
    return Library(map(jar, JARS))


def test_real_classes_are_accepted(library):
    classes = [*library.jdk_classes(step=60), *(data for path in library.jars for data in classes_in(path)[::30])]
    verdicts = list(map(library.verdict, classes))
    assert [each for each in verdicts if kind_of(each) not in ("ok", "NoClassDefFoundError")] == []
    assert verdicts.count("ok") > 0.98 * len(classes) > 900


def test_a_real_jvm_agrees_on_mutated_methods(library, tmp_path):
    verdicts = compare_mutations(library, 400, "quick", tmp_path)
    assert [(ours, real) for ours, real in verdicts if (ours == "ok") != (real == "ok")] == []
    assert len(verdicts) == 400
    assert 20 < sum(ours == "ok" for ours, _ in verdicts) < 200
