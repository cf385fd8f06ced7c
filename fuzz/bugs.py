"""Mistakes that a maintainer could make in the core, each as one replacement in one file."""

from typing import NamedTuple


class Bug(NamedTuple):
    name: str
    path: str
    right: str
    wrong: str

    def planted_in(self, source):
        if source.count(self.right) != 1:
            raise LookupError(f"`{self.name}` no longer applies to crdt/{self.path}; update fuzz/bugs.py")
        return source.replace(self.right, self.wrong)


BUGS = [
    Bug(
        "a voice's words are ordered by time",
        "subject.py",
        "statements.sort(key=lambda statement: statement.position)",
        "statements.sort(key=lambda statement: (statement.time_ms, statement.position))",
    ),
    Bug(
        "sync ignores all but the greatest fork",
        "sync/session.py",
        "entries.between(dict(reach), entries.whole(log))",
        "entries.between(dict(reach), entries.reach(log, [entries.heads(log)[0][1]]))",
    ),
    Bug(
        "a revoked device still counts",
        "replica.py",
        "if entry.author not in authority.revokes:",
        "if entry.author in authority.devices:",
    ),
    Bug(
        "a revoke does not refold what it cuts",
        "replica.py",
        "spans += [(old, new), (new, old)]",
        "spans += [(old, new)]",
    ),
    Bug(
        "a replaced owner key still counts",
        "governance.py",
        "return act.author == appointment.owner",
        "return True",
    ),
    Bug(
        "the later of concurrent settings wins, not the stricter",
        "governance.py",
        "return strictest if strictest in remaining else remaining[-1]",
        "return remaining[-1]",
    ),
    Bug(
        "unforget beats a concurrent forget",
        "memory/rulings.py",
        "isinstance(body, (Forget, Unpin, Reject))",
        "isinstance(body, (Unforget, Unpin, Reject))",
    ),
    Bug(
        "an erased body is stored if it arrives after the erase",
        "replica.py",
        "entry = msgspec.structs.replace(entry, body=None)",
        "pass",
    ),
    Bug(
        "a missing body is never asked for",
        "sync/session.py",
        "if entry_id not in self._asked and replica.is_wanted(entry_id):",
        "if entry_id in self._asked and replica.is_wanted(entry_id):",
    ),
    Bug(
        "a dialler cannot present a newer appointment or its admission",
        "sync/greeting.py",
        "if not replica.authority.is_member(self._dialler) and replica.authority.lineage[:1] == before:",
        "if not replica.authority.is_member(self._dialler) or replica.authority.lineage[:1] == before:",
    ),
    Bug(
        "pruning keeps a voice's last word and not its strongest",
        "memory/statement.py",
        "alike[statement.voice, _shape(statement), statement.role, statement.channel, apart]",
        "alike[statement.voice, _shape(statement), apart]",
    ),
    Bug(
        "an approved memory is not released",
        "memory/fold.py",
        "all(claim.held for claim in current) and not (verdict and verdict.approves)",
        "all(claim.held for claim in current)",
    ),
    Bug(
        "every agent on a device adds its whole weight",
        "memory/confidence.py",
        "return min(strongest + rest, settings.device_cap * ONE // THOUSAND)",
        "return min(sum(weights), settings.device_cap * ONE // THOUSAND)",
    ),
    Bug(
        "a reinstall counts as a second device",
        "governance.py",
        "return self.seats.get(device) or Seat(device)",
        "return Seat(device)",
    ),
    Bug(
        "a note applies edits in the order that they arrive",
        "notes/document.py",
        "if steps and self._ends and steps[0][:2] <= self._ends[-1][:2]:",
        "if False:",
    ),
    Bug(
        "a withdrawn grant still holds",
        "proposals/fold.py",
        "for cut in role.cuts)",
        "for cut in ())",
    ),
    Bug(
        "a memory keeps the marks that it has lost",
        "views.py",
        "for mark, name in old - new:",
        "for mark, name in old - new if view else ():",
    ),
]
