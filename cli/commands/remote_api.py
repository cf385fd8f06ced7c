"""The options of `start` and `serve` that open the API to other machines."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from hivenode.crdt.errors import HivenodeError
from hivenode.node.peers.address import split_address
from hivenode.node.schema.remote import ApiListen


@dataclass
class RemoteApiOptions:
    api_listen: Annotated[
        str | None,
        Option(
            metavar="HOST:PORT",
            help="Also serve the API, and MCP at /mcp, to scoped tokens here. The choice is kept until "
            "`--api-listen off`.",
        ),
    ] = None
    api_cert: Annotated[
        Path | None,
        Option(metavar="FILE", help="A PEM chain for TLS, which any address off the tailnet needs."),
    ] = None
    api_key: Annotated[Path | None, Option(metavar="FILE", help="Its key, if that file lacks it.")] = None
    api_behind_proxy: Annotated[
        bool, Option("--api-behind-proxy", help="Do without TLS, because a proxy in front does it.")
    ] = False
    api_name: Annotated[
        list[str] | None,
        Option(metavar="HOST", help="A name by which callers reach it. Repeat it for several."),
    ] = None

    def request(self) -> ApiListen | None:
        """The new settings, or None to keep the last."""
        if self.api_listen is None and any(vars(self).values()):
            raise HivenodeError("invalid", "the other --api options go with --api-listen; give that too")
        if self.api_listen is None or self.api_listen == "off":
            return None if self.api_listen is None else ApiListen()
        split_address(self.api_listen)
        certificate, key = (
            str(file.expanduser().absolute()) if file else None for file in (self.api_cert, self.api_key)
        )
        return ApiListen(
            address=self.api_listen,
            certificate=certificate,
            key=key,
            behind_proxy=self.api_behind_proxy,
            names=self.api_name or [],
        )
