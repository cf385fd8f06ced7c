"""A Hugging Face hub on loopback, whose every model is the same tiny one."""

import hashlib
import json
import struct
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def _field(number, value):
    """One field of a Protocol Buffers message. Numbers and lengths here are all below 128 * 128."""

    def varint(n):
        return bytes([n]) if n < 128 else bytes([n % 128 + 128, n // 128])

    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def _weights():
    """An ONNX model that looks each token up in a table of two vectors."""
    floats, integers = 1, 7

    def tensor(name, element):
        return _field(1, name) + _field(2, _field(1, _field(1, element)))

    gather = _field(1, "table") + _field(1, "input_ids") + _field(2, "vectors") + _field(4, "Gather")
    shape, values = _field(1, 2) * 2, struct.pack("<4f", 1, 0, 0, 1)
    table = shape + _field(2, floats) + _field(8, "table") + _field(9, values)
    graph = _field(1, gather) + _field(2, "tiny") + _field(5, table)
    graph += _field(11, tensor("input_ids", integers)) + _field(12, tensor("vectors", floats))
    return _field(1, 8) + _field(7, graph) + _field(8, _field(2, 13))


_TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": {"type": "BertPreTokenizer"},
    "model": {
        "type": "WordPiece",
        "vocab": {"[UNK]": 0, "text": 1},
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
    },
}
FILES = {"onnx/model.onnx": _weights(), "tokenizer.json": json.dumps(_TOKENIZER).encode()}
COMMIT = "c" * 40


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        data = FILES.get(self.path.partition("/resolve/main/")[2])
        self.send_response(200 if data else 404)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("Content-Length", str(len(data or b"")))
        if data:
            self.send_header("ETag", hashlib.sha256(data).hexdigest())
        else:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.end_headers()
        return data or b""

    def do_GET(self):
        data = self.do_HEAD()
        with suppress(OSError):
            if self.server.fault == "stalls":
                self.wfile.write(data[:10])
                self.server.is_closing.wait()
            else:
                self.wfile.write(bytes(len(data)) if self.server.fault == "corrupts" else data)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """The hub. `requests` lists the paths that were asked for, and `fault` may be `stalls` or `corrupts`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as hub:
        hub.requests, hub.fault, hub.is_closing = [], None, threading.Event()
        hub.url = f"http://127.0.0.1:{hub.server_port}"
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield hub
        finally:
            hub.is_closing.set()
            hub.shutdown()
