"""The `init` command, which makes a new hive's keys and signs its first acts."""

import os
from typing import Annotated, Literal

from typer import Option

from hivenode.cli import daemon
from hivenode.cli.invocation import Invocation
from hivenode.cli.model.choosing import NoModelOption, decline_model, offer_model
from hivenode.cli.owner.key import seal
from hivenode.cli.owner.passphrase import PassphraseFileOption, new_passphrase
from hivenode.cli.owner.root import new_recovery_code, root_signer, secret_lines
from hivenode.cli.peers.naming import NameOption, checked_name, device_name
from hivenode.cli.terminal import hint, is_interactive
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.bodies import ChangeSetting
from hivenode.crdt.governance.settings import Settings
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.views.authoring import ActSlot, Author, found_hive
from hivenode.node.clock import now_ms
from hivenode.node.home.environment import create_home
from hivenode.node.home.layout import FORMAT, Home, Identity

_KEEP_IT = "Keep the recovery code somewhere safe, off this machine. It is shown only now, and it is the only"
_WHY = "way to take the hive back if the passphrase is lost or the owner key is stolen."
_WHO_CORRECTS = {
    "principal": (
        "A correction made on one of a person's devices also replaces what their other devices said.",
        "To let each device correct only itself, run `hivenode owner set replace_authority device`.",
    ),
    "device": (
        "A correction replaces only what the same device said.",
        "To let a person's devices correct each other, run `hivenode owner set replace_authority principal`.",
    ),
}


def init(
    run: Invocation,
    name: NameOption = None,
    principal: Annotated[str, Option(metavar="NAME", help="What to call you, the owner.")] = "owner",
    if_missing: Annotated[bool, Option("--if-missing", help="Do nothing if this home has a hive.")] = False,
    passphrase_file: PassphraseFileOption = None,
    replace_authority: Annotated[
        Literal["principal", "device"] | None,
        Option(
            metavar="principal|device",
            help="Whether one person's devices can correct each other, or each only itself. By default, "
            "`principal` at a terminal and `device` in a script.",
        ),
    ] = None,
    no_model: NoModelOption = False,
) -> None:
    """Start a new hive, with you as its owner.

    It also fetches a small model for search by meaning, and succeeds without it if you are offline. To add
    this device to a hive that exists, use `join` instead.

    \b
    Examples:
      hivenode init --name desk
      hivenode init --name desk --replace-authority device
    """
    home, name, principal = run.home, device_name(name), checked_name(principal)
    with daemon.reachable(home):
        if if_missing and home.identity_file.exists():
            identity = home.identity()
            run.reply({"hive": identity.hive.hex(), "device": Signer(identity.seed).key.hex()}, [])
            return
        _require_unused(home)
    passphrase, was_made = new_passphrase(passphrase_file)
    recovery_code, owner_seed, device_seed = new_recovery_code(), os.urandom(32), os.urandom(32)
    root, owner = (
        Author(signer, now_ms, os.urandom) for signer in (root_signer(recovery_code), Signer(owner_seed))
    )
    device = Signer(device_seed).key
    acts = found_hive(root, owner, principal, device, name)
    replace_authority = replace_authority or ("principal" if is_interactive() else "device")
    if replace_authority != Settings().replace_authority:
        slot = ActSlot(acts[-1].seq + 1, (acts[-1].id,))
        acts.append(owner.act(slot, ChangeSetting(key="replace_authority", value=replace_authority)))
    hive = acts[0].id
    with daemon.reachable(home):
        create_home(home)
        if no_model:
            decline_model(home)
        with home.exclusively():
            _require_unused(home)
            home.write(home.owner_key_file, seal(owner_seed, hive, passphrase))
            # The identity is written last, so that an earlier crash leaves a home that `init` can still use.
            home.write(
                home.identity_file, Identity(FORMAT, hive, device_seed, name, [act.encode() for act in acts])
            )

    reply = {
        "hive": hive.hex(),
        "device": device.hex(),
        "name": name,
        "recovery_code": recovery_code,
        "replace_authority": replace_authority,
    }
    if was_made:
        reply["passphrase"] = passphrase
    secrets = secret_lines(recovery_code, passphrase if was_made else None)
    run.reply(reply, [f"Started a hive in {home.path}. This device is {name}.", *secrets, _KEEP_IT, _WHY])
    if run.as_json:
        hint(_KEEP_IT, _WHY)
    if is_interactive() or not run.as_json:
        hint("", *_WHO_CORRECTS[replace_authority])
    # The recovery code has been shown by now, so nothing that happens to the download can lose it.
    offer_model(home)
    if not run.as_json:
        hint(
            "", "Next: `hivenode setup` to connect your agents, or `hivenode invite --admit` to add a device."
        )


def _require_unused(home: Home) -> None:
    if home.identity_file.exists() or home.store_folder.exists():
        raise HivenodeError(
            "conflict", f"{home.path} already holds a hive; use it, or give another `--home DIR`"
        )
