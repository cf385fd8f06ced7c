"""A project that is shared in a hive of its own, a tool's token, and a followed folder."""

from tests.node.hives.people import create_hive


def tell(desk, laptop):
    desk.remember("The design tokens are generated, so never edit tokens.css", project="storefront")
    create_hive(desk, "design", "storefront")
    desk.remember("Buttons use the accent colour only for the main action", project="storefront")
    desk.remember("This desk reaches the registry only through the proxy", local=True)
    desk.post(
        "token_create", agent="nightly-ci", projects=["shop"], read_only=True, expires_seconds=30 * 86_400
    )
    vault = desk.path.parent / "operations"
    for name in ("runbooks/failover", "runbooks/restores", "meetings/planning"):
        (vault / name).parent.mkdir(parents=True, exist_ok=True)
        (vault / f"{name}.md").write_text(f"# {name}\n\nPromote the replica, and then move the address.\n")
    (vault / "scan.md").write_bytes(b"\x00\xff\xfe" * 100)
    desk.post("source_add", path=str(vault))
    return {"hives": "hives", "sources": "sources"}
