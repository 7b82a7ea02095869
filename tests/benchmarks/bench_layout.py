import os

from tests.benchmarks.harness import Case, api, both_say, command, jol, report_api, same_sizes
from tests.support.outside import jar, java_home

SMALL = ("com.google.guava:guava:33.4.0-jre", "com.google.guava:failureaccess:1.0.2")
LARGE = (
    "org.jetbrains.kotlin:kotlin-compiler-embeddable:1.4.32",
    "org.jetbrains.kotlin:kotlin-stdlib:1.4.32",
    "org.jetbrains.intellij.deps:trove4j:1.0.20200330",
)


def cases(scratch):
    name = "java.util.HashMap"
    shown = both_say(r"48 bytes|size=48", "Instance size: 48 bytes")
    show = command("show", name, "--vm", "17")
    yield Case(
        "`show`",
        show,
        "JOL, default",
        jol(scratch, "JolLayouts", "show", name, options=()),
        5,
        runs=11,
        same_work=shown,
    )
    fast_jol = jol(scratch, "JolLayouts", "show", name)
    yield Case("`show`", show, "JOL", fast_jol, 1, runs=21, same_work=shown)
    yield Case("`layout_of()`", api(f"print(li.layout_of({name!r}, '17'))"), "JOL", fast_jol, runs=11, same_work=shown)
    for label, (main, *others), target in (("Guava, 2,000", SMALL, 3.5), ("Kotlin compiler, 22,000", LARGE, 7)):
        path, libraries = jar(main), os.pathsep.join(str(jar(each)) for each in others)
        theirs = jol(scratch, "JolLayouts", "report", libraries, path)
        ours = command("report", path, "-cp", libraries, "--vm", "17", "--format", "json")
        yield Case(
            f"`report --format json`, {label} classes",
            ours,
            "JOL",
            theirs,
            target,
            runs=5,
            statuses=(0, 2),
            same_work=same_sizes,
        )
        ours = report_api(str(path), "17", classpath=libraries)
        yield Case(f"`report()`, {label} classes", ours, "JOL", theirs, runs=3, same_work=same_sizes)
    yield Case("`verify`, all of JDK 17", command("verify", "--java-home", java_home(17)), runs=0)
