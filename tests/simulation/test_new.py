from xml.etree import ElementTree

import pytest

import layoutinspect as li
from layoutinspect.runtime.arguments import Typed
from tests.support.cli import cli, cli_json, failure
from tests.support.outside import SAMPLES, java_home

pytestmark = pytest.mark.usefixtures("no_java")


def test_the_bytes_of_constructed_objects():
    (entry,) = cli_json("new", "Point", "-1", "0x10", "-cp", SAMPLES, "--vm", "17", "--count", "3")
    first, second, third = entry["objects"]
    assert (first["class"], first["size"], third["address"] - second["address"]) == ("objects.Point", 24, 24)
    assert (first["bytes"][:16], first["bytes"][24:40]) == ("0100000000000000", "ffffffff10000000")
    assert first["bytes"] == third["bytes"]
    assert [each["value"].split(" at ")[0] for each in entry["fields"]] == ["-1", "16", '"corner"']


def test_a_handle_is_not_the_address():
    direct, handle = (entry["objects"][0] for entry in cli_json("new", "int[2]", "--vm", "8", "--vm", "8 +handles"))
    assert (direct["reference"] == direct["address"], handle["reference"] == handle["address"]) == (True, False)
    assert direct["bytes"][24:32] == handle["bytes"][24:32] == "02000000"


@pytest.mark.parametrize(
    ("vm", "states"),
    [
        ("11", "biasable biased biased unlocked stack-locked inflated inflated unlocked"),
        ("21", "unlocked stack-locked unlocked unlocked stack-locked inflated inflated inflated"),
        ("25", "unlocked fast-locked unlocked unlocked fast-locked inflated inflated inflated"),
    ],
)
def test_the_header_after_each_step(vm, states):
    (entry,) = cli_json("new", "Object", "--vm", vm, "--then", "lock,unlock,hash,lock,wait,unlock,gc")
    assert [step["state"] for step in entry["steps"]] == states.split()
    assert int.from_bytes(bytes.fromhex(entry["objects"][0]["bytes"][:16]), "little") == int(
        entry["steps"][-1]["word"], 16
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["java.util.AbstractMap"], "InstantiationError: java.util.AbstractMap is abstract"),
        (["Runnable"], "InstantiationError"),
        (["Point", "1"], "it takes (int, int)"),
        (["Point", "1", "3000000000"], "does not take"),
        (["Point", "--cuont", "2"], "no such option: --cuont"),
        (["Object", "--then", "unlock"], "IllegalMonitorStateException"),
        (["Object", "--then", "hsah"], "the steps are hash"),
        (["long[9999]", "--count", "99", "--vm", "17 -Xmx2m"], "OutOfMemoryError"),
    ],
)
def test_what_is_refused(arguments, cause):
    assert cause in failure("new", *arguments, "-cp", SAMPLES)


def test_an_object_whose_constructor_cannot_run_is_still_shown():
    assert "give (int, int)" in cli("new", "Point", "-cp", SAMPLES).stdout
    needs_jdk = cli("new", "HashMap", status=2)
    assert "HashMap: 48 bytes" in needs_jdk.stdout
    assert "install one" in needs_jdk.stderr
    assert "HashMap: 48 bytes" in cli("new", "HashMap", "--no-constructor").stdout


@pytest.mark.parametrize(
    ("target", "argument", "expected"),
    [
        ("StringBuilder", "5", "(int)"),
        ("StringBuilder", '"5"', "(java.lang.String)"),
        ("java.math.BigDecimal", "1.5", "(double)"),
    ],
)
def test_the_constructor_that_fits_best(target, argument, expected):
    (result,) = li.instantiate(target, [Typed(argument)], java_home=java_home(17))
    assert result.story[-1].text == f"<init>{expected} has run"


def test_the_picture():
    picture = cli("new", "Point", "3", "4", "-cp", SAMPLES, "--then", "lock", "--format", "svg").stdout
    assert {"x", "3", "lock: fast-locked; main holds the lock"} <= {
        each.text for each in ElementTree.fromstring(picture).iter()
    }
