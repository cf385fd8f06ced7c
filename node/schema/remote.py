"""Serving the API to other machines."""

from typing import Annotated

from msgspec import Meta, Struct

from hivenode.node.schema.fields import Names
from hivenode.node.schema.operation import Request, operation
from hivenode.node.schema.peers import Address


class RemoteUrl(Struct):
    url: str | None


@operation("api_listen", RemoteUrl, writes=True)
class ApiListen(Request[RemoteUrl], kw_only=True):
    """Serve the API and MCP to scoped tokens at another address, from now on. No address turns that off."""

    address: Address | None = None
    certificate: Annotated[str | None, Meta(description="The whole path of a PEM chain, for TLS.")] = None
    key: Annotated[str | None, Meta(description="That of its key, unless the chain's file has it.")] = None
    behind_proxy: Annotated[bool, Meta(description="A proxy in front of it does the TLS.")] = False
    names: Annotated[Names, Meta(description="More host names by which callers reach it.")] = []
