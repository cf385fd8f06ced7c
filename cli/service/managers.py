"""Which manager a home's service has, or should have."""

import sys
from contextlib import suppress
from pathlib import Path
from xml.parsers.expat import ExpatError

from hivenode.cli.service.definition import Manager, Service
from hivenode.cli.service.launchd import LaunchdService
from hivenode.cli.service.runit import RunitService, termux_prefix
from hivenode.cli.service.systemd import SystemdService
from hivenode.node.home.layout import Home

_SERVICES: dict[Manager, type[Service]] = {
    "systemd": SystemdService,
    "launchd": LaunchdService,
    "runit": RunitService,
}


def installed_services(home: Home) -> list[Service]:
    return [service for kind in _SERVICES.values() if (service := kind(home)).file.exists()]


def services_of_this_installation(home: Home) -> list[Service]:
    """The services that run this installation's code, for any home. Another installation's are left out."""
    found = []
    for kind in _SERVICES.values():
        # A file that was edited by hand may not parse, and must not hide another manager's services.
        with suppress(OSError, ValueError, ExpatError):
            for command in kind(home).neighbours():
                match command:
                    case [python, *_, "--home", folder] if _is_ours(Path(python)):
                        found.append(kind(Home(folder)))
    return sorted(found, key=lambda service: service.home.path)


def _is_ours(python: Path) -> bool:
    # The Python itself is a link, which many installations share.
    return python.parent.resolve() == Path(sys.executable).parent.resolve()


def service_for(home: Home, manager: Manager | None) -> Service:
    """The service under a chosen manager, or else the installed one, or else this system's usual one."""
    if manager:
        return _SERVICES[manager](home)
    installed = installed_services(home)
    if len(installed) > 1:
        installed = [service for service in installed if service.is_available()] or installed
    # A systemd unit may be left from an attempt that failed, so it does not rule runit out.
    if installed and installed[0].manager != "systemd":
        return installed[0]
    if sys.platform == "darwin":
        return LaunchdService(home)
    runit, systemd = RunitService(home), SystemdService(home)
    return runit if termux_prefix() or (runit.is_available() and not systemd.is_available()) else systemd
