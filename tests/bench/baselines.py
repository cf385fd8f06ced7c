"""What hivenode's figures are compared with, each measured in the same run."""

import json
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from hivenode.node.text.english import STOP_WORDS

TYPER_APP = "import typer\n\ndef main(query: str) -> None:\n    print(query)\n\ntyper.run(main)\n"

# Its own writer compares each decision with every other, so the rows go straight into its table.
_HIVE_AI = """
import json, sys, time
from datetime import datetime, timezone
from hive.core.reader import read_memory
from hive.db.setup import get_connection, init_db
texts, queries = json.load(sys.stdin)
init_db()
with get_connection() as db:
    rows = [(str(n), text, datetime.now(timezone.utc).isoformat()) for n, text in enumerate(texts)]
    db.executemany("INSERT INTO decisions (id, project, what, why, created_at) VALUES (?,'p',?,'',?)", rows)
times = []
for query in queries:
    started = time.perf_counter()
    assert read_memory("p", query)["warm"]["decisions"]
    times.append((time.perf_counter() - started) * 1000)
print(json.dumps(times))
"""


def fts5(texts):
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE notes USING fts5(text, tokenize=porter)")
    database.executemany("INSERT INTO notes VALUES (?)", ((text,) for text in texts))
    database.execute("INSERT INTO notes(notes) VALUES ('optimize')")

    def search(query):
        words = [word for word in re.findall(r"[^\W_]+", query.lower()) if word not in STOP_WORDS] or ["none"]
        match = " OR ".join(f'"{word}"' for word in dict.fromkeys(words))
        return database.execute(
            "SELECT text FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT 10", (match,)
        ).fetchall()

    return search


@contextmanager
def bare_handler():
    with tempfile.TemporaryDirectory() as folder:
        server = subprocess.Popen(
            [sys.executable, "-m", "tests.bench.bare", folder], stdout=subprocess.PIPE, text=True
        )
        try:
            yield {"url": server.stdout.readline().strip(), "token": "none"}
        finally:
            server.kill()
            server.wait()


def verifies_per_second(count=10_000):
    key, message = Ed25519PrivateKey.generate(), bytes(150)
    public, signature, started = key.public_key(), key.sign(message), time.perf_counter()
    for _ in range(count):
        public.verify(signature, message)
    return count / (time.perf_counter() - started)


def hive_ai_times(python, texts, queries):
    with tempfile.TemporaryDirectory() as folder:
        output = subprocess.check_output(
            [python, "-c", _HIVE_AI], input=json.dumps([texts, queries]), cwd=folder, text=True
        )
    return json.loads(output.splitlines()[-1])
