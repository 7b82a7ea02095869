import os
import subprocess

from tests.benchmarks.bench_layout import LARGE
from tests.benchmarks.harness import Case, both_say, command
from tests.support.outside import jar

CONFIG = """
vms = ["17"]
baseline = "baseline.json"

[[rule]]
classes = "*"
max-growth = 0
max-size = 4096
"""
A_CLASS = r"org\.jetbrains\.kotlin\.resolve\.BodyResolver"
FURTHER_VMS = ["8", "11", "21", "25 -XX:+UseCompactObjectHeaders"]


def cases(scratch):
    path, *others = map(jar, [*LARGE, "net.java.dev.jna:jna:5.14.0"])
    inputs = path, "-cp", os.pathsep.join(map(str, others))
    config, saved = scratch / "layoutinspect.toml", scratch / "saved.json"
    config.write_text(CONFIG)
    check = command("check", *inputs, "--config", config)
    report = command("report", *inputs, "--vm", "17")
    as_json = [*report, "--format", "json"]
    for preparation in ([*check, "--update"], [*as_json, "-o", saved]):
        subprocess.run(preparation, check=True, capture_output=True)

    def beside_report(job, ours, most=None, says=A_CLASS, **options):
        checked = both_say(says, A_CLASS)
        return Case(job, ours, "`report --format json`", as_json, most and 1 / most, 3, same_work=checked, **options)

    yield beside_report("`check` with a baseline, 22,000 classes", check, 1.3, r"\([12][0-9],[0-9]{3} classes")
    yield beside_report("`report`, one further VM", [*as_json, "--vm", FURTHER_VMS[-1]], 1.25)
    further = [word for vm in FURTHER_VMS for word in ("--vm", vm)]
    yield beside_report("`report`, four further VMs", [*as_json, *further], 2, statuses=(0, 2))
    yield beside_report("`report` as text", report)
    yield beside_report("`report` as HTML, with advice", [*report, "--format", "html"], says=r"2[0-9],[0-9]{3} classes")
    yield beside_report("`diff` with a saved report", command("diff", saved, *inputs), says=r"no change in [12][0-9],")
