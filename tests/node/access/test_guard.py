"""The write guard. The secrets here are made up, and put together so that no scanner mistakes them."""

import pytest

from hivenode.node.access.redaction import Redactor
from hivenode.node.memories.volatility import reports_status
from tests.harness import eventually
from tests.node.sources.transcripts import ClaudeTranscript

RANDOM = "q7Zr2Lm9Xv4Kp8Tn3Wb6Yc1Hd5Jf0GsAeRuI"
TOKEN = "ghp" + "_" + RANDOM
BEGIN, END = (f"-----{edge} OPENSSH PRIVATE KEY-----" for edge in ("BEGIN", "END"))


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("push with ", TOKEN, "."),
        ("https://", TOKEN, "@example.invalid/app"),
        ("key ", "sk-" + "ant-api03-" + RANDOM, " works"),
        ("id ", "AKIA" + "Q7ZR2LM9XV4KP8TN", ""),
        ("", "xoxb" + "-1234567890-" + RANDOM, ""),
        ("", "tskey" + "-auth-" + RANDOM, ""),
        ("cookie ", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}", " expired"),
        ("the key is ", f"{BEGIN}\r\n{RANDOM}\r\n{RANDOM}==\r\n{END}", " and no more"),
        ("cut short: ", f"{BEGIN}\n{RANDOM}\n{RANDOM}", "\nand so on"),
        ("postgres://app:", "hunter2", "@db:5432/shop"),
        ("redis://:", "p@ss:w0rd", "@cache"),
        ("Authorization: Bearer ", RANDOM, ""),
        ('DB_PASSWORD="', "tr0ub4dor&3"[:9], '"'),
        ("postgres://app:", "%40bc123xyz", "@db/x"),
        ("postgres://app:", "$ecr3tPass9", "@db/x"),
        ("SECRET_KEY='", "django-insecure-a8&k2!x9q", "'"),
        ("DB_PASS=", "correcthorsebatterystaple", ""),
        ("password=", "hunter2", "&user=app"),
        ('{"db_password":  "', "83920174650192", '"}'),
        ("GITHUB_TOKEN=", "3f786850e387550fdab836ed7e6dc881de23001b", ""),
        ("**API key:** ", RANDOM, ""),
        ("authorization: bearer ", RANDOM, ""),
        ("login --password ", "Xk9fLq2vTz81", " --user app"),
        ("line\\n", TOKEN, ""),
        ("aws_secret_access_key = ", RANDOM + "/+ab", ""),
    ],
)
def test_only_the_secret_is_replaced(before, secret, after):
    redactor = Redactor()
    assert redactor.clean(before + secret + after) == f"{before}[redacted]{after}"
    assert len(redactor.found) == 1


@pytest.mark.parametrize(
    "text",
    [
        "fixed in 3f786850e387550fdab836ed7e6dc881de23001b",
        "request 550e8400-e29b-41d4-a716-446655440000 failed",
        "idempotency token: 550e8400-e29b-41d4-a716-446655440000",
        "image sha256:" + "9f86d081884c7d65" * 4,
        "postgres://app:${DB_PASSWORD}@db/shop, or postgres://app:<password>@db",
        "clone git@example.invalid:team/app.git or http://localhost:8080/a@b",
        "the k8s secret: postgres-creds-v2, token: base64-encoded JSON, password: argon2id-hashed",
        "token = oauth2_client.fetch_token() and password = os.environ['DB_PASSWORD']",
        "branch sk-1234-fix-login-redirect-loop",
        "http://localhost:3000?user=bob@example.com and docker://node:18@sha256:9f86d081884c7d65",
        "secret: 550e8400-e29b-41d4-a716-446655440000",
        "sk-learn-pipeline-settings-are-in-the-repo",
        "the password is in the vault; token: optional; secret=/run/secrets/db1",
        f"a key file starts with {BEGIN} and has no other header",
    ],
)
def test_what_is_not_a_secret_stays(text):
    assert Redactor().clean(text) == text


def test_no_field_reaches_the_disk_with_a_secret(desk):
    fields = {name: f"{name} {TOKEN}" for name in ("why", "agent", "session")}
    labels = {"tags": [TOKEN], "entities": [TOKEN], "key": TOKEN, "project": f"https://me:{RANDOM}@host/app"}
    memory = desk.remember(f"push with {TOKEN}", **fields, **labels)
    assert (memory["text"], sorted(memory["redacted"])) == (
        "push with [redacted]",
        ["GitHub token", "password"],
    )
    decision = desk.post("decide", text=f"rotate {TOKEN}", **fields)
    replies = [
        decision,
        desk.post("support", id=memory["id"], **fields),
        desk.post("retract", id=memory["id"], **fields),
        desk.post("outcome", id=decision["id"], result="good", **fields),
        desk.post("entity_alias", alias=TOKEN, name="token"),
        *desk.post("remember_many", items=[{"text": f"also {TOKEN}"}])["results"],
    ]
    assert [reply["redacted"] for reply in replies] == [["GitHub token"]] * 6
    assert "Redacted before signing" in desk.run("idea", f"try {TOKEN}").stdout
    assert desk.refused("owner", "admit", "desk", "--name", TOKEN)["code"] == "invalid"
    # Presence and the activity log are saved after a delay, and at a stop.
    desk.stop()
    assert desk.holders(RANDOM.lower()) == []


def test_no_name_in_a_read_or_a_hook_reaches_the_disk_with_a_secret(desk, tmp_path):
    names = {name: f"{name} {TOKEN}" for name in ("agent", "session")}
    names["project"] = f"https://me:{RANDOM}@host/app"
    transcript = ClaudeTranscript(tmp_path, "one").user("Which port is it?").assistant("It is 5433.")
    desk.post("conversation_settings", on=True)
    desk.post("search", query="port", **names)
    desk.post("hook", event="subagent-start", subagent=TOKEN, **names)
    desk.post("hook", event="stop", branch=TOKEN, transcript=str(transcript.path), **names)
    eventually(lambda: desk.post("conversation_list", all_projects=True)["conversations"])
    desk.stop()

    assert desk.holders(RANDOM.lower()) == []
    kept = desk.holders("session [redacted]")
    assert {desk.home.activity_file, desk.home.presence_file} < set(kept)


@pytest.mark.parametrize(
    ("text", "is_status"),
    [
        ("the queue is down", True),
        ("CI is currently failing on main", True),
        ("The staging API has been unreachable since noon.", True),
        ("staging is down for maintenance", True),
        ("the build is red", True),
        ("The primary button is green.", False),
        ("the choice is up to the team", False),
        ("when the queue is down, restart the broker", False),
        ("staging db port is 5433", False),
    ],
)
def test_status_claims(text, is_status):
    assert reports_status(text) == is_status


def test_status_is_volatile_unless_the_writer_says_otherwise(shared):
    assert shared.cli("remember", "the queue is down")["volatile"]
    assert not shared.cli("remember", "the old lift is broken", "--no-volatile")["volatile"]
    assert shared.cli("remember", "the sprint goal is search", "--volatile")["volatile"]


@pytest.mark.parametrize(
    ("text", "held"),
    [
        ("fixed it", "vague"),
        ("Made some changes.", "vague"),
        ("Use tabs", None),
        ("chose Mongo over Postgres", "reversal"),
        ("We went with Mongo instead of Postgres, because of the documents", "reversal"),
        ("switched from Postgres to Mongo for billing", "reversal"),
        ("chose Mongo over Postgres for logs", None),
        ("For logs we chose Mongo over Postgres", None),
        ("Never use Mongo over Postgres", None),
        ("chose Redis over Memcached", None),
        ("chose Postgres over MySQL", None),
    ],
)
def test_which_decisions_are_held(shared, text, held):
    shared.post("decide", text="chose Postgres over Mongo for billing", why="joins", project=text)
    assert shared.post("decide", text=text, why="it suits us", project=text)["held"] == held


def test_negating_a_live_decision_is_held_unless_it_is_replaced(shared):
    def decide(text, project="cache", **fields):
        return shared.post("decide", text=text, why="it suits us", project=project, **fields)

    live = decide("Use Redis for the session cache", key="sessions")
    held = decide("Stop using Redis")
    assert (held["held"], shared.post("show", id=live["id"])["state"]) == ("reversal", "active")
    assert decide("Don't use Redis for the job queue")["held"] is None
    assert decide("Move off Redis", project="elsewhere")["held"] is None
    assert decide("Replace Redis with Memcached", key="sessions")["held"] is None
    # The first decision is no longer live, so nothing is left to reverse.
    assert decide("Drop Redis from the session cache")["held"] is None
    ban = decide("Never deploy on Fridays")
    assert decide("Deploy on Fridays")["held"] == "reversal"
    assert decide("Deploy on Fridays", replaces=ban["id"])["held"] is None


def test_stating_it_properly_releases_a_hold(shared):
    old = shared.post("decide", text="chose tabs over spaces", why="habit", project="style")
    assert shared.post("decide", text="chose spaces over tabs", why="diffs", project="other")["held"] is None
    assert shared.post("decide", text="chose spaces over tabs", replaces=old["id"])["held"] == "no_reason"
    assert shared.post("show", id=old["id"])["state"] == "active"
    assert shared.post("decide", text="chose spaces over tabs", why="diffs", project="style")["held"] is None
    assert shared.post("show", id=old["id"])["state"] == "superseded"
    again = shared.post("decide", text="chose spaces over tabs", project="style")
    assert (again["state"], again["why"]) == ("active", "diffs")


def test_rewording_of_something_forgotten_is_held_and_its_correction_is_not(desk):
    desk.cli("owner", "forget", desk.remember("staging db port is 5433")["id"])
    assert desk.remember("the port of the staging DB is 5433")["held"] == "resembles_forgotten"
    assert desk.remember("note that staging db port is 5433 today")["held"] == "resembles_forgotten"
    quoting = desk.remember("a long story about how the team learned one day that staging db port is 5433")
    assert (quoting["held"], desk.post("feed")["events"][-1]["change"]) == (
        "resembles_forgotten",
        "forgotten",
    )
    assert desk.remember("staging db port is 6543")["state"] == "asserted"
    assert [each["text"] for each in desk.cli("owner", "forgotten")["results"]] == ["staging db port is 5433"]


def test_similar_fact_is_listed_with_advice_and_never_held(shared):
    first = shared.remember("the billing worker runs every hour")
    second = shared.remember("the billing worker is paused during an hour of backups")
    assert (second["state"], [memory["id"] for memory in second["similar"]]) == ("asserted", [first["id"]])
    assert "`relate`" in second["remarks"][0]
