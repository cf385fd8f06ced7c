"""The trust promises, as people meet them on real nodes."""

from tests.harness import git, synced


def test_a_file_and_a_commit_taken_in_on_two_devices_count_once(desk, laptop, tmp_path):
    file, repository = tmp_path / "facts.jsonl", tmp_path / "shop"
    file.write_text('{"text": "The staging database is on port 5433"}\n')
    git(tmp_path, "init", repository)
    git(repository, "commit", "--allow-empty", "-m", "Switch to Postgres because we need joins")

    def take_in_alone(device):
        assert device.cli("import", file, "--channel", "told", "--global")["imported"] == 1
        return device.cli("capture", "commit", cwd=repository)

    laptop.stop()
    captured = take_in_alone(desk)
    desk.stop()
    assert take_in_alone(laptop.start()) == captured
    synced(desk.start(), laptop)

    (fact,) = desk.post("search", query="staging")["results"]
    shown = desk.post("show", id=fact["id"])
    assert (shown["state"], round(shown["confidence"], 3)) == ("asserted", 0.45)
    assert [(each["device_name"], each["weight"]) for each in shown["evidence"]] == [
        ("desk", 1),
        ("laptop", 0),
    ]
    assert sum(shown["arithmetic"]["weight_for"].values()) == shown["arithmetic"]["net"] == 1
    assert [each["weight"] for each in desk.post("show", id=captured["id"])["evidence"]] == [0.3, 0]
    assert laptop.post("support", id=fact["id"], channel="sense")["state"] == "corroborated"


def test_an_author_cannot_expire_what_another_supports_and_support_releases_no_capsule(
    desk, laptop, tmp_path
):
    fact = desk.remember("The cache is Redis", project="shop")
    synced(desk, laptop)
    laptop.post("support", id=fact["id"], channel="sense")
    synced(desk, laptop)
    again = desk.remember(fact["text"], "introspect", project="shop", valid_until="2020-01-01")
    assert (again["state"], again["valid_until"], again["in_context"]) == ("corroborated", None, True)

    desk.cli("capsule", "export", tmp_path / "shop.capsule", "--project", "shop")
    assert desk.cli("capsule", "import", tmp_path / "shop.capsule", "--project", "other")["held"] == 1
    synced(desk, laptop)
    (waiting,) = desk.post("review")["items"]
    for device in (desk, laptop):
        assert device.post("support", id=waiting["id"], channel="sense")["state"] == "held"
