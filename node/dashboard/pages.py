"""The dashboard's files. They hold no data, so they need no token.

Scripts and styles are served under a digest of them all, so a browser can keep them for good, and never mixes
those of two releases. Only `index.html`, which names that digest, is fetched every time.
"""

import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from string import Template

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
}
# Every page needs these scripts. Naming them at once saves finding them one import after another.
_PRELOADED_FOLDERS = ("frame/", "shared/")


@cache
def _files() -> dict[str, bytes]:
    """Every file by its address. A request's path is only ever a key of this, and never opens a file."""
    found = dict(sorted(_under(files(__package__).joinpath("static"), "")))
    prefix = f"/static/{hashlib.sha256(repr(found).encode()).hexdigest()[:16]}"
    preloads = "".join(
        f'<link rel="modulepreload" href="{prefix}/{name}">'
        for name in found
        if name.startswith(_PRELOADED_FOLDERS) and name.endswith(".js")
    )
    index = Template(found.pop("index.html").decode()).substitute(static=prefix, preloads=preloads).encode()
    return {"/index.html": index} | {f"{prefix}/{name}": content for name, content in found.items()}


def _under(folder: Traversable, prefix: str) -> Iterator[tuple[str, bytes]]:
    for each in folder.iterdir():
        if each.is_dir():
            yield from _under(each, f"{prefix}{each.name}/")
        elif each.name.rpartition(".")[2] in _TYPES:
            yield prefix + each.name, each.read_bytes()


def page_at(path: str) -> web.Response | None:
    path = "/index.html" if path == "/" else path
    if path not in _files():
        return None
    caching = "no-store" if path == "/index.html" else "max-age=31536000, immutable"
    return web.Response(
        body=_files()[path],
        content_type=_TYPES[path.rpartition(".")[2]],
        charset="utf-8",
        headers={**_HEADERS, "Cache-Control": caching},
    )
