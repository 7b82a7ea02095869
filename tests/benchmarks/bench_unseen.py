"""Jars that nothing was tuned on, through the commands and the Python API; and the same job at ten times the size."""

import subprocess

from tests.benchmarks.harness import Case, api, both_say, command, jol, same_sizes
from tests.support import hierarchies
from tests.support.outside import jar, java_home

JARS = {"Lucene, 2,500": "org.apache.lucene:lucene-core:9.12.0", "Jython, 19,000": "org.python:jython-standalone:2.7.4"}
CONFIG = 'vms = ["17"]\nbaseline = "{0}.json"\n[[rule]]\nclasses = "{1}"\nmax-growth = 0\n'
SOME_MAY_BE_UNRESOLVED = (0, 2)


def gated(scratch, path, glob):
    config = scratch / f"{path.stem}.toml"
    config.write_text(CONFIG.format(path.stem, glob))
    subprocess.run(command("check", path, "--config", config, "--update"), check=True, capture_output=True)
    return config


def scaled(scratch, count):
    path = hierarchies.as_jar(scratch / f"random{count}.jar", hierarchies.random_classes(5, count))
    return {
        "report": command("report", path, "--format", "json"),
        "check": command("check", path, "--config", gated(scratch, path, "*")),
        "diff": command("diff", path, path),
        "klass": command("klass", path, "--format", "json"),
    }


def cases(scratch):
    for (label, coordinates), target, glob in zip(
        JARS.items(), (3.5, 7), ("*.index.*", "org.python.core.*"), strict=True
    ):
        path = jar(coordinates)
        report = command("report", path, "--vm", "17", "--format", "json")
        theirs = jol(scratch, "JolLayouts", "report", "", path)
        yield Case(
            f"`report --format json`, {label} classes",
            report,
            "JOL",
            theirs,
            target,
            statuses=SOME_MAY_BE_UNRESOLVED,
            same_work=same_sizes,
        )
        jobs = {
            "rank": "li.rank({path}, ['17', '25'], sort='waste').rows[999]",
            "diff": "li.diff({path}, {path}, '17')[0].unchanged",
            "check": f"li.check({{path}}, {str(gated(scratch, path, glob))!r})[0].outcomes[0].checked",
            "klass": "li.klass({path}, '17')[0].classes[999]",
            "verify": f"li.verify({{path}}, java_home={str(java_home(17))!r})[0].checked",
        }
        for name, code in jobs.items():
            yield Case(
                f"`{name}()`, {label} classes", api(f"print(({code.format(path=repr(str(path)))}) or exit(1))"), runs=0
            )
    small, large = (scaled(scratch, count) for count in (10_000, 100_000))
    for name, ours in large.items():
        job = f"`{name}`, 100,000 random classes"
        yield Case(job, ours, "a tenth of it", small[name], 0.1, runs=1, same_work=both_say("[0-9]", "[0-9]"))
    yield Case("`plugins`", command("plugins"))
    yield Case("`instantiate()`", api("print(li.instantiate('int[9]', then='hash,lock,gc')[0].first)"))
    yield Case(
        "`simulate()`, 100,000 objects",
        api("print(li.simulate(['HashMap.Node', 'byte[100]'])[0].measures.live_bytes)"),
        runs=3,
    )
