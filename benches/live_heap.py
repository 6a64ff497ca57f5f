"""Tells whether a process leaks, from the heap that it has in use. It needs glibc and `cc`."""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

# The soak's corpus itself grows by a tenth while memory is watched.
MOST_GROWTH = 1.25
SLACK_MEGABYTES = 0.5
LEAST_PERIODS = 6


class LiveHeap:
    """One process's least heap in each period, which is what it does not give back."""

    def __init__(self, folder: Path, name: str) -> None:
        self.library, self.samples = folder / "live_heap.so", folder / f"{name}.heap"
        self.megabytes: list[float] = []
        self.seen: int | None = None
        if not self.library.exists():
            source = Path(__file__).with_suffix(".c")
            subprocess.run(["cc", "-shared", "-fPIC", source, "-o", self.library], check=True)

    def environment(self) -> dict[str, str]:
        return {**os.environ, "LD_PRELOAD": str(self.library), "LIVE_HEAP": str(self.samples)}

    def end_period(self) -> None:
        """The first call only starts the first one."""
        samples = self.samples.read_text().split("\n")[:-1]
        if self.seen is not None and samples[self.seen :]:
            self.megabytes.append(min(map(int, samples[self.seen :])) / 1e6)
        self.seen = len(samples)

    def grows(self) -> bool | None:
        """`None` if it was not watched for long enough."""
        if len(self.megabytes) < LEAST_PERIODS:
            return None
        half = len(self.megabytes) // 2
        early, late = median(self.megabytes[:half]), median(self.megabytes[half:])
        return late > MOST_GROWTH * early + SLACK_MEGABYTES


def check_the_check(folder: Path) -> None:
    """It must notice a program that keeps a megabyte a period, and pass one that frees it."""
    for leaks in (True, False):
        heap = LiveHeap(folder, f"trial-{leaks}")
        script = f"""kept = []
while input():
    kept = kept * {leaks} + [b"x" * 50_000 + bytes([n]) for n in range(20)]
    print(flush=True)"""
        with subprocess.Popen(
            [sys.executable, "-c", script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=heap.environment(),
            bufsize=0,
        ) as trial:
            assert trial.stdin and trial.stdout
            for _ in range(LEAST_PERIODS + 2):
                trial.stdin.write(b"more\n")
                trial.stdout.readline()
                time.sleep(0.15)
                heap.end_period()
            trial.stdin.write(b"\n")
        if heap.grows() != leaks:
            raise SystemExit(f"the check of memory cannot be trusted here: {heap.megabytes}")
