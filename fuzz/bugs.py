"""Mistakes that a maintainer could make in the core, each as one replacement in one file."""

from typing import NamedTuple


class Bug(NamedTuple):
    name: str
    path: str
    right: str
    wrong: str
    # Whether every test run plants it. These are of different parts, and the first few seeds catch them.
    is_sampled: bool = False

    def planted_in(self, source):
        if source.count(self.right) != 1:
            raise LookupError(f"`{self.name}` no longer applies to crdt/{self.path}; update fuzz/bugs.py")
        return source.replace(self.right, self.wrong)


BUGS = [
    Bug(
        "a voice's words are ordered by time",
        "memories/fold.py",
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
        "views/replica.py",
        "if entry.author not in authority.revokes:",
        "if entry.author in authority.devices:",
        is_sampled=True,
    ),
    Bug(
        "a revoke does not refold what it cuts",
        "views/replica.py",
        "spans += [(old, new), (new, old)]",
        "spans += [(old, new)]",
    ),
    Bug(
        "a replaced owner key still counts",
        "governance/authority.py",
        "return act.author == appointment.owner",
        "return True",
    ),
    Bug(
        "the later of concurrent settings wins, not the stricter",
        "governance/authority.py",
        "return strictest if strictest in remaining else remaining[-1]",
        "return remaining[-1]",
    ),
    Bug(
        "unforget beats a concurrent forget",
        "governance/rulings.py",
        "isinstance(body, (Forget, Unpin, Reject))",
        "isinstance(body, (Unforget, Unpin, Reject))",
    ),
    Bug(
        "an erased body is stored if it arrives after the erase",
        "views/replica.py",
        "entry = msgspec.structs.replace(entry, body=None)",
        "pass",
        is_sampled=True,
    ),
    Bug(
        "a missing body is never asked for",
        "sync/session.py",
        "if entry_id not in self._asked and replica.is_wanted(entry_id):",
        "if entry_id in self._asked and replica.is_wanted(entry_id):",
        is_sampled=True,
    ),
    Bug(
        "a dialler cannot present a newer appointment or its admission",
        "sync/greeting.py",
        "if not replica.authority.is_member(self._dialler) and replica.authority.lineage[:1] == before:",
        "if not replica.authority.is_member(self._dialler) or replica.authority.lineage[:1] == before:",
    ),
    Bug(
        "pruning keeps a voice's last word and not its strongest",
        "memories/statement.py",
        "alike[statement.voice, _shape(statement), statement.role, statement.channel, apart]",
        "alike[statement.voice, _shape(statement), apart]",
    ),
    Bug(
        "an approved memory is not released",
        "memories/fold.py",
        "hold = None if is_approved else backing.hold()",
        "hold = backing.hold()",
    ),
    Bug(
        "every agent on a device adds its whole weight",
        "memories/confidence.py",
        "return min(strongest + rest, settings.device_cap * ONE // THOUSAND)",
        "return min(sum(weights), settings.device_cap * ONE // THOUSAND)",
    ),
    Bug(
        "a reinstall counts as a second device",
        "governance/authority.py",
        "return self.seats.get(device) or Seat(device)",
        "return Seat(device)",
    ),
    Bug(
        "a note applies edits in the order that they arrive",
        "notes/document.py",
        "if steps and self._first_and_last and steps[0][:2] <= self._first_and_last[-1][:2]:",
        "if False:",
        is_sampled=True,
    ),
    Bug(
        "a withdrawn grant still holds",
        "proposals/fold.py",
        "for cut in role.cuts)",
        "for cut in ())",
    ),
    Bug(
        "a memory stays in the lookups that it has left",
        "views/stored.py",
        "for lookup, name in old - new:",
        "for lookup, name in old - new if new else ():",
        is_sampled=True,
    ),
    Bug(
        "an author's window hides what others support",
        "memories/attributes.py",
        "if any(isinstance(statement.body, Support) for statement in self._last_statements.values()):",
        "if False:",
        is_sampled=True,
    ),
    Bug(
        "a gap between windows is ignored",
        "memories/fold.py",
        "gaps=window.gaps,",
        "gaps=(),",
    ),
    Bug(
        "an author's hold hides what others support",
        "memories/attributes.py",
        "if self._supporters and not all(each.claim.held for each in self._claims):",
        "if False:",
    ),
    Bug(
        "support releases what never passed the guard",
        "memories/attributes.py",
        "if self._supporters and not all(each.claim.held for each in self._claims):",
        "if self._supporters:",
    ),
    Bug(
        "a held reason outlives its hold",
        "memories/fold.py",
        "includes_held=is_approved or bool(hold)",
        "includes_held=True",
    ),
    Bug(
        "any claim can give a memory its key",
        "memories/fold.py",
        "key=backing.key(),",
        "key=next((claim.key for _, claim in reversed(claims) if claim.key), None),",
        is_sampled=True,
    ),
    Bug(
        "the newest key wins, not the one with most backing",
        "memories/attributes.py",
        "return by_value[max(by_value, key=rank)][0].claim",
        "return max(speaking, key=_by_date).claim",
    ),
    Bug(
        "a backer that has left still sets attributes",
        "memories/attributes.py",
        "self._authors = standing & earliest.keys()",
        "self._authors = set(earliest)",
    ),
    Bug(
        "support repeats a claim that it never saw",
        "memories/attributes.py",
        "if self._last_statements[name].is_after(choice.statement):",
        "if True:",
    ),
    Bug(
        "a later claim makes a respelling redundant",
        "memories/statement.py",
        "bool(body.origin), respells(body)",
        "bool(body.origin)",
    ),
    Bug(
        "every import adds its weight",
        "memories/voices.py",
        "    if importers:\n",
        "    if False:\n",
        is_sampled=True,
    ),
    Bug(
        "an import corroborates what was said here",
        "memories/voices.py",
        "counted.pop(False, None)",
        "pass",
    ),
    Bug(
        "pruning drops a claim that passed the guard",
        "memories/statement.py",
        "bool(body.held), bool(body.origin)",
        "bool(body.origin)",
    ),
    Bug(
        "pruning lets an import stand for an observation",
        "memories/statement.py",
        "bool(body.held), bool(body.origin)",
        "bool(body.held)",
    ),
    Bug(
        "pin beats a concurrent unpin",
        "governance/rulings.py",
        "isinstance(body, (Forget, Unpin, Reject))",
        "isinstance(body, (Forget, Pin, Reject))",
    ),
    Bug(
        "a pin is lost",
        "memories/fold.py",
        "pinned=memory in rulings.pinned,",
        "pinned=False,",
    ),
    Bug(
        "concurrent decisions on a proposal are no conflict",
        "proposals/fold.py",
        "in_conflict(sides) if sides[1:] else sides[0] if sides else LifecycleState()",
        "sides[0] if sides else LifecycleState()",
    ),
    Bug(
        "a proposal that was never accepted can be rolled back",
        "proposals/rules.py",
        "if state.was_rolled_back or not state.was_accepted:",
        "if state.was_rolled_back:",
    ),
    Bug(
        "a decider decides a superseded proposal again",
        "proposals/rules.py",
        "if state.was_superseded and not may_revive:",
        "if False:",
    ),
    Bug(
        "an upgrade undoes what a decider did under an earlier grant",
        "proposals/fold.py",
        'entry.is_act or not self._authority.roles[event.grant or b""].spares_superseded',
        "entry.is_act",
    ),
    Bug(
        "a conflict hides that a proposal was superseded",
        "proposals/rules.py",
        "any(side.was_superseded for side in sides)",
        "all(side.was_superseded for side in sides)",
    ),
    Bug(
        "a node's match outranks what an agent said",
        "relations/fold.py",
        "contenders = [pair for pair in last if not pair[1].matched] or last",
        "contenders = last",
    ),
    Bug(
        "a relation stands although another answered it",
        "relations/fold.py",
        "min(standing or contenders, key=_caution)",
        "min(contenders, key=_caution)",
    ),
    Bug(
        "a relation stays listed under its old keys",
        "views/stored.py",
        "for each in (old, new))",
        'for each in (b"", new))',
    ),
    Bug(
        "a later fold loses a memory's anchors",
        "anchors/fold.py",
        "extend(entry.id for entry, _ in last.values())",
        "extend(())",
    ),
    Bug(
        "concurrent offers and claims are ranked by time",
        "tasks/events.py",
        '(digest("lease", event.memory + event.device), event.position)',
        "(event.time_ms, event.position)",
    ),
    Bug(
        "an offer hides its signer's lease from later folds",
        "tasks/fold.py",
        "lambda e: (e.voice, type(e.body))",
        "lambda e: e.voice",
    ),
    Bug(
        "a finished task is sent out again when it is reopened",
        "tasks/dispatching.py",
        " and not is_followed(event, closings)",
        "",
    ),
    Bug(
        "a decline ends an offer that it never saw",
        "tasks/dispatching.py",
        "is_followed(event, declines)",
        "bool(declines)",
    ),
    Bug(
        "a task whose offer has lapsed is lost",
        "tasks/holders.py",
        "and running_offer(view, at_ms) is None",
        "and current_offer(view, at_ms) is None",
    ),
    Bug(
        "ending a policy leaves its writes rejected",
        "memories/lookups.py",
        "(MemoryLookup.AWAITS_REVIEW, MemoryLookup.TURNED_DOWN)",
        "(MemoryLookup.AWAITS_REVIEW,)",
    ),
    Bug(
        "a policy outlasts an end that is concurrent with it",
        "governance/authority.py",
        "(bodies[act.id].ends, act.position)",
        "(not bodies[act.id].ends, act.position)",
    ),
    Bug(
        "a withdrawal ends a link that it never saw",
        "tools/fold.py",
        "withdrawal.is_after(each) for withdrawal in withdrawals",
        "withdrawals",
    ),
]
