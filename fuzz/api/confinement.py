"""What keeps a fuzzed node to loopback and to the test's own folders."""

import json
import re

LEFT_OUT = {
    "stop": "It ends the node, and can start it again at another address.",
    "load_model": "It looks for the model's files outside the home, and takes no input.",
    "join": "It dials the addresses in a code. `fuzz/test_decoders.py` damages codes.",
    "hive_join": "It dials the addresses in a code too.",
}
_PLACE = re.compile(r"(?i)\b(path|folder|file|host|address|url|listen|program|worktree|transcript)(e?s)?\b")
# The descriptions of these fields speak of places, but the node only stores or compares their values.
_ONLY_TEXT = {
    "conversation_import.project",
    "graph.name",
    "neighbours.name",
    "search.collection",
    "skill_share.base",
}


def pinned_values(folder, checkout, peer_address):
    """Make some files in a scratch folder. Return the only values of each field that names a place."""
    (checkout / "src/app.py").write_text("RETRIES = 3\n\n\ndef upload():\n    return RETRIES\n")
    (notes := folder / "notes").mkdir()
    (notes / "plan.md").write_text("# Plan\n\nThe staging db port is 5433. See [[Postgres]].\n")
    transcript = folder / "talk.jsonl"
    said = [("user", "Which port has the staging db?"), ("assistant", "It is 5433.")]
    transcript.write_text("".join(json.dumps({"role": role, "content": text}) + "\n" for role, text in said))
    (loop := folder / "loop").symlink_to(loop)
    unusable = [str(folder / name) for name in ("missing", "a\0b", "x" * 300, "loop", "talk.jsonl/a")]
    in_checkout = ["src/app.py", "src/app.py:1", "src/app.py:9-2", "src/app.py::upload", "src", "a\0b", ""]
    files = [*in_checkout, str(checkout / "src/app.py"), *unusable[:3]]
    return {
        "worktree": [str(checkout)] * 12 + [str(notes), *unusable],
        "files": files,
        "edited": files,
        "path": [str(notes), str(transcript)] * 3 + unusable,
        "transcript": [str(transcript)] * 3 + unusable,
        "skill_share.path": ["SKILL.md"] * 6 + ["run.sh", "a//b", "a\0b", "", "🐝" * 200],
        "certificate": [str(transcript), *unusable],
        "api_listen.key": [str(transcript), *unusable],
        "api_listen.names": ["localhost", "a b"],
        "api_listen.address": ["127.0.0.1:0", "127.0.0.1:0", "127.0.0.1:65536", ""],
        "address": [peer_address, "127.0.0.1:0", "127.0.0.1:65536", "127.0.0.1", ""],
        "scratch": ["backing-up-0", ""],
        # These would only make the test wait.
        "wait_seconds": [0, 0.001, -1],
        "wait": [False],
    }


def _text_fields(schemas, schema, name=""):
    """The name and description of each field that takes text, at any depth."""
    if "$ref" in schema:
        for field, part in schemas[schema["$ref"].rpartition("/")[2]].get("properties", {}).items():
            yield from _text_fields(schemas, part, field)
    for part in [*schema.get("anyOf", []), *filter(None, [schema.get("items")])]:
        yield from _text_fields(schemas, {"description": schema.get("description", "")} | part, name)
    if schema.get("type") == "string":
        yield name, schema.get("description", "")


def unpinned_places(document, pinned):
    """The fields that sound as if they named a place, and that could be given any text."""
    found = set()
    for path, methods in document["paths"].items():
        operation, schema = (
            path.removeprefix("/v1/"),
            methods["post"]["requestBody"]["content"]["application/json"]["schema"],
        )
        for name, description in _text_fields(document["components"]["schemas"], schema):
            if operation not in LEFT_OUT and name not in pinned and _PLACE.search(f"{name} {description}"):
                found.add(f"{operation}.{name}")
    return found - pinned.keys() - _ONLY_TEXT
