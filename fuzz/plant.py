"""Show that the simulator can fail: `python -m fuzz.plant` plants each bug in a copy of the core."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from fuzz.bugs import BUGS
from fuzz.simulate import FAILED

CHECKOUT = Path(__file__).parent.parent
_HISTORIES = 1_000


def _simulate(bug, histories):
    with TemporaryDirectory() as folder:
        # `hivenode` is a namespace package, so the first `crdt` on the path is the one that runs.
        core = Path(folder, "hivenode", "crdt")
        shutil.copytree(CHECKOUT / "crdt", core, ignore=shutil.ignore_patterns("__pycache__"))
        if bug:
            (core / bug.path).write_text(bug.planted_in((core / bug.path).read_text()))
        run = subprocess.run(
            [sys.executable, "-m", "fuzz.simulate", "--seed", "0", "--histories", str(histories)],
            cwd=CHECKOUT,
            env={**os.environ, "PYTHONPATH": folder},
            capture_output=True,
            text=True,
        )
    # A patch that merely crashes the core would prove nothing about the checks.
    if run.returncode and (run.returncode != FAILED or "\nAssertionError" not in run.stderr):
        raise RuntimeError(
            f"the run with `{bug.name if bug else 'no bug'}` crashed:\n{run.stdout}{run.stderr}"
        )
    return run


def catch(bug, histories):
    """The first seed whose history fails with the bug planted, and the check that fails. None if all hold."""
    run = _simulate(bug, histories)
    if run.returncode != FAILED:
        return None
    return int(re.search(r"seed (\d+) fails", run.stdout)[1]), re.findall(r", in (\w+)", run.stderr)[
        -1
    ].lstrip("_")


def main():
    parser = argparse.ArgumentParser(prog="python -m fuzz.plant", description=__doc__)
    parser.add_argument(
        "words", nargs="?", default="", help="plant only the bugs whose names have these words"
    )
    parser.add_argument(
        "--histories", type=int, default=_HISTORIES, help="how many seeds to try for each bug"
    )
    options = parser.parse_args()
    bugs = [bug for bug in BUGS if options.words in bug.name]
    if not bugs:
        parser.error("no bug has those words in its name; fuzz/bugs.py lists them")
    missed, last_seed = 0, 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for bug, caught in zip(bugs, pool.map(lambda bug: catch(bug, options.histories), bugs), strict=True):
            if caught:
                seed, check = caught
                last_seed = max(seed, last_seed)
                print(f"caught  {bug.name}: seed {seed}, {check}", flush=True)
            else:
                missed += 1
                print(f"MISSED  {bug.name}: {options.histories:,} histories hold", flush=True)
    if (control := _simulate(None, last_seed + 1)).returncode:
        sys.exit(f"those seeds fail without any bug:\n{control.stdout}{control.stderr}")
    print(f"{len(bugs) - missed} of {len(bugs)} caught; with no bug, seeds 0 to {last_seed} hold")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
