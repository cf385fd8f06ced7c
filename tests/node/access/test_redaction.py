"""How well redaction tells secrets from talk about them, and what hostile text can make it cost."""

import json
import time
from random import Random

import pytest

from hivenode.crdt import limits
from hivenode.node.access import redaction
from hivenode.node.access.redaction import Redactor
from tests.node.access.redaction_cases import CASES, draw, load, parse, wrong

REPORTED = json.loads((CASES.parent / "guard.json").read_text())
RANDOM = draw(Random(0), "alnum", 32)
UUID = draw(Random(0), "uuid")
AWS_SECRET = draw(Random(1), "base64", 40)


def clean(text):
    return Redactor().clean(text)


@pytest.mark.parametrize("text", REPORTED["harmless"])
def test_reported_harmless_sentence_stays(text):
    assert clean(text) == text


@pytest.mark.parametrize("case", REPORTED["secrets"], ids=lambda case: case["text"])
def test_reported_secret_goes(case):
    random = Random(0)
    for _ in range(50):
        secret = "".join(draw(random, "hex", p) if isinstance(p, int) else p for p in case["secret"])
        assert clean(case["text"].replace("@@", secret, 1)) == case["text"].replace("@@", "[redacted]", 1)


@pytest.mark.parametrize(
    ("name", "share"),
    [
        ("held-out-harmless", 0.05),
        ("held-out-secrets", 0.10),
        ("tuning-harmless", 0.005),
        ("tuning-secrets", 0.01),
        ("issuers", 0),
    ],
)
def test_few_sentences_go_wrong(name, share):
    cases = [case for seed in range(3) for case in load(name, seed)]
    failures = wrong(cases)
    assert len(failures) <= share * len(cases), failures


@pytest.mark.parametrize(
    "marked",
    [
        "password=⟦blue_monkey⟧",
        "mysql -uroot -p⟦blue_monkey⟧ < 2024.sql",
        "dim_pass = aspect_ratio <= 2.0",
        "dim_pass = aspect_ratio != target_ratio",
        "dim_pass = aspect_ratio > 1.5 and wide",
        "db.password = ⟦my_dog_rex⟧",
        "SECRET_KEY=⟦blue_monkey⟧",
        "DB_PASSWORD_READONLY=⟦Summer2024!⟧",
        "DB_PASSWORD=${DB_PASSWORD:-⟦Summer2024⟧}",
        "BASIC_AUTH=admin:⟦Summer2024!⟧",
        "user: admin, pass: ⟦blue-monkey-river⟧",
        "The password is ⟦blue_monkey⟧ in staging",
        "I reset the root password to ⟦bluemonkey⟧",
        "The user has password ⟦Summer2024!⟧",
        "acmectl -u ops -h db -p ⟦Blue-monkey-7⟧",
        "acmectl -p ⟦blue_monkey⟧ -u ops",
        "acmectl -u ops:⟦monkey123⟧",
        f"curl -u ⟦{RANDOM}⟧: https://api.example.test",
        f"https://hook.eu1.example.test/⟦{RANDOM.lower()}⟧",
        f"https://ci.example.test/hooks/deploy/⟦{RANDOM.lower()}⟧",
        "The wifi password this month is ⟦blue_monkey⟧",
        "Ana changed the password to ⟦bluemonkey⟧ this morning",
        "The password is back to ⟦Monkey746⟧",
        "To open it, enter the password ⟦bluemonkey⟧",
        f"Upload token: ⟦{UUID}⟧",
        f"The key is ⟦{UUID}⟧",
        f"⟦AKIA{RANDOM[:16].upper()}⟧ / ⟦{AWS_SECRET}⟧",
        f"⟦{AWS_SECRET}⟧ goes with ⟦AKIA{RANDOM[:16].upper()}⟧",
        "The kiosk is preview / ⟦Summer2024!⟧",
        "Buyer: buyer@example.test / ⟦monkey123⟧",
        "mount -o user=me,password=⟦blue_monkey⟧,vers=3.0",
        "page.fill('#password', '⟦blue-monkey-river⟧')",
        "page.getByLabel('Password').fill('⟦blue_monkey⟧')",
        'getConnection(url, "app", "⟦Summer2024!⟧")',
        f"It needs the cookie li_at=⟦{RANDOM}⟧",
        f"The cookie li_at is ⟦{RANDOM}⟧",
        f"No row has key {UUID}",
        f"The KMS key is {UUID}",
        "Use the password generator.",
        "login(password=db_password)",
        "password=acme_billing_password",
        "has_password=Summer2024",
        "DB_PASSWORD=${DB_PASSWORD:?required}",
        "ALTER USER app WITH PASSWORD :'new_password';",
        "The secret is HMAC-SHA256(body, key)",
        "token: OAuthPKCEToken",
        "docker run -u app -p 127.0.0.1:8080:80/tcp shop",
        f"https://api.example.test/webhooks/deliveries/{RANDOM}",
    ],
)
def test_neighbouring_kinds_are_told_apart(marked):
    """The sets above allow a few mistakes, so a whole kind could fail there unnoticed."""
    case = parse(marked)
    assert clean(case.text) == case.cleaned


@pytest.mark.parametrize("lead", ["api_key=", "The API key is ", "password="])
def test_random_keys_are_hardly_ever_taken_for_words(lead):
    random = Random(0)
    formats = [("alnum", 20), ("url", 20), ("base64", 24), ("lower36", 20), ("letters", 24)]
    keys = [draw(random, *format_) for format_ in formats for _ in range(600)]
    missed = [key for key in keys if clean(lead + key) != f"{lead}[redacted]"]
    assert len(missed) <= len(keys) / 1000, missed


def test_redacting_twice_changes_nothing_more():
    """Sentences are also cut and run together, so that secrets get odd neighbours."""
    random = Random(0)
    texts = [case.text for name in ("tuning-harmless", "tuning-secrets", "issuers") for case in load(name)]
    texts += [
        random.choice(["", " ", "\n", ", "]).join(
            text[random.randrange(8) :] for text in random.sample(texts, 3)
        )
        for _ in range(1000)
    ]
    texts += [unit * 40 for unit in ("pw='", 'psk="', "requirepass ", "password is swordfish ")]
    for once in map(clean, texts):
        again = Redactor()
        assert (again.clean(once), again.found) == (once, [])


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (f"GITHUB_TOKEN=ghp_{RANDOM}", ["GitHub token"]),
        (f"postgres://app:{RANDOM}@db and DB_PASSWORD={RANDOM}", ["password", "secret"]),
        (f"Authorization: Bearer {RANDOM}", ["token"]),
        (f"https://hooks.slack.com/services/T01/B02/{RANDOM}", ["Slack webhook"]),
        (f"mysql -p{RANDOM}", ["password"]),
        (f"sk-{RANDOM} or gsk_{RANDOM}", ["API key"]),
    ],
)
def test_each_sort_is_reported_once(text, found):
    redactor = Redactor()
    assert RANDOM not in redactor.clean(text)
    assert redactor.found == found


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        (f"DB_PASSWORD=before-ghp_{RANDOM}-after", "DB_PASSWORD=[redacted]"),
        (f"İİİ token: {RANDOM}\r\nnext", "İİİ token: [redacted]\r\nnext"),
        (f"auth=https://host/{'a/' * 80}?token={RANDOM}", f"auth=https://host/{'a/' * 80}?token=[redacted]"),
        (f'token = "{RANDOM * 100}" is long', 'token = "[redacted]" is long'),
        (f'password="{RANDOM} was cut short', 'password="[redacted] was cut short'),
        (f"DB_PASSWORD={RANDOM})", "DB_PASSWORD=[redacted]"),
        (f"(DB_PASSWORD={RANDOM}).", "(DB_PASSWORD=[redacted])."),
    ],
    ids=["overlap", "dotted I", "inside a long value", "long", "unclosed", "own bracket", "text's bracket"],
)
def test_where_a_secret_ends(text, cleaned):
    assert clean(text) == cleaned


def test_text_without_a_clue_is_spared_the_rules(monkeypatch):
    tried = []
    spies = [rule._replace(find=lambda text: tried.append(text) or ()) for rule in redaction.RULES]
    monkeypatch.setattr(redaction, "RULES", spies)
    clean("The billing worker runs every hour, and writes to the ledger table in billing/ledger.py.")
    assert tried == []
    clean("a password")
    assert set(tried) == {"a password"}


@pytest.mark.parametrize(
    ("start", "repeated"),
    [
        *(("", unit) for unit in ("key", "password=", "token=a(", "://a:", "://a:@", "eyJ-", "sk-", "a_")),
        *(("", unit) for unit in (" -u a -p", "a:b@", "://a/hook/a/", "auth=a:")),
        *(("", unit) for unit in ("mysql ", "echo -stdin ", "log in ", "hook http://", "cookie:=")),
        *(("", unit) for unit in ("fill('password", "user a@b / ", " -o pw=", " -b cookie ", "connect(")),
        ("asia ", "aB/"),
        ("", "-----BEGIN PRIVATE KEY-----"),
        ("-----BEGIN PRIVATE KEY-----", "\n"),
        ("password", " "),
        ("password=", ")"),
        ('password: "', "\\"),
        ("the password is ", "aB"),
        ("://a:", "@a."),
        ("sk-", "ba"),
        ("Cookie: ", "a="),
    ],
)
def test_hostile_note_takes_linear_time(start, repeated):
    """Each takes about a second at most. Time that grew with the length squared would be minutes."""
    text = start + repeated * (limits.NOTE_CHARS // len(repeated))
    began = time.process_time()
    clean(text)
    assert time.process_time() - began < 20
