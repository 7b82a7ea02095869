import re
import zipfile

from tests.benchmarks.bench_application import spark_jars
from tests.benchmarks.harness import Case, api, both_say, command, same_classes
from tests.support.outside import jar, java_home

LIBRARIES = {"Guava": "com.google.guava:guava:33.4.0-jre", "Scala's library": "org.scala-lang:scala-library:2.13.15"}
JYTHON = "org.python:jython-standalone:2.7.4"
DECLARED = r"(?m)^[\w ]*(?:class|interface) ([\w.$]+)"


def same_sites(ours, theirs):
    found = int(re.search(r"([0-9,]+) allocation sites", ours)[1].replace(",", ""))
    return found == len(re.findall(r"[0-9]: (new|newarray|anewarray|multianewarray) ", theirs))


def javap_arguments(path):
    with zipfile.ZipFile(path) as archive:
        entries = [each for each in archive.namelist() if each.endswith(".class") and "-info" not in each]
    return ["-cp", path, *(each.removesuffix(".class") for each in entries if not each.startswith("META-INF/"))]


def cases(scratch):
    javap = java_home(17) / "bin" / "javap"
    needed = jar("com.google.guava:failureaccess:1.0.2")
    name = "java.util.ArrayList"
    yield Case(
        "`klass`, one class",
        command("klass", name, "--vm", "17"),
        "`javap -p`",
        [javap, "-p", name],
        runs=11,
        same_work=both_say("trimToSize", "trimToSize"),
    )
    for label, coordinates in LIBRARIES.items():
        path = jar(coordinates)
        classes = javap_arguments(path)
        ours = [path, "-cp", needed, "--vm", "17"]
        yield Case(
            f"`klass`, {label}",
            command("klass", *ours),
            "`javap -p`",
            [javap, "-p", *classes],
            1,
            same_work=same_classes(r"  ([\w.$]+)\n", DECLARED),
        )
        listing = [javap, "-p", "-c", *classes]
        yield Case(f"`escape`, {label}", command("escape", *ours), "`javap -p -c`", listing, 1, same_work=same_sites)

    jython, spark = jar(JYTHON), spark_jars(scratch)
    thrift = spark / "hive-metastore-2.3.10.jar"
    counted = f"print(len(li.escape({str(jython)!r}, '17')[0].sites), 'allocation sites')"
    for job, ours, path in (
        ("`escape`, Jython", command("escape", jython, "--vm", "17"), jython),
        ("`escape()`, Jython", api(counted), jython),
        ("`escape`, Thrift classes, `-cp` Spark", command("escape", thrift, "-cp", spark / "*", "--vm", "17"), thrift),
    ):
        listing = [javap, "-p", "-c", *javap_arguments(path)]
        yield Case(job, ours, "`javap -p -c`", listing, 1, runs=1, same_work=same_sites)
