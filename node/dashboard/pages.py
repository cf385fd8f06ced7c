"""The dashboard's files. They hold no data, so they need no token."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

from aiohttp import web

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@cache
def _files() -> dict[str, bytes]:
    """Every file by its path. A request's path is only ever a key of this, and never opens a file."""
    return dict(_under(files(__package__).joinpath("static"), ""))


def _under(folder: Traversable, prefix: str) -> Iterator[tuple[str, bytes]]:
    for each in folder.iterdir():
        if each.is_dir():
            yield from _under(each, f"{prefix}{each.name}/")
        elif each.name.rpartition(".")[2] in _TYPES:
            yield prefix + each.name, each.read_bytes()


def page_at(path: str) -> web.Response | None:
    name = path.removeprefix("/") or "index.html"
    if name not in _files():
        return None
    return web.Response(
        body=_files()[name], content_type=_TYPES[name.rpartition(".")[2]], charset="utf-8", headers=_HEADERS
    )
