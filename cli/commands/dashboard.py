"""The `ui` command, which opens the dashboard with a link that signs the browser in."""

from typing import Annotated

from typer import Option

from hivenode.cli import daemon
from hivenode.cli.invocation import Invocation
from hivenode.cli.terminal import hint
from hivenode.crdt.errors import HivenodeError
from hivenode.node import limits
from hivenode.node.schema.health import Status
from hivenode.node.schema.tokens import Ui


def ui(
    run: Invocation,
    no_open: Annotated[bool, Option("--no-open", help="Only print the link.")] = False,
    remote: Annotated[
        bool, Option("--remote", help="Print a link for another device, such as a phone on the tailnet.")
    ] = False,
) -> None:
    """Open the dashboard in your browser.

    \b
    Examples:
      hivenode ui
      hivenode ui --remote
    """
    place = run.call(Status()).remote_api if remote else daemon.start(run.home).url
    if place is None:
        raise HivenodeError(
            "invalid",
            "no other device can reach this node; run `hivenode start --api-listen HOST:PORT` first",
        )
    url = f"{place}/#code={run.call(Ui(remote)).code}"
    run.reply({"url": url}, [url])
    hint(f"The link works once, within {limits.DASHBOARD_LINK_SECONDS // 60} minutes.")
    if not (no_open or remote or run.as_json):
        import webbrowser

        webbrowser.open(url)
