"""Homes that hold the benchmarks' corpus. `python -m tests.bench.homes FOLDER MEMORIES` makes one to keep.

A million memories take minutes to load, so `searching`, `writing` and `meaning` can copy such a home.
"""

import argparse
import shutil
from pathlib import Path

from hivenode.node.access.judgements import save_position
from hivenode.node.relations.judging.judge import Judge
from tests.bench.corpus import Corpus
from tests.bench.rig import settle
from tests.harness import edit_store, throwaway_devices


def size_or_home():
    parser = argparse.ArgumentParser()
    parser.add_argument("memories", type=int, nargs="?", default=100_000)
    parser.add_argument("--home", type=Path, help="a stopped home that has that many memories of the corpus")
    return parser


def end_background_pass(device, model=None):
    """The pass that looks for restatements would run for long after a bulk load, and is not measured here."""
    version = Judge(model).version
    edit_store(device, lambda replica: save_position(replica, version, replica.views.totals().last_change))


def idle_desk(new, texts, home):
    """A running node that holds the texts, either from a copy of `home` or by storing them."""
    desk = new("desk", founds=not home)
    if home:
        shutil.copytree(home, desk.path)
        end_background_pass(desk)
        assert desk.start().status()["memories"] == len(texts), "that home has another number of memories"
    else:
        desk.remember_all(texts)
    settle(desk)
    return desk


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("memories", type=int)
    options = parser.parse_args()
    with throwaway_devices() as new:
        desk = idle_desk(new, Corpus().texts(options.memories), None)
        desk.stop()
        # A copy picks ports of its own.
        shutil.copytree(desk.path, options.folder, ignore=shutil.ignore_patterns("network.json"))


if __name__ == "__main__":
    main()
