"""Show that the simulator can fail: `python -m fuzz.plant` plants each bug in a copy of the core."""

import os
import re
import shutil
import subprocess
import sys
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
        sys.exit(f"the run with `{bug.name if bug else 'no bug'}` crashed:\n{run.stdout}{run.stderr}")
    return run


def main():
    missed, last_seed = 0, 0
    for bug in BUGS:
        run = _simulate(bug, _HISTORIES)
        if run.returncode == FAILED:
            seed = int(re.search(r"seed (\d+) fails", run.stdout)[1])
            check = re.findall(r", in (\w+)", run.stderr)[-1].lstrip("_")
            last_seed = max(seed, last_seed)
            print(f"caught  {bug.name}: seed {seed}, {check}", flush=True)
        else:
            missed += 1
            print(f"MISSED  {bug.name}: {_HISTORIES:,} histories hold", flush=True)
    if (control := _simulate(None, last_seed + 1)).returncode:
        sys.exit(f"those seeds fail without any bug:\n{control.stdout}{control.stderr}")
    print(f"{len(BUGS) - missed} of {len(BUGS)} caught; with no bug, seeds 0 to {last_seed} hold")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
