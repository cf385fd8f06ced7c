"""Finds the clients that are connected, and for `doctor` those whose settings are out of date."""

from hivenode.cli.setup.changes import FileChanges
from hivenode.cli.setup.clients import CLIENTS
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.layout import Home
from hivenode.node.schema.health import Diagnosis


def connected_clients(home: Home) -> list[str]:
    changes = FileChanges(home)
    # A client's first file names hivenode's server. Its other files may be shared with other clients.
    return [name for name, client in CLIENTS.items() if changes.is_in_place(client.changes(home)[0])]


def outdated_clients(home: Home) -> list[Diagnosis]:
    if not home.setup_file.exists():
        return []
    changes, findings = FileChanges(home), []
    for name, client in CLIENTS.items():
        try:
            if not any(map(changes.is_outdated, client.changes(home))):
                continue
            message = f"{name} was connected by another release or installation of hivenode"
            advice = f"run `hivenode setup {name}` to bring its settings up to date"
        except HivenodeError as error:
            message, advice = f"the settings of {name} cannot be checked", error.message
        findings.append(Diagnosis(check="setup", severity="warning", message=message, advice=advice))
    return findings
