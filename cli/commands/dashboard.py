"""The `ui` command, which opens the dashboard with a link that signs the browser in."""

from typing import Annotated

from typer import Option

from hivenode.cli import daemon
from hivenode.cli.invocation import Invocation
from hivenode.cli.terminal import hint
from hivenode.node import limits
from hivenode.node.schema.tokens import Ui


def ui(
    run: Invocation, no_open: Annotated[bool, Option("--no-open", help="Only print the link.")] = False
) -> None:
    """Open the dashboard in your browser.

    \b
    Example:
      hivenode ui
    """
    code = run.call(Ui()).code
    url = f"{daemon.start(run.home).url}/#code={code}"
    run.reply({"url": url}, [url])
    hint(f"The link works once, within {limits.DASHBOARD_LINK_SECONDS // 60} minutes.")
    if not no_open and not run.as_json:
        import webbrowser

        webbrowser.open(url)
