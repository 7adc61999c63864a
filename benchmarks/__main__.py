"""Run the named benchmarks, or all of them, and print their tables as Markdown."""

import os
import platform
import subprocess
import sys

from benchmarks.release import TODAY

NAMES = (
    "against_peers",
    "overhead",
    "other_models",
    "plain_objects",
    "long_runs",
    "conditions",
    "why",
    "growth",
    "drawing",
    "sharing",
    "video",
    "importing",
    "every_command",
    "writing",
    "what_if",
    "sweep_scaling",
)

if __name__ == "__main__":
    os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
    chosen = sys.argv[1:] or NAMES
    if unknown := [name for name in chosen if name not in NAMES]:
        sys.exit(f"There is no benchmark {unknown[0]}. Choose from {', '.join(NAMES)}.")
    machine = f"{platform.platform()}, {os.cpu_count()} cores"
    print(f"Python {platform.python_version()} on {machine}", flush=True)
    # An installed copy has its bytecode, even where Python is told not to write any.
    TODAY.compile()
    # Each in a process of its own: what one leaves in memory skews the timings of the next.
    for name in chosen:
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
