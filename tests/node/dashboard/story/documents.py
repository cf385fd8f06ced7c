"""A plan that two agents have edited, a small wiki, and two conversations."""

import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.harness import synced
from tests.node.sources.transcripts import ClaudeTranscript

SHOP = {"project": "shop"}
PLAN = """\
---
owner: Platform team
status: in progress
tags: [queue, migration]
---
# Moving the jobs to Postgres

We follow the [[conventions]], and deploy as in [[deploy runbook#Deploying|the runbook]].
The reasons are at https://example.org/adr/12. ~~Redis streams~~ lost jobs on failover.

## Steps

- [x] Create the `jobs` table
- [ ] Move the workers
  - [x] Mail
  - [ ] Invoices, once [[billing freeze]] is over
- [ ] Remove the old queue

## Queues

| Queue | Worker | Jobs a day | Runbook |
|---|---|--:|---|
| mail | `mailer` | 48,000 | [[deploy runbook|Deploying]] |
| invoices | `billing-worker` | 1,200 | None yet |

## Taking a job

```sql
SELECT id FROM jobs WHERE run_at <= now() ORDER BY run_at FOR UPDATE SKIP LOCKED LIMIT 1;
```

> Never take a job outside a transaction.

![The workers](https://example.org/workers.png)
"""
REFUNDS = """\
# Refunds

Stripe settles a refund within five days. The Ledger records each refund before Stripe is called.

## Idempotency keys

Every call to Stripe carries the order's id as its key. A retry with the same key is safe.
"""


def tell(desk, laptop):
    desk.post("note_write", name="conventions", text="Each project keeps a [[queue plan]].", agent="codex")
    desk.post("note_write", name="queue plan", text=PLAN, agent="claude-code", why="first draft", **SHOP)
    synced(desk, laptop)
    laptop.post(
        "note_append", name="queue plan", text="\nMail has run on it since Monday.", agent="codex", **SHOP
    )
    synced(desk, laptop)
    subjects = {"entities": ["Stripe", "Ledger"], "concepts": ["Idempotency keys"]}
    desk.post("wiki_compile", domain="payments", title="Refunds", content=REFUNDS, **subjects, **SHOP)
    desk.remember("Stripe webhooks are retried for three days", agent="codex", **SHOP)
    with tempfile.TemporaryDirectory() as folder:
        began = {"at": datetime.now(UTC) - timedelta(hours=3), "step": timedelta(seconds=40)}
        login = ClaudeTranscript(Path(folder), "login-loop", branch="login-loop", **began)
        login.user("Users get stuck in a login loop after the redirect. Can you look?")
        login.assistant("I will read the session code first.")
        login.tool("Edit", file_path="src/auth/session.py")
        login.tool("Bash", error="2 failed, 41 passed", command="pytest tests/auth")
        login.assistant(
            "There are **two** causes:\n\n1. The cookie had `SameSite=Strict`.\n2. The proxy drops it."
        )
        login.user("Fix the first, and add the second to the plan.")
        login.assistant("Done. The proxy is now in the [[queue plan]].")
        other = ClaudeTranscript(Path(folder), "slow-invoices", **began)
        other.user("Why are invoices slow on Mondays?").assistant("The weekly report locks their table.")
        desk.post("conversation_import", path=folder, **SHOP)
    return {
        "plan": "note?name=queue+plan&project=shop",
        "plan-editor": "note?name=queue+plan&project=shop&edit=1",
        "plan-history": "note-history?name=queue+plan&project=shop",
        "wiki": "wiki",
        "domain": "wiki?domain=payments&project=shop",
        "page": "page?domain=payments&page=Stripe&project=shop",
        "conversations": "conversations",
        "conversation": "conversation?id=login-loop&turn=5",
    }
