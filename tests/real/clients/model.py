"""A scripted model that speaks the streaming APIs of Anthropic, OpenAI and Google.

It listens inside a network namespace but runs in the test's own process, so a script can hold functions:

    with ScriptedModel(prefix) as model:
        model.script = [Call("search", query="port"), lambda: print("the search is done"), "Finished."]
        ...
        assert "5433" in model.requests[-1].text

Each request of the client's main conversation takes the next step. A `Call` or an `OwnCall` makes the model
call a tool, a string is its answer, and a function is run before the next step is taken. Once the script is
used up, the model answers "Done.".
"""

import itertools
import json
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_LISTEN_AND_HAND_BACK = """
import socket, sys
listener = socket.create_server(("127.0.0.1", 0))
socket.send_fds(socket.socket(fileno=int(sys.argv[1])), [b"."], [listener.fileno()])
"""


class OwnCall:
    """A call to one of the client's own tools, such as Claude Code's `Write`."""

    def __init__(self, tool, /, **arguments):
        self.tool, self.arguments = tool, arguments


class Call(OwnCall):
    """A call to one of hivenode's MCP tools, which each client names in its own way."""


class ModelRequest:
    """What a client sent to the model."""

    def __init__(self, body):
        self.body = body
        # Every string in the request: instructions, tools, messages and tools' results.
        self.text = "\n".join(_strings(body))


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)


def _anthropic_events(step, number):
    if isinstance(step, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    else:
        name = f"mcp__hivenode__{step.tool}" if isinstance(step, Call) else step.tool
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "role": "assistant", "model": "scripted", "content": [], "usage": usage}
    reason = "end_turn" if isinstance(step, str) else "tool_use"
    yield {"type": "message_start", "message": {"type": "message", **message}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _whole_message(events):
    """Anthropic's reply to a request that does not ask for a stream."""
    started, opened, filled, _, ended, _ = events
    block, delta = opened["content_block"], filled["delta"]
    content = {"text": delta["text"]} if "text" in delta else {"input": json.loads(delta["partial_json"])}
    return started["message"] | ended["delta"] | {"content": [block | content]}


def _openai_events(step, number):
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    else:
        # Codex gives its model one tool, `exec`, which runs JavaScript that calls the others.
        name = f"mcp__hivenode__{step.tool}" if isinstance(step, Call) else step.tool
        argument = step.arguments.get("input", step.arguments)
        program = f"text(await tools.{name}({json.dumps(argument)}))"
        item = {"type": "custom_tool_call", "call_id": f"call_{number}", "name": "exec", "input": program}
    response = {"id": f"response_{number}"}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": response}


def _google_events(step, _):
    if isinstance(step, str):
        part = {"text": step}
    else:
        name = f"mcp_hivenode_{step.tool}" if isinstance(step, Call) else step.tool
        part = {"functionCall": {"name": name, "args": step.arguments}}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.lower()
        if "count" in path:
            self._send("application/json", json.dumps({"input_tokens": 1, "totalTokens": 1}))
            return
        # Clients also ask for titles and summaries, in requests that offer no tools.
        is_conversation = bool(body.get("tools")) or "/responses" in path
        step = self.server.model.next_step(body) if is_conversation else "{}"
        speak = (
            _anthropic_events
            if "/messages" in path
            else _openai_events
            if "/responses" in path
            else _google_events
        )
        events = list(speak(step, next(self.server.numbers)))
        if ":generatecontent" in path:
            self._send("application/json", json.dumps(events[0]))
            return
        if speak is _anthropic_events and not body.get("stream"):
            self._send("application/json", json.dumps(_whole_message(events)))
            return
        stream = ""
        for event in events:
            stream += f"event: {event['type']}\n" if "type" in event else ""
            stream += f"data: {json.dumps(event)}\n\n"
        self._send("text/event-stream", stream)

    def _send(self, content_type, text):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _listener_inside(prefix):
    """A socket stays in the namespace that it was made in, whichever process then holds it."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        command = [*prefix, sys.executable, "-c", _LISTEN_AND_HAND_BACK, str(theirs.fileno())]
        subprocess.run(command, pass_fds=[theirs.fileno()], check=True)
        return socket.socket(fileno=socket.recv_fds(ours, 1, 1)[1][0])


class ScriptedModel:
    def __init__(self, prefix, script=()):
        """`prefix` is a command that runs its arguments in the namespace where the model is to listen."""
        self.script = list(script)
        self.requests = []
        self._failures = []
        self._server = ThreadingHTTPServer(None, _Handler, bind_and_activate=False)
        self._server.socket.close()
        self._server.socket = _listener_inside(prefix)
        self._server.model, self._server.numbers = self, itertools.count(1)
        self.url = f"http://127.0.0.1:{self._server.socket.getsockname()[1]}"

    def next_step(self, body):
        self.requests.append(ModelRequest(body))
        while self.script and callable(self.script[0]):
            try:
                self.script.pop(0)()
            except Exception as failure:
                self._failures.append(failure)
        return self.script.pop(0) if self.script else "Done."

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        if self._failures:
            raise self._failures[0]
