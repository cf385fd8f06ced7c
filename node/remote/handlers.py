"""Turning the remote API on and off."""

from hivenode.node.handlers import admin_handler
from hivenode.node.remote.listener import RemoteListener
from hivenode.node.schema.remote import ApiListen, RemoteUrl


@admin_handler
async def api_listen(request: ApiListen, listener: RemoteListener) -> RemoteUrl:
    await listener.change(request)
    return RemoteUrl(listener.url)
