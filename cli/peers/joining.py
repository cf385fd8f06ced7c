"""The `join` command, which asks to add this device to an existing hive."""

import os
import shutil
from typing import Annotated

from typer import Argument, Option

from hivenode.cli import daemon
from hivenode.cli.invocation import Invocation
from hivenode.cli.model.choosing import NoModelOption, decline_model, offer_model
from hivenode.cli.peers.further import WithoutOption, join_further, warn_of_a_shared_first_hive
from hivenode.cli.peers.naming import NameOption, device_name
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.environment import create_home
from hivenode.node.home.layout import FORMAT, Home, Identity
from hivenode.node.peers.invite_code import parse_invite_code
from hivenode.node.peers.snapshot import peer_snapshot_file
from hivenode.node.schema.health import Status
from hivenode.node.schema.hives import HiveJoin
from hivenode.node.schema.peers import Join


def join(
    run: Invocation,
    code: Annotated[str, Argument(metavar="CODE", help="What `hivenode invite` printed.")],
    name: NameOption = None,
    address: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Reach the inviter here, as behind a forwarded port.")
    ] = None,
    yes: Annotated[
        bool, Option("--yes", help="If this home has a hive already, add this one and accept its projects.")
    ] = False,
    hive_name: Annotated[
        str | None, Option("--as", metavar="NAME", help="What to call a further hive on your devices.")
    ] = None,
    without: WithoutOption = None,
    no_model: NoModelOption = False,
) -> None:
    """Ask to join the hive that made an invite code.

    It returns once the request is delivered. The node syncs by itself as soon as the owner admits it. A new
    device also fetches a small model for search by meaning. On a device that has a hive already, this adds
    a further hive, which gets only the projects that you accept.

    \b
    Example:
      hivenode join hive1svcca... --name laptop
    """
    home, invite, chosen = run.home, parse_invite_code(code), device_name(name)
    hive = invite.hive
    with daemon.reachable(home):
        is_further = home.identity_file.exists() and home.identity().hive != hive
    if is_further:
        asked = HiveJoin(
            code=code, hive_name=hive_name, name=None if name is None else chosen, address=address
        )
        join_further(run, asked, invite, without, yes=yes)
        return
    if invite.name and not home.identity_file.exists():
        warn_of_a_shared_first_hive(run, yes=yes)
    with daemon.reachable(home):
        create_home(home)
        if no_model:
            decline_model(home)
        with home.exclusively():
            is_new = not home.identity_file.exists()
            if is_new:
                home.write(home.identity_file, Identity(FORMAT, hive, os.urandom(32), chosen))
    try:
        joined = run.call(Join(code=code, name=None if name is None else chosen, address=address))
    except HivenodeError:
        if is_new and run.call(Status()).entries == 0:
            _undo(home)
        raise
    if joined.admitted:
        lines = [f"Joined as {joined.name}. This device now syncs by itself."]
    else:
        lines = [
            f"Asked to join as {joined.name}. To let it in, run this on the device that has the owner key:",
            f"  hivenode owner admit {joined.device}",
        ]
    run.reply(joined, lines)
    if is_new:
        offer_model(home)


def _undo(home: Home) -> None:
    """Remove what a failed first join created, so that the home is free for another code or for `init`."""
    daemon.stop(home)
    shutil.rmtree(home.store_folder)
    for file in (home.certificate_file, home.network_file, peer_snapshot_file(home), home.identity_file):
        file.unlink(missing_ok=True)
