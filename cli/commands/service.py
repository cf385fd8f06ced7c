"""The `service` commands, which keep a home's node running under systemd, launchd or runit."""

from typing import Annotated

from typer import Option

from hivenode.cli import daemon
from hivenode.cli.invocation import Invocation
from hivenode.cli.service.definition import Manager
from hivenode.cli.service.managers import installed_services, service_for, services_of_this_installation
from hivenode.cli.terminal import hint, progress, table
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.environment import keep_environment

_ON_DEMAND = "commands start the node when they need it"


def service_install(
    run: Invocation,
    manager: Annotated[
        Manager | None,
        Option(
            help="By default, launchd on macOS, runit in Termux or where it runs in place of systemd, and "
            "otherwise systemd. SVDIR names runit's folder of services."
        ),
    ] = None,
    if_available: Annotated[
        bool, Option("--if-available", help="If there is no service manager, say so and succeed.")
    ] = False,
) -> None:
    """Start this home's node at login, and again whenever it fails.

    \b
    Examples:
      hivenode service install
      SVDIR=~/service hivenode service install --manager runit
    """
    with daemon.reachable(run.home):
        run.home.identity()
        keep_environment(run.home)
    service = service_for(run.home, manager)
    service.require_printable()
    if if_available and not service.is_available():
        reply = {"file": str(service.file), "manager": service.manager, "installed": False}
        run.reply(reply, [f"No service manager is running for this user, so {_ON_DEMAND}."])
        return
    with progress(lambda: f"waiting for {service.manager}"):
        problem = service.install()
    if problem:
        raise HivenodeError(
            "unavailable", f"wrote {service.file}, but {problem}. {service.remedy()}; meanwhile, {_ON_DEMAND}"
        )
    reply = {"file": str(service.file), "manager": service.manager, "installed": True}
    run.reply(reply, [f"Wrote {service.file}, and started the service."])
    hint(*service.remarks())


def service_list(run: Invocation) -> None:
    """List the services that run this installation of hivenode, for any home.

    \b
    Example:
      hivenode service list
    """
    services = [
        {"manager": service.manager, "home": str(service.home.path), "file": str(service.file)}
        for service in services_of_this_installation(run.home)
    ]
    lines = table([(each["manager"], each["home"]) for each in services]) if services else []
    run.reply({"services": services}, lines or ["There are none. `hivenode service install` adds one."])


def service_remove(
    run: Invocation,
    manager: Annotated[Manager | None, Option(help="By default, whichever has this home's service.")] = None,
) -> None:
    """Stop the service and remove it. The home stays as it is.

    \b
    Example:
      hivenode service remove
    """
    installed = [service for service in installed_services(run.home) if manager in (None, service.manager)]
    for service in installed:
        if problem := service.remove():
            hint(problem)
    file = (installed[0] if installed else service_for(run.home, manager)).file
    lines = [f"Removed {service.file}." for service in installed] or [
        "No service is installed for this home."
    ]
    run.reply({"file": str(file), "removed": bool(installed)}, lines)
