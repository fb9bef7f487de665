#!/usr/bin/env python3
"""Runs bench/org.sql on weir and on Spark against one HBase, checks every cell that each wrote, and prints ratios."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from dataclasses import astuple, dataclass
from pathlib import Path

import servers
from clusters import BENCHMARK_PORT
from programs import ROOT, call, compile_java, jars, java, spark

CLUSTER = "benchmark"
BENCH = ROOT / "bench"


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    hbase_cpu_seconds: float
    megabytes: float


def hbase_cpu_seconds() -> float:
    fields = Path(f"/proc/{servers.running_pid(CLUSTER, 'master')}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def wait_until_hbase_is_idle() -> None:
    """Flushes and compactions of earlier work must not be charged to the next run."""
    for _ in range(120):
        before = hbase_cpu_seconds()
        time.sleep(0.5)
        if hbase_cpu_seconds() - before < 0.03:
            return


def run(command: list[str]) -> Cost:
    """Measures the whole process, from its start to its exit."""
    log = servers.home(CLUSTER) / "job.log"
    with open(log, "wb") as output:
        hbase_before, started = hbase_cpu_seconds(), time.perf_counter()
        job = subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | {"SPARK_LOCAL_IP": "127.0.0.1"})
        _, status, usage = os.wait4(job.pid, 0)
        seconds = time.perf_counter() - started
    if status != 0:
        sys.exit(f"{log.read_text()[-3000:]}\n{command[0]} failed")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, hbase_cpu_seconds() - hbase_before, usage.ru_maxrss / 1024)


def report(costs: dict[str, list[Cost]]) -> None:
    def line(*cells: str) -> None:
        print("| " + " | ".join(cells) + " |")

    medians = {
        name: Cost(*map(statistics.median, zip(*map(astuple, runs), strict=True))) for name, runs in costs.items()
    }
    line("", "Time", "Own CPU", "HBase's CPU", "Peak memory")
    line(*["---"] * 5)
    for name, cost in medians.items():
        line(name, *(f"{seconds:.2f} s" for seconds in astuple(cost)[:3]), f"{cost.megabytes:.0f} MiB")
    weir = astuple(medians.pop("weir"))
    for name, cost in medians.items():
        line(
            f"{name} / weir",
            *(f"{theirs / max(ours, 0.01):.1f}x" for theirs, ours in zip(astuple(cost), weir, strict=True)),
        )


def compare(weir: Path, employees: int, rounds: int) -> None:
    classes, port = servers.home(CLUSTER) / "classes", str(BENCHMARK_PORT)
    for_spark = sorted(spark().glob("lib/*/site-packages/pyspark/jars/*.jar"))
    for_spark += [
        jar for jar in jars("hbase-mapreduce") if jar.name.startswith(("hbase-", "opentelemetry-", "protobuf-"))
    ]
    compile_java(BENCH / "Org.java", jars("hbase"), classes)
    compile_java(BENCH / "OrgOnSpark.java", for_spark, classes)

    def org(verb: str) -> list[str]:
        return java([classes, *jars("hbase")], "Org", port, verb, str(employees))

    script = str(BENCH / "org.sql")
    jobs = {
        "Spark": java([classes, *for_spark], "-Xmx1g", "OrgOnSpark", port, script),
        "Java by hand": org("by-hand"),
        "weir": [str(weir), "run", script, "--connect", f"default=hbase://127.0.0.1:{port}/hbase"],
    }
    run(org("load"))
    costs: dict[str, list[Cost]] = {name: [] for name in jobs}
    for round_number in range(rounds + 1):
        for name, command in jobs.items():
            run(org("clear"))
            wait_until_hbase_is_idle()
            cost = run(command)
            run(org("check"))
            print(f"{f'round {round_number}' if round_number else 'warm-up'}, {name}: {cost}", file=sys.stderr)
            costs[name] += [cost] if round_number else []
    report(costs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--employees", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3, help="measured rounds, after one that warms HBase up")
    parser.add_argument("--weir", type=Path, help="a binary to measure, in place of a release build of this checkout")
    arguments = parser.parse_args()
    if not arguments.weir:
        os.chdir(ROOT)
        call("cargo", "build", "--release", "--locked", "--target-dir", "target")
    servers.up(CLUSTER)
    try:
        compare(arguments.weir or ROOT / "target/release/weir", arguments.employees, arguments.rounds)
    finally:
        servers.down(CLUSTER)


if __name__ == "__main__":
    main()
