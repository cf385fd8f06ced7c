"""Which entries count, who the devices are, and what the owner has ruled."""

from collections import defaultdict
from fractions import Fraction

from hivenode.crdt.governance.bodies import (
    Admit,
    Appoint,
    ChangeSetting,
    Erase,
    Forget,
    Grant,
    Pin,
    Reject,
    Revoke,
    SetPolicy,
    Unforget,
    Unpin,
    Verdict,
)
from hivenode.crdt.governance.policies import policy_id
from hivenode.crdt.kinds import decode_act, decode_device_body
from hivenode.crdt.log.entry import AUTHORITY_SUBJECT
from hivenode.crdt.proposals.bodies import Evaluate

# The default, the lowest and the highest.
_NUMBERS = {
    "introspect_weight": (Fraction(0), 0, 1),
    "same_device_weight": (Fraction(1, 2), 0, 1),
    "device_cap": (Fraction(2), 1, 100),
    "principal_cap": (Fraction(7, 10), 0, 1),
}


class Government:
    def __init__(self, entries):
        """`entries` is a whole set, parents first."""
        self.entries = {entry.id: entry for entry in entries}
        self.ancestors = {}
        for entry in entries:
            self.ancestors[entry.id] = set(entry.parents).union(*map(self.ancestors.get, entry.parents))
        acts = [(entry, decode_act(entry.body)) for entry in entries if entry.is_act]
        self.acts = sorted(self._counted(acts, root=entries[0].author), key=lambda pair: pair[0].position)
        self._counted_acts = {act.id for act, _ in self.acts}
        self._acts_under = defaultdict(list)
        for act, body in self.acts:
            self._acts_under[act.subject].append((act, body))
        self._read_devices()
        self.revokes = [revoke for _, revoke in self.said(Revoke)]
        erasures = [erasure for _, erasure in self.said(Erase)]
        self.erased_subjects = {subject for erasure in erasures for subject, _ in erasure.subjects}
        self.erased_memories = {m for erasure in erasures for _, ids in erasure.subjects for m in ids}
        self.erased_entries = {entry_id for erasure in erasures for entry_id in erasure.entries}
        self._numbers = {}
        in_order = sorted(
            (entry for entry in entries if not entry.is_act and self.counts(entry)), key=self.order
        )
        self._read = [(entry, decode_device_body(entry.body)) for entry in in_order if not self.erases(entry)]

    def read(self, kinds):
        """The devices' entries of these kinds that count and are not erased, with their bodies, in order."""
        return [(entry, body) for entry, body in self._read if isinstance(body, kinds)]

    def _counted(self, acts, root):
        appointments = [(act, body) for act, body in acts if isinstance(body, Appoint) and act.author == root]
        if not appointments:
            return []
        in_force, appoint = max(appointments, key=lambda pair: (pair[0].time_ms, pair[0].id))
        earlier = [(act, body) for act, body in acts if act.id in self.ancestors[in_force.id]]
        later = [
            (act, body)
            for act, body in acts
            if in_force.id in self.ancestors[act.id] and act.author == appoint.owner
        ]
        return [*self._counted(earlier, root), (in_force, appoint), *later]

    def _read_devices(self):
        owners_principal = self.said(Appoint)[-1][1].principal
        self._principals = {}
        # Each device with its reinstalls, oldest first.
        self._installs = {}
        for _, admit in self.said(Admit):
            if admit.device not in self._installs:
                self._installs[admit.device] = self._installs.get(admit.replaces, [])
                self._installs[admit.device].append(admit.device)
            self._principals[admit.device] = admit.principal or owners_principal

    def said(self, kinds, subject=AUTHORITY_SUBJECT):
        """The counted acts of these kinds, by ascending (seq, id)."""
        return [(act, body) for act, body in self._acts_under.get(subject, ()) if isinstance(body, kinds)]

    def latest(self, acts):
        """The bodies of the acts that are ancestors of no other."""
        return [body for act, body in acts if not any(act.id in self.ancestors[one.id] for one, _ in acts)]

    def seat(self, device):
        return self._installs.get(device, [device])[-1]

    def order(self, entry):
        """Where an entry comes among all those of its seat."""
        return self._installs.get(entry.author, [entry.author]).index(entry.author), entry.seq, entry.id

    def principal(self, device):
        return self._principals.get(self.seat(device))

    def has_one_principal(self):
        revoked = {revoke.device for revoke in self.revokes}
        return len({principal for device, principal in self._principals.items() if device not in revoked}) < 2

    def counts(self, entry):
        if entry.is_act:
            return entry.id in self._counted_acts
        return entry.author in self._principals and all(
            any(self._keeps(seq, last, entry) for seq, last in revoke.keep)
            for revoke in self.revokes
            if revoke.device == entry.author
        )

    def _keeps(self, seq, last, entry):
        if last not in self.entries:
            return entry.seq < seq
        return entry.id == last or entry.id in self.ancestors[last]

    def erases(self, entry):
        return not entry.is_act and (entry.subject in self.erased_subjects or entry.id in self.erased_entries)

    def is_forgotten(self, subject):
        return any(isinstance(body, Forget) for body in self.latest(self.said((Forget, Unforget), subject)))

    def is_pinned(self, subject, memory):
        acts = [(act, body) for act, body in self.said((Pin, Unpin), subject) if body.memory == memory]
        return {type(body) for body in self.latest(acts)} == {Pin}

    def cited_grant(self, event):
        """The act and the body of the counted grant that an event names, or that repeats the one it names."""
        grants = [(act, body) for act, body in self.said(Grant) if not body.withdraws]
        return next((pair for pair in grants if event.grant in (pair[0].id, *pair[1].repeats)), (None, None))

    def grants(self, entry, event):
        """Whether an event names a counted grant of its role, and every later withdrawal keeps it."""
        holder = entry.author, event.agent, "evaluator" if isinstance(event, Evaluate) else "decider"
        acts = {
            act.id: body for act, body in self.said(Grant) if (body.device, body.agent, body.role) == holder
        }
        cited, _ = self.cited_grant(event)
        if cited is None or cited.id not in acts:
            return False
        return all(
            any(entry.id == last or entry.id in self.ancestors.get(last, ()) for _, last in withdrawal.keep)
            for act, withdrawal in acts.items()
            if withdrawal.withdraws and act not in self.ancestors[cited.id]
        )

    def verdicts(self, subject, memory):
        """The approvals and the rejections that win: on the memory (under None), and on each correction."""
        given = defaultdict(list)
        for act, verdict in self.said(Verdict, subject):
            if verdict.memory == memory:
                given[verdict.replacement].append((act, verdict))
        approvals, rejections = {}, {}
        for matter, acts in given.items():
            latest = self.latest(acts)
            if rejecting := [verdict for verdict in latest if isinstance(verdict, Reject)]:
                rejections[matter] = rejecting
            else:
                approvals[matter] = latest
        return approvals, rejections

    def saw(self, body, entry):
        """Whether a body's writer had seen this entry, or a later one from its seat."""
        return any(
            seen.subject == entry.subject
            and self.seat(seen.author) == self.seat(entry.author)
            and self.order(seen) >= self.order(entry)
            for seen in filter(None, map(self.entries.get, body.saw))
        )

    def number(self, key):
        if key not in self._numbers:
            default, lowest, highest = _NUMBERS[key]
            values = self._values(key, lambda text: text[0].isdigit() and lowest <= Fraction(text) <= highest)
            self._numbers[key] = Fraction(values[-1]) if values else default
        return self._numbers[key]

    def is_on(self, key):
        """Of concurrent acts on a switch, one that turns it on wins."""
        return "on" in self._values(key, lambda text: text in ("on", "off"))

    def principals_withdraw(self):
        values = self._values("replace_authority", lambda text: text in ("device", "principal"))
        return set(values) == {"principal"}

    def has_policy(self, policy):
        acts = [pair for pair in self.said(SetPolicy) if policy_id(pair[1].reason, pair[1].project) == policy]
        return bool(acts) and not any(body.ends for body in self.latest(acts))

    def _values(self, key, is_valid):
        acts = [
            (act, body) for act, body in self.said(ChangeSetting) if body.key == key and is_valid(body.value)
        ]
        return [body.value for body in self.latest(acts)]
