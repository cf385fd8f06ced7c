from prometheus_client.parser import text_string_to_metric_families

from tests.harness import synced


def test_metrics_parse_and_need_a_token_for_the_whole_hive(desk, laptop):
    desk.cli("owner", "admit", "laptop", "--name", 'lap"top\\')
    desk.remember("counted")
    synced(desk, laptop)
    token = desk.post("token_create", agent="prometheus", read_only=True)["token"]
    samples = [s for family in text_string_to_metric_families(desk.metrics(token)) for s in family.samples]
    values = {(s.name, s.labels.get("name") or s.labels.get("operation")): s.value for s in samples}
    assert values["hivenode_memories", None] == values["hivenode_request_seconds_count", "remember"] == 1
    assert (
        values["hivenode_peer_connected", 'lap"top\\'],
        values["hivenode_peer_behind_entries", 'lap"top\\'],
    ) == (1, 0)

    narrow = desk.post("token_create", agent="tool", projects=["one"])["token"]
    for authorization in (None, f"Bearer {narrow}"):
        assert desk.request("GET", "/metrics", headers={"Authorization": authorization})[0] == 401
