"""A node on another machine, which HIVENODE_URL and HIVENODE_TOKEN name.

The hook uses this too, so it imports little until there is such a node.
"""

import json
import os
from pathlib import Path
from typing import NamedTuple

URL_VARIABLE, TOKEN_VARIABLE = "HIVENODE_URL", "HIVENODE_TOKEN"
# `setup` keeps the two here, since clients pass on few variables to their hooks and servers.
SAVED_FILE = "remote.json"


class Remote(NamedTuple):
    url: str
    token: str

    def post(self, operation: str, body: bytes, timeout_seconds: float | None) -> tuple[int, bytes]:
        """The reply's status and body. Raises ValueError for a bad URL or token, and OSError for the rest."""
        import http.client
        from urllib.parse import urlsplit

        place, proxy = urlsplit(self.url), urlsplit(os.environ.get("HIVENODE_PROXY", ""))
        if place.scheme not in ("http", "https") or not place.hostname:
            raise ValueError(f"{URL_VARIABLE} is not a URL; write it like http://100.64.0.7:7422")
        if not (self.token and self.token.isascii() and self.token.isprintable()):
            raise ValueError(
                f"{URL_VARIABLE} needs {TOKEN_VARIABLE}; copy one whole from `hivenode token create`"
            )
        kind = http.client.HTTPSConnection if place.scheme == "https" else http.client.HTTPConnection
        connection = kind(
            proxy.hostname or place.hostname,
            (proxy if proxy.hostname else place).port,
            timeout=timeout_seconds,
        )
        if proxy.hostname:
            connection.set_tunnel(place.hostname, place.port)
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        # People paste the address that they gave to an MCP client.
        prefix = place.path.rstrip("/").removesuffix("/mcp")
        try:
            connection.request("POST", f"{prefix}/v1/{operation}", body, headers)
            response = connection.getresponse()
            return response.status, response.read()
        except http.client.HTTPException as error:
            raise ConnectionError(f"its answer is not HTTP: {error!r}") from error
        finally:
            connection.close()


def remote_for(home: Path, token: str | None = None) -> Remote | None:
    """The node that the environment names, or else the one that `setup` saved in a home without a hive."""
    token = (token or os.environ.get(TOKEN_VARIABLE, "")).strip()
    if url := os.environ.get(URL_VARIABLE, "").strip():
        return Remote(url, token)
    file = home / SAVED_FILE
    if not file.exists() or (home / "device.json").exists():
        return None
    try:
        saved = json.loads(file.read_text(encoding="utf-8-sig"))
        return Remote(str(saved["url"]), token or str(saved["token"]))
    except (ValueError, KeyError, TypeError):
        raise OSError(f"{file} is damaged; run `hivenode setup` again, with {URL_VARIABLE} set") from None
