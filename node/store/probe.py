"""Finds out, in a process of its own, whether reading a store would kill the reader.

LMDB maps its file into memory, so a file that is cut short ends the process that reads it. One
hive must not take the node's other hives with it.
"""

import sys
from pathlib import Path

import lmdb

from hivenode.node.store.tables import DATA_FILE, ends_early, open_environment, open_tables, read_every_page


def may_be_cut_short(folder: Path) -> bool:
    if not (folder / DATA_FILE).exists():
        return False
    try:
        with open_environment(folder, 0) as environment:
            return ends_early(environment, folder)
    except (lmdb.Error, OSError):
        # The store reports this itself.
        return False


def _read_everything(folder: Path) -> None:
    environment = open_environment(folder, 0)
    read_every_page(environment, open_tables(environment))


if __name__ == "__main__":
    _read_everything(Path(sys.argv[1]))
