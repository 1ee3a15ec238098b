"""Times whole processes, each with a scratch home and an emptied environment."""

import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

OURS = Path(sysconfig.get_path("scripts"), "memhtml")


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float = 0

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s" if self.seconds >= 1 else f"{self.seconds * 1000:.0f} ms"


Job = Callable[[], Timing]


@dataclass
class Tool:
    program: Path
    home: Path
    is_peer: bool = False

    def run(self, *args: object, cwd: Path | None = None) -> Timing:
        self.home.mkdir(parents=True, exist_ok=True)
        env = {"HOME": str(self.home), "PATH": os.environ["PATH"]}
        env |= {"MEMHTML_EMBED": "off", "MEMHTML_LLM": "off"}
        command = [*(_without_network() if self.is_peer else ()), self.program, *map(str, args)]
        with (self.home / "output").open("w") as output:
            start = time.perf_counter()
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            process = subprocess.Popen(command, env=env, cwd=cwd or self.home, **streams)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode and self.program.name != "rg":
            sys.exit(f"{command} failed:\n{self.output[-2000:]}")
        megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        return Timing(seconds, megabytes, usage.ru_utime + usage.ru_stime)

    def job(self, *args: object, **options: Path) -> Job:
        return lambda: self.run(*args, **options)

    def afresh(self, *args: object) -> Job:
        """Each run starts without an index."""

        def job() -> Timing:
            for index in ("memhtml", ".cache"):
                shutil.rmtree(self.home / index, ignore_errors=True)
            return self.run(*args)

        return job

    @property
    def output(self) -> str:
        return (self.home / "output").read_text(errors="replace")


@cache
def _without_network() -> Sequence[str]:
    can = shutil.which("unshare") and not subprocess.call(["unshare", "-rn", "true"])
    return ("unshare", "-rn") if can else ()


def interleaved(
    jobs: dict[str, Job], rounds: int, before: Callable[[], object] = tuple
) -> dict[str, Timing]:
    """The median time and the highest peak of memory of each job, taking turns."""
    runs: dict[str, list[Timing]] = {name: [] for name in jobs}
    for _ in range(rounds):
        before()
        for name, job in jobs.items():
            runs[name].append(job())
    return {
        name: Timing(
            seconds=statistics.median(t.seconds for t in timings),
            megabytes=max(t.megabytes for t in timings),
            cpu_seconds=statistics.median(t.cpu_seconds for t in timings),
        )
        for name, timings in runs.items()
    }


def warm(folder: Path) -> None:
    for path in folder.rglob("*.jsonl"):
        with path.open("rb", buffering=0) as file:
            while file.read(1 << 20):
                pass


def bytes_in(folder: Path, pattern: str = "*") -> int:
    return sum(path.stat().st_size for path in folder.rglob(pattern) if path.is_file())


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def against(timings: dict[str, Timing], peer: str) -> str:
    """A peer's time, and how many times ours it is."""
    if peer not in timings:
        return "–"
    return f"{timings[peer]} ({timings[peer].seconds / timings['memhtml'].seconds:.1f}×)"
