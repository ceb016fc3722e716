"""Finds programs, runs them, and measures them as whole processes."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import NamedTuple

PROJECT = Path(__file__).resolve().parents[1]
WORK = PROJECT / "target" / "benchmarks"
PACKAGES = "mlir-22-tools llvm-22 clang-22 nlohmann-json3-dev time"
INSTALL = f"on Debian or Ubuntu: apt-get install {PACKAGES}"

Command = Sequence[str | Path]
# Commands that run one after another, and are measured as one.
Pipeline = Sequence[Command]
# A column's heading, and its cell.
Row = dict[str, str]


class Time(NamedTuple):
    """In seconds."""

    wall: float
    cpu: float


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"


def find(program: str, advice: str = INSTALL) -> str:
    return shutil.which(program) or sys.exit(f"{program} is missing; {advice}")


def upstream(tool: str) -> str:
    """A program of MLIR 22 or LLVM 22."""
    return find(f"{tool}-22")


def run(command: Command, folder: Path | None = None) -> str:
    """What the command prints. If it fails, so does the benchmark."""
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return done.stdout


def time_once(pipeline: Pipeline) -> Time:
    """Spawns directly, since `subprocess` would add much to a run of a millisecond."""
    wall = cpu = 0.0
    for command in pipeline:
        words = [str(word) for word in command]
        start = time.perf_counter()
        _, status, usage = os.wait4(os.posix_spawn(words[0], words, os.environ), 0)
        wall += time.perf_counter() - start
        cpu += usage.ru_utime + usage.ru_stime
        if status:
            sys.exit(f"failed: {' '.join(words)}")
    return Time(wall, cpu)


def race(pipelines: Sequence[Pipeline], runs: int) -> list[Time]:
    """The median time of each. They take turns, so that a change in the machine's load meets them alike."""
    rounds = [[time_once(pipeline) for pipeline in pipelines] for _ in range(runs)]
    return [Time(median(t.wall for t in times), median(t.cpu for t in times)) for times in zip(*rounds)]


def race_on_one_core(pipelines: Sequence[Pipeline], runs: int) -> list[float]:
    """The median CPU time of each. They run at once, which cancels the load well enough to rank near equals."""
    core = {min(os.sched_getaffinity(0))}
    with ThreadPoolExecutor(len(pipelines), initializer=os.sched_setaffinity, initargs=(0, core)) as threads:
        rounds = [list(threads.map(time_once, pipelines)) for _ in range(runs)]
    return [median(t.cpu for t in times) for times in zip(*rounds)]


def peak_memory(pipeline: Pipeline) -> float:
    """In MiB. A child of this script starts with the script's own peak, so a small program measures it."""
    report, peak = WORK / "memory", 0
    for command in pipeline:
        run([find("time"), "-f", "%M", "-o", report, *command])
        peak = max(peak, int(report.read_text()))
    return peak / 1024
