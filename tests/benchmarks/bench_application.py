"""A whole application: the jars of Apache Spark 4, from the `pyspark` package."""

import sys
import tarfile

from tests.benchmarks.harness import Case, command, jol, report_api, same_sizes, spawning
from tests.support.outside import CACHE, run


def spark_jars(scratch):
    folder = CACHE / "spark-4.0.1"
    if not folder.exists():
        run(sys.executable, "-m", "pip", "download", "--no-deps", "--dest", scratch, "pyspark==4.0.1")
        with tarfile.open(next(scratch.glob("pyspark*.tar.gz"))) as package:
            jars = [each for each in package if "/deps/jars/" in each.name and each.name.endswith(".jar")]
            folder.mkdir()
            for each in jars:
                (folder / each.name.rpartition("/")[2]).write_bytes(package.extractfile(each).read())
    return folder


def cases(scratch):
    folder = spark_jars(scratch)
    theirs = jol(scratch, "JolLayouts", "report", "", *sorted(folder.glob("*.jar")))
    arguments = "report", folder, "--vm", "17", "--format", "json"
    ours, done = command(*arguments), {"statuses": (0, 2), "same_work": same_sizes}
    yield Case("`report --format json`, Spark, 156,000 classes", ours, "JOL", theirs, 20, runs=0, **done)
    for job, beside in (
        ("with spawned workers", spawning(*arguments)),
        ("on one core", ["/usr/bin/taskset", "1", *ours]),
    ):
        yield Case(f"The same, {job}", beside, runs=1, statuses=(0, 2))
    yield Case("`report()`, Spark", report_api(str(folder), "17"), runs=1)
    yield Case("`klass`, Spark", command("klass", folder, "--vm", "17", "--format", "json"), runs=0, statuses=(0, 2))
