"""Finds out, in a process of its own, whether reading a store would kill the reader.

LMDB maps its file into memory, so a file that is cut short ends the process that reads it. One
hive must not take the node's other hives with it.
"""

import sys
from collections import deque
from pathlib import Path

import lmdb

from hivenode.node.store.tables import DATA_FILE, open_environment, open_tables


def may_be_cut_short(folder: Path) -> bool:
    """Whether the file ends before its last page. That is harmless if only free pages are missing."""
    if not (folder / DATA_FILE).exists():
        return False
    try:
        with open_environment(folder, 0) as environment:
            needed = (environment.info()["last_pgno"] + 1) * environment.stat()["psize"]
    except (lmdb.Error, OSError):
        # The store reports this itself.
        return False
    return (folder / DATA_FILE).stat().st_size < needed


def _read_everything(folder: Path) -> None:
    environment = open_environment(folder, 0)
    tables = open_tables(environment)
    with environment.begin() as txn:
        for table in tables.values():
            deque(txn.cursor(table), maxlen=0)


if __name__ == "__main__":
    _read_everything(Path(sys.argv[1]))
