"""Finds the files that an operation needs only while it runs."""

import os
from contextlib import suppress
from pathlib import Path

from hivenode.node.home.files import DRAFT_PREFIX
from hivenode.node.home.scratch import BACKING_UP, RESTORING
from hivenode.node.search.manifest import MANIFEST_FILE

_MANIFESTS = (MANIFEST_FILE, "manifest.json")


def scratch_files(home):
    """Drafts, copies of a store, and the files of an index that its manifest does not name.

    Each comes with the time of its last change, which tells it from a later file of the same name.
    """
    found = set()
    for top, folders, files in os.walk(home):
        folder = Path(top)
        names = [name for name in folders + files if name.startswith((DRAFT_PREFIX, BACKING_UP, RESTORING))]
        if folder.name == "store":
            names += folders
        elif folder.name == "index" or folder.parent.name == "passages":
            listed = "".join(_text_of(folder / name) for name in _MANIFESTS)
            names += [name for name in {*folders, *files} - {*_MANIFESTS} if Path(name).stem not in listed]
        for name in names:
            with suppress(FileNotFoundError):
                found.add((folder / name, (folder / name).stat().st_mtime_ns))
    return found


def _text_of(file):
    with suppress(FileNotFoundError):
        return file.read_text()
    return ""
