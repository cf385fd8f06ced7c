"""Show that the simulator can fail: `python -m fuzz.plant` plants each bug in a copy of the core."""

import argparse
import compileall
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
_HISTORIES = 4_000


def _simulate(bug, histories, first_seed=0):
    with TemporaryDirectory() as folder:
        # The copy keeps the files' dates, so only the file with the bug is compiled again.
        compileall.compile_dir(CHECKOUT / "crdt", quiet=1)
        # `hivenode` is a namespace package, so the first `crdt` on the path is the one that runs.
        core = Path(folder, "hivenode", "crdt")
        shutil.copytree(CHECKOUT / "crdt", core)
        if bug:
            (core / bug.path).write_text(bug.planted_in((core / bug.path).read_text()))
        theme = ["--theme", bug.theme] if bug and bug.theme else []
        run = subprocess.run(
            [
                sys.executable,
                "-m",
                "fuzz.simulate",
                "--seed",
                str(first_seed),
                "--histories",
                str(histories),
                *theme,
            ],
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
    parser.add_argument("words", nargs="*", help="plant only the bugs whose names have one of these phrases")
    parser.add_argument(
        "--histories",
        type=int,
        default=_HISTORIES,
        help="how many seeds to try for each bug, counting those of other themes",
    )
    options = parser.parse_args()
    bugs = [bug for bug in BUGS if any(words in bug.name for words in options.words or [""])]
    if not bugs:
        parser.error("no bug has those words in its name; fuzz/bugs.py lists them")
    missed, seeds = 0, set()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for bug, caught in zip(bugs, pool.map(lambda bug: catch(bug, options.histories), bugs), strict=True):
            if caught:
                seed, check = caught
                seeds.add(seed)
                print(f"caught  {bug.name}: seed {seed}, {check}", flush=True)
            else:
                missed += 1
                print(f"MISSED  {bug.name}: {options.histories:,} histories hold", flush=True)
    for seed in sorted(seeds):
        if (control := _simulate(None, 1, seed)).returncode:
            sys.exit(f"seed {seed} fails without any bug:\n{control.stdout}{control.stderr}")
    print(f"{len(bugs) - missed} of {len(bugs)} caught; with no bug, those {len(seeds)} seeds hold")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
