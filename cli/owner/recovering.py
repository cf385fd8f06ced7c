"""The `owner recover` command, which replaces a lost or stolen owner key.

Theory of operation
-------------------

The recovery code is the root key, and only the root key can sign an *appointment*, the act that names the
owner key. The appointment with the latest date is in force. An act of an earlier key still counts only if it
is an ancestor of that appointment. So a new appointment does two things: it replaces the key, and its choice
of parents *disowns* every act that it does not descend from.

For example, the owner signs acts A and B, and a thief then signs C and D. An appointment whose parent is B
keeps A and B, and disowns C, D and whatever the old key signs later.

The node plans the recovery (`node/governance/recovery.py`), and this process signs it, so the node never sees
a secret. The steps are:

1. Derive the root key from the recovery code.
2. Sync, so that the plan covers the acts that peers hold. A failure is ignored, because a thief may have
   revoked this device.
3. Ask the node for a plan: the appointment's parents and earliest date, and the acts that it would disown.
   `--disown` names where the disowning starts, and `--keep-all` disowns nothing that the node holds. With
   neither, the node looks for signs of a theft. The plan also has the root's public key, which must match
   the code's.
4. At a terminal, show the plan and let the person change it and confirm it. The person can pick disowned acts
   to sign again, such as their own that came after the thief's first.
5. Make a new owner key, and seal it with a new passphrase. Sign the appointment with the root key, dated
   after the one in force even if the clock is behind. Sign the repeated acts with the new key.
6. Submit the acts, and only then write `owner.key`, so that a refusal leaves the old file as it was.
7. Sync again to tell the peers, and report what was disowned and which devices are members.

The recovery code stays valid, so a recovery that went wrong can be corrected by another.
"""

import os
from contextlib import suppress
from typing import Annotated

import msgspec
from typer import Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.owner.acts import act_lines
from hivenode.cli.owner.key import seal
from hivenode.cli.owner.passphrase import PassphraseFileOption, new_passphrase
from hivenode.cli.owner.root import root_signer
from hivenode.cli.owner.signing import UnsignedActs, sign_in_turn, submit
from hivenode.cli.peers.syncing import wait_for_sync
from hivenode.cli.terminal import ask, confirm, counted, hint, is_interactive, read_secret
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.bodies import Appoint, Grant
from hivenode.crdt.kinds import decode_act
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.views.authoring import ActSlot, Author
from hivenode.node.clock import now_ms
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.governance import OwnerLog, PrepareRecovery, Recovery, Resignable, Target
from hivenode.node.schema.peers import Devices

_SHOWN_ACTS = 30


def recover(
    run: Invocation,
    disown: Annotated[
        list[str] | None,
        Option(metavar="ACT", help="Undo this act from `owner log`, and all that follow it."),
    ] = None,
    keep_all: Annotated[bool, Option("--keep-all", help="Undo nothing that this node holds.")] = False,
    sign_again: Annotated[
        list[str] | None,
        Option(metavar="ACT", help="Repeat this act with the new key. Repeat it for several."),
    ] = None,
    passphrase_file: PassphraseFileOption = None,
) -> None:
    """Replace a lost or stolen owner key, on any member, with the recovery code.

    The code comes from the terminal or stdin, and the passphrase is a new one. The old key can do nothing
    more. Without --disown or --keep-all, it undoes what looks like a thief's work, and says what that was.

    \b
    Examples:
      hivenode owner recover
      hivenode owner recover --disown 5d41402a --sign-again 7b52009b < recovery-code.txt
    """
    if disown and keep_all:
        raise HivenodeError("invalid", "--disown and --keep-all contradict each other; give one")
    hive = run.hive_home.identity().hive
    root = root_signer(read_secret("Recovery code: "))
    _sync_if_let_in(run)
    request = PrepareRecovery(disown=disown or ([] if keep_all else None), sign_again=sign_again or [])
    request.key_was_moved = run.hive_home.key_moved_file.exists()
    plan = _first_plan(run, request)
    if root.key != plan.root:
        raise HivenodeError(
            "unauthorized", "that recovery code belongs to another hive; check it and `--home`"
        )
    if is_interactive():
        plan = _talk_through(run, request, plan)
    unsigned_acts = _repeated(plan.signed_again)
    passphrase, was_made = new_passphrase(passphrase_file)

    seed = os.urandom(32)
    owner = Author(Signer(seed), now_ms, os.urandom)
    sealed = seal(seed, hive, passphrase)
    appointment = Author(root, lambda: max(now_ms(), plan.earliest_time_ms), os.urandom).act(
        ActSlot(plan.seq, tuple(plan.parents)), Appoint(owner=owner.key, principal=plan.principal)
    )
    submit(run, [appointment, *sign_in_turn(owner, plan.seq + 1, [appointment.id], unsigned_acts)])
    run.hive_home.write(run.hive_home.owner_key_file, sealed)
    run.hive_home.key_moved_file.unlink(missing_ok=True)
    _sync_if_let_in(run)

    members = [device for device in run.call(Devices()).devices if device.membership == "member"]
    disowned = [msgspec.structs.replace(each.act, counts=False) for each in plan.disowned]
    reply = {
        "owner": owner.key.hex(),
        "disowned": disowned,
        "because": plan.because,
        "signed_again": [each.act.id for each in plan.signed_again],
        "members": members,
        **({"passphrase": passphrase} if was_made else {}),
    }
    lines = ["This device has a new owner key, and the old one can do nothing more."]
    lines += [f"Its passphrase, shown only now: {passphrase}"] if was_made else []
    lines += [
        f"Disowned {counted(len(disowned), 'act')}" + (f", because {plan.because}." if plan.because else ".")
    ]
    lines += act_lines(disowned) if disowned else []
    names = [d.name + ("" if d.connected or d.this_device else " (not reached)") for d in members]
    run.reply(reply, [*lines, f"Members: {', '.join(names)}."])
    hint("Check them and `hivenode owner log`. To correct this, run it again with --disown or --sign-again.")


def _first_plan(run: Invocation, request: PrepareRecovery) -> Recovery:
    """Ask the node for a plan. If it will not choose what to disown, a person starts from keeping all."""
    try:
        return run.call(request)
    except HivenodeError as error:
        if error.code != "conflict" or request.disown is not None or not is_interactive():
            raise
    # The node will not guess, and the person is about to be asked.
    return run.call(msgspec.structs.replace(request, disown=[]))


def _sync_if_let_in(run: Invocation) -> None:
    """Sync, and carry on if that fails, since a thief may have had this device shut out."""
    with suppress(HivenodeError):
        wait_for_sync(run)


def _talk_through(run: Invocation, request: PrepareRecovery, plan: Recovery) -> Recovery:
    """Ask the person what to disown and what to sign again, and return the plan that they confirm.

    Their answers are recorded in `request`.
    """
    if request.disown is None:
        hint(*act_lines(run.call(OwnerLog(_SHOWN_ACTS)).acts), "")
        suggested = plan.disowned[0].act.id[:SHORT_ID] if plan.disowned else "none"
        hint(f"It looks like a theft: {plan.because}." if plan.because else "Nothing here proves a theft.")
        answer = ask(f"Which is the first act that was not yours? An id, or `none` [{suggested}]")
        if answer or not plan.disowned:
            request.disown = [] if answer.lower() in ("", "none") else [answer]
            plan = run.call(request)
    if plan.disowned:
        hint("These will be disowned:", *act_lines([each.act for each in plan.disowned]))
        if answer := ask("Sign any of them again? Their ids, or Enter for none:"):
            request.sign_again += answer.replace(",", " ").split()
            plan = run.call(request)
    if not confirm("Replace the owner key?"):
        raise HivenodeError("invalid", "nothing was changed")
    return plan


def _repeated(acts: list[Resignable]) -> UnsignedActs:
    """The acts to sign again with the new key, in their original order."""
    unsigned_acts = []
    for each in sorted(acts, key=lambda each: each.act.seq):
        body = decode_act(each.body)
        if body is None or isinstance(body, Appoint):
            raise HivenodeError(
                "invalid", f"act {each.act.id[:SHORT_ID]} cannot be signed again; leave it out"
            )
        if isinstance(body, Grant):
            # Proposals' events name the grant that allowed them, so the new grant lists the one that it
            # repeats.
            body = msgspec.structs.replace(body, repeats=(*body.repeats, bytes.fromhex(each.act.id)))
        unsigned_acts.append((Target(subject=each.subject, saw=list(body.saw)), body))
    return unsigned_acts
