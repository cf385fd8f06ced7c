"""A memory with restatements, a conflict, dates and changed code, and a followed folder."""

from datetime import date, timedelta

from tests.harness import git, synced

SHOP = {"project": "shop"}
UPLOAD = "def upload(file):\n    for attempt in range({}):\n        if send(file):\n            return\n"


def tell(desk, laptop):
    code, notes = desk.path.parent / "storefront", desk.path.parent / "handbook"
    (code / "src").mkdir(parents=True)
    (code / "src/upload.py").write_text(UPLOAD.format(3))
    git(code, "init")
    git(code, "remote", "add", "origin", "https://example.com/acme/storefront")
    retries = desk.remember(
        "Uploads are retried three times before they fail",
        agent="claude-code",
        why="read the loop in upload()",
        tags=["uploads"],
        entities=["upload service"],
        files=["src/upload.py"],
        worktree=str(code),
        **SHOP,
    )
    (code / "src/upload.py").write_text(UPLOAD.format(5))
    synced(desk, laptop)
    again = laptop.remember("A failed upload is tried three more times", agent="codex", **SHOP)
    laptop.post("relate", new=again["id"], old=retries["id"], relation="same", agent="codex", channel="sense")
    desk.remember("Uploads are retried five times before they fail", agent="gemini-cli", **SHOP)
    task = desk.post("task_add", text="Add a back-off to the upload retries", **SHOP)
    desk.post("tool_link", agent="planner", source=task["id"], kind="depends_on", target=retries["id"])
    start = date.today() + timedelta(days=30)
    freeze = desk.remember(
        "Deploys are frozen for the spring sale",
        valid_from=str(start),
        valid_until=str(start + timedelta(days=7)),
        agent="codex",
        **SHOP,
    )
    (notes / "runbooks").mkdir(parents=True)
    (notes / "runbooks/uploads.md").write_text(
        "# Uploads\n\nImages go to the media bucket.\n\n## When uploads fail\n\nCheck the bucket's quota "
        "first. Failed uploads wait in the retry queue for a day.\n\n## Limits\n\nA file may be 20 MB.\n"
    )
    desk.post("source_add", path=str(notes), **SHOP)
    synced(desk, laptop)
    passage = desk.post("search", query="quota", scope="sources")["results"][0]
    return {
        "search": "memories?query=uploads+fail",
        "search-filtered": "memories?tag=uploads&agent=claude-code&explain=on&query=retried",
        "memory-anchored": f"memory?id={retries['id']}",
        "memory-upcoming": f"memory?id={freeze['id']}",
        "passage": f"memory?id={passage['id']}",
    }
