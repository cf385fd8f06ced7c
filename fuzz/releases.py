"""The core that a simulated home runs: today's, or the real code of 0.1.0 from git history.

The two have the same jobs under different names, and each class here gives them one set of names. A history
is written in today's types. A home on 0.1.0 takes each body and entry through its own decoder, which drops
the fields that it does not know, and then stores, folds, signs and syncs with its own code alone.
"""

import atexit
import io
import shutil
import subprocess
import sys
import tempfile
import zipfile
from functools import cache
from importlib import import_module
from pathlib import Path

from hivenode.crdt import errors
from hivenode.crdt.kinds import BODY_KINDS
from hivenode.crdt.log import entry as todays_entry
from hivenode.crdt.log.body import Body, DeviceBody, encode
from hivenode.crdt.memories import verbs as memory_verbs
from hivenode.crdt.notes.verbs import NoteEditor, document_of
from hivenode.crdt.notes.versions import document_at
from hivenode.crdt.proposals import verbs as proposal_verbs
from hivenode.crdt.proposals.view import ProposalView
from hivenode.crdt.sync import frames, greeting
from hivenode.crdt.sync.session import SyncSession
from hivenode.crdt.views import authoring
from hivenode.crdt.views.hive_context import HiveContext
from hivenode.crdt.views.replica import Replica
from tests.releases.commits import CHECKOUT, RELEASES, is_in_history

# The package that the old core is imported as, so that both can run in one process.
_PACKAGE = "hivenode_0_1_0"


class Today:
    entry, frames, greeting, authoring = todays_entry, frames, greeting, authoring
    memory_verbs, proposal_verbs = memory_verbs, proposal_verbs
    Replica, Session, Author, NoteEditor = Replica, SyncSession, authoring.Author, NoteEditor

    def context(self, hive_id):
        return HiveContext(hive_id, BODY_KINDS)

    def body(self, body):
        """The body in this release's own type."""
        return body

    def known_part(self, act):
        """An act's body without the fields that this release cannot sign."""
        return act

    def taken_in(self, verified):
        return verified

    def given_out(self, entry):
        return entry

    def proposal(self, view):
        return ProposalView.of(view)

    def document(self, replica, note):
        return document_of(replica, note.subject)

    def text_at(self, note, version):
        return document_at(note.steps(), version, lambda: None).text()


TODAY = Today()


class FirstRelease:
    def __init__(self):
        def module(name):
            return import_module(f"{_PACKAGE}.{name}")

        self.bodies, self.entry, self.authoring = module("bodies"), module("entry"), module("authoring")
        self.frames, self.greeting = module("sync.frames"), module("sync.greeting")
        self.memory_verbs, self.proposal_verbs = module("memory.verbs"), module("proposals.verbs")
        self.Replica, self.context = module("replica").Replica, module("replica").Hive
        self.NoteEditor = module("notes.verbs").NamedNote
        in_own_type = self.body

        class Session(module("sync.session").Session):
            def finish_frame(self, replica, orphans):
                self.stored(replica, orphans)

        class Author(self.authoring.Author):
            def append(self, replica, subject, body):
                return super().append(replica, subject, in_own_type(body))

        self.Session, self.Author = Session, Author

    def body(self, body):
        if not isinstance(body, Body):
            return body
        decode = self.bodies.decode_device_body if isinstance(body, DeviceBody) else self.bodies.decode_act
        if (known := decode(encode(body))) is None:
            raise TypeError(f"0.1.0 cannot write {type(body).__name__}; use `Scenario.up_to_date_home`")
        return known

    def known_part(self, act):
        return BODY_KINDS.decode_act(self.bodies.encode(self.body(act)))

    def taken_in(self, verified):
        is_own = isinstance(verified, self.entry.Verified)
        return verified if is_own else self.entry.verify(self.entry.parse(verified.encode()))

    def given_out(self, entry):
        return todays_entry.load(entry.id, entry.encode())

    def proposal(self, view):
        return view

    def document(self, replica, note):
        return replica.document(note.subject)

    def text_at(self, note, version):
        return note.at(version).text()


@cache
def first_release():
    """The core of 0.1.0, or None in a checkout whose git history lacks it."""
    if not is_in_history(RELEASES["0.1.0"]):
        return None
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    command = ["git", "-C", CHECKOUT, "archive", "--format=zip", f"{RELEASES['0.1.0']}:crdt"]
    with zipfile.ZipFile(io.BytesIO(subprocess.check_output(command))) as archive:
        archive.extractall(Path(folder, _PACKAGE))
    for file in Path(folder).rglob("*.py"):
        file.write_bytes(file.read_bytes().replace(b"hivenode.crdt", _PACKAGE.encode()))
    sys.path.append(folder)
    # Both releases define the same three exceptions. Sharing them lets one `except` serve both.
    sys.modules[f"{_PACKAGE}.errors"] = errors
    return FirstRelease()
