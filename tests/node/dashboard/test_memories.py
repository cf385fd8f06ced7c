"""Searching, and one memory with its forms."""

from playwright.sync_api import expect

from tests.harness import eventually, git, synced
from tests.node.dashboard.browsing import HOSTILE, PHONE, go, shows, signed_in, visit
from tests.node.dashboard.story import opening
from tests.node.hives.people import create_hive, found_in
from tests.node.inbox.waiting import change_uploads, checkout_with_uploads
from tests.node.sources.test_conversations import login_session


def open_form(page, button):
    page.locator("main").get_by_role("button", name=button, exact=True).press("Enter")
    expect(page.locator("dialog")).to_be_visible()
    return page.locator("dialog")


def submit(form):
    form.locator("button.primary").click()
    expect(form).to_have_count(0)


def correct(page, text):
    form = open_form(page, "Correct")
    form.get_by_label("What is right").fill(text)
    submit(form)
    expect(page.get_by_role("heading", level=1)).to_have_text(text)


def rows_are(page, *texts):
    expect(page.locator(".row .clamp")).to_have_text(list(texts))


def test_remember_correct_and_retract_by_keyboard(page, desk):
    def fill_in(button, text):
        open_form(page, button)
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.type(text)
        page.get_by_label("Why").press("Enter")

    go(page, "Memories")
    fill_in("Remember", "the port is 5433")
    expect(page.get_by_role("heading", level=1)).to_have_text("the port is 5433")
    fill_in("Correct", "the port is 6543")
    expect(page.get_by_role("heading", level=1)).to_have_text("the port is 6543")
    expect(page.locator(".row", has_text="the port is 5433")).to_contain_text("superseded")
    assert desk.found() == ["the port is 6543"]
    fill_in("Retract", "it moved again")
    shows(page, "Retracted. It is now refuted", "Agents are not given this")
    assert desk.found() == []
    expect(open_form(page, "Correct")).to_contain_text("agents may be given it again")


def test_a_search_leads_through_linked_memories_on_a_phone(page, desk, laptop):
    opening.tell(desk, laptop, lambda device, days: None)
    page.set_viewport_size(PHONE)
    visit(page, "memories")
    page.keyboard.press("/")
    page.keyboard.type("job queue")
    page.get_by_label("Kind").select_option("dead_end")
    expect(page.locator(".row")).to_have_count(1)
    page.reload()
    page.locator(".row").click()
    shows(page, "Chosen instead")
    page.locator(".row", has_text="Use Postgres").click()
    page.locator(".row", has_text="5433").click()
    shows(page, "corroborated", "laptop", "port 5432", "hivenode owner forget")
    expect(page.locator("figure circle")).to_have_count(3)


def test_corrections_keep_dates_follow_the_head_and_amend(page, desk):
    dates = {"valid_from": "2999-01-01T08:00:30.250Z", "valid_until": "2999-02-01T00:00:00.000Z"}
    first = desk.remember("the shop opens at nine", volatile=True, **dates)
    visit(page, "memory", id=first["id"])
    correct(page, "the shop opens at ten")
    shows(page, "It is now upcoming, and agents are not given it", "Holds from")
    (second,) = desk.post("search", state="upcoming")["results"]
    assert second | dates | {"volatile": True} == second and desk.found() == []

    visit(page, "memory", id=first["id"])
    form = open_form(page, "Correct")
    expect(form).to_contain_text("corrected already")
    expect(form.get_by_label("What is right")).to_have_value("the shop opens at ten")
    form.get_by_label("What is right").fill("the shop opens at noon")
    form.get_by_label("Holds from").fill("")
    submit(form)
    assert (desk.found(), desk.found(state="upcoming")) == (["the shop opens at noon"], [])

    held = desk.post("decide", text="use postgres for billing", agent="codex")
    visit(page, "memory", id=held["id"])
    form = open_form(page, "Correct")
    expect(form).to_contain_text("agents are given it without that review")
    form.get_by_label("Why").fill("one database to back up")
    submit(form)
    shows(page, "It is now active", "Because one database to back up")
    correct(page, "Use Postgres for billing")
    assert desk.found(kind="decision") == ["Use Postgres for billing"]


def test_a_write_shows_the_similar_memory_and_settles_it(page, desk):
    desk.remember("the staging database listens on port 5432", agent="codex")
    visit(page, "memories")
    form = open_form(page, "Remember")
    form.get_by_label("One statement").fill("the staging database listens on port 6543")
    submit(form)
    neighbour = page.get_by_role("group", name="This may contradict it")
    expect(neighbour).to_contain_text("port 5432")
    shows(page, "May conflict with")
    expect(page.locator("main")).not_to_contain_text("`")
    neighbour.get_by_role("button", name="Mine corrects it").click()
    shows(page, "Settled")
    assert desk.found() == ["the staging database listens on port 6543"]

    for sentence, button, relations in (
        ("backups are kept for {} days", "They say the same", ["same"]),
        ("a review needs {} approvals", "They are separate", []),
    ):
        other = desk.remember(sentence.format(2), agent="codex")
        visit(page, "memories")
        form = open_form(page, "Remember")
        form.get_by_label("One statement").fill(sentence.format(3))
        submit(form)
        neighbour.get_by_role("button", name=button).click()
        shows(page, "Settled")
        expect(neighbour).to_have_count(0)
        assert [each["relation"] for each in desk.post("show", id=other["id"])["related"]] == relations


def test_another_device_votes_against_and_is_warned_once_revoked(browser, desk, laptop):
    memory = desk.remember("deploys need the VPN", agent="codex")
    held = desk.remember("the canteen opens at nine", for_review=True)
    synced(desk, laptop)
    with signed_in(browser, laptop.cli("ui", "--no-open")["url"]) as page:
        visit(page, "memory", id=memory["id"])
        form = open_form(page, "Retract")
        expect(form).to_contain_text("only a vote against it. It was stated by codex on desk")
        expect(form).not_to_contain_text("withdraws")
        submit(form)
        shows(page, "You voted against it. It is now contested", "cannot withdraw what was said on desk")

        visit(page, "memory", id=held["id"])
        expect(open_form(page, "Retract")).to_contain_text("stays held until the owner gives a verdict")

        desk.cli("owner", "revoke", "laptop")
        eventually(lambda: "revoked" in laptop.run("sync", "--json").stdout)
        visit(page, "memories")
        form = open_form(page, "Remember")
        form.get_by_label("One statement").fill("the queue is NATS")
        submit(form)
        expect(page.locator(".memory-receipt .notice")).to_contain_text("revoked")


def test_a_form_names_its_memory_and_goes_with_it(page, desk):
    kept, erased = desk.remember("the queue is NATS"), desk.remember("the vault code is marzipan")
    visit(page, "memory", id=kept["id"])
    visit(page, "memory", id=erased["id"])
    form = open_form(page, "Retract")
    expect(form).to_contain_text("marzipan")
    expect(form).to_contain_text("withdraws the support of cli on desk")
    page.go_back()
    expect(form).to_have_count(0)

    later = desk.remember("the vault has a new code", replaces=erased["id"])
    visit(page, "memory", id=erased["id"])
    open_form(page, "Correct")
    desk.cli("owner", "erase", erased["id"], "--yes")
    expect(page.locator("body")).not_to_contain_text("marzipan")
    expect(form).to_have_count(0)

    desk.remember("the vault has a key", replaces=later["id"])
    visit(page, "memory", id=later["id"])
    correct(page, "the vault is open")
    shows(page, "had already been corrected", "has a key")
    (keyed,) = desk.post("search", query='"has a key"', state="superseded")["results"]
    desk.cli("owner", "erase", keyed["id"], "--yes")
    expect(page.locator("body")).not_to_contain_text("has a key")

    for agent, why in (("codex", "it is audited"), ("cursor", "its root key is nougat-9912")):
        decision = desk.post("decide", text="Use Vault for secrets", why=why, agent=agent)
    visit(page, "memory", id=decision["id"])
    reason = open_form(page, "Correct").get_by_label("Why")
    expect(reason).to_have_value("its root key is nougat-9912")
    desk.cli("owner", "erase", "--containing", "--yes", stdin="nougat-9912")
    expect(reason).to_have_value("it is audited")


def test_counts_pages_and_ids(page, desk):
    desk.remember_all(
        [f"crate {n} has a {'red lid' if n % 9 == 0 else 'lid that is red'}" for n in range(1_100)]
    )
    visit(page, "memories", query='"red lid"')
    expect(page.locator("main").get_by_role("status")).to_have_text("123 memories, best match first")
    visit(page, "memories")
    shows(page, "At most 1,100 memories")
    visit(page, "memories", offset=1_040)
    page.get_by_role("link", name="Next").click()
    shows(page, "1,081 to 1,100 of 1,100", "crate 0 has")

    memory = desk.remember("an old note about pallets")
    desk.post("retract", id=memory["id"], channel="sense")
    page.get_by_role("searchbox").fill(memory["id"][:10].upper())
    expect(page.locator(".row").first).to_contain_text("pallets")
    assert "offset" not in page.url


def test_a_long_history_is_plotted_from_its_start_and_paged(page, desk):
    memory = desk.remember("the cache is warm")
    for number in range(130):
        desk.post("support" if number % 2 else "retract", id=memory["id"], agent="flip", channel="sense")
    visit(page, "memory", id=memory["id"])
    expect(page.locator("figure circle title").first).to_have_text("stated by cli: 0.45")
    shows(page, "1 to 20 of 131")
    visit(page, "memory", id=memory["id"], history=120)
    expect(page.locator(".steps li").last).to_contain_text("stated by cli on desk")


def test_each_filter_narrows_the_search(page, desk):
    create_hive(desk, "team", "shop")
    desk.remember("the queue is NATS", project="shop", agent='the "night" job', tags=["infra"], key="queue")
    desk.remember(HOSTILE, entities=[HOSTILE], valid_until="2999-01-01")
    for fields in ({"hive": "team"}, {"tag": "infra"}, {"agent": 'the "night" job'}, {"key": "queue"}):
        visit(page, "memories", **fields)
        rows_are(page, "the queue is NATS")
    for fields in ({"entity": HOSTILE}, {"global": "on"}, {"where": "NOT tag:infra", "since": "2020-01-01"}):
        visit(page, "memories", **fields)
        rows_are(page, HOSTILE)
    visit(page, "memories", kind="no-such-kind", sort="sideways", query="NATS")
    rows_are(page, "the queue is NATS")
    for fields in ({"until": "2020-01-01"}, {"as_of": "2020-01-01T00:00"}, {"min_confidence": 0.9}):
        visit(page, "memories", **fields)
        shows(page, "Nothing matches")

    page.get_by_role("link", name="Clear").click()
    expect(page.locator(".row")).to_have_count(2)
    page.get_by_text("More filters").click()
    page.locator("select[name=hive]").select_option("team")
    rows_are(page, "the queue is NATS")
    page.get_by_label("Expression").fill("(tag:infra")
    shows(page, "A filter cannot be used")


def test_results_lead_to_their_own_pages(page, desk, tmp_path, repository):
    (folder := tmp_path / "notes").mkdir()
    (folder / "run.md").write_text(f"# Before\n\nDrain the workers.\n\n# Rollback\n\nA rollback {HOSTILE}\n")
    desk.post("source_add", path=str(folder))
    task = desk.post("task_add", text="Practise the rollback of the billing service")
    note = desk.post("note_write", name="plan", text="After a rollback, tell the team.", project="shop")
    desk.post("wiki_compile", domain="ops", title="Rollback", content="A rollback restores the last release.")
    visit(page, "memories", query="rollback")
    for address in (f"#/task?id={task['id']}", "#/note?name=plan&project=shop", "#/page?domain=ops&page="):
        expect(page.locator(f".row[href^='{address}']").first).to_be_visible()
    page.get_by_role("link", name="All passages").click()
    shows(page, "1 passage")
    page.locator(".row", has_text="run.md").click()
    shows(page, "Drain the workers", HOSTILE)
    desk.post("conversation_import", path=str(login_session(tmp_path, repository).path))
    visit(page, "memories", query="SameSite")
    expect(page.locator(".row[href^='#/conversation?id=login-1&turn=']").first).to_contain_text("SameSite")
    visit(page, "memory", id=note["id"])
    page.wait_for_url("**/#/note?name=plan&project=shop")


def test_a_memory_shows_its_code_and_links(browser, page, desk, tmp_path):
    (code := tmp_path / "code").mkdir()
    git(code, "init")
    (code / "retry.py").write_text("def retry():\n    return 3\n")
    memory = desk.remember("we retry on failure", files=["retry.py"], worktree=str(code))
    again = desk.remember("failed calls are made again", agent="codex")
    desk.post("relate", new=again["id"], old=memory["id"], relation="same", agent="codex")
    desk.post("tool_link", agent="planner", source=again["id"], kind="cites", target=memory["id"])
    (code / "retry.py").write_text("def retry():\n    return 5 + attempts()\n")
    visit(page, "memory", id=memory["id"])
    shows(page, "In other words", "planner:cites")
    expect(page.get_by_role("link", name="Show in the graph")).to_have_attribute(
        "href", f"#/graph?name={memory['id']}"
    )
    expect(page.locator(".memory-list .badge")).to_have_text("changed")
    submit(open_form(page, "It still holds"))
    expect(page.locator(".memory-list .badge")).to_have_text("unchanged")
    page.get_by_role("link", name="retry.py").first.click()
    shows(page, "1 memory")

    desk.cli("start", "--api-listen", "127.0.0.1:0")
    with signed_in(browser, desk.cli("ui", "--remote")["url"]) as phone:
        visit(phone, "memory", id=memory["id"])
        expect(phone.locator(".memory-list .badge")).to_have_text("not checked")
        expect(phone.locator("main")).not_to_contain_text(str(code))


def test_a_memory_from_before_its_project_was_shared_is_not_shared_unawares(page, desk, tmp_path):
    place = checkout_with_uploads(tmp_path / "uploads")
    memory = desk.remember("the vendor is unreliable, so we retry", **place)
    create_hive(desk, "team", place["project"])
    change_uploads(tmp_path / "uploads")
    visit(page, "memory", id=memory["id"])
    submit(open_form(page, "It still holds"))
    expect(page.locator(".memory-list .badge")).to_have_text("unchanged")
    assert found_in(desk) == {memory["text"]: "first"}
    expect(open_form(page, "Correct")).to_contain_text("puts the text in the hive team, which desk can read")


def test_right_to_left_lines_keep_their_order(page, desk):
    desk.remember("שלום עולם\nمرحبا بالعالم\nthe third line")
    visit(page, "memories")
    lefts = [line.bounding_box()["x"] for line in page.locator(".row .clamp bdi").all()]
    assert len(lefts) == 3 and lefts == sorted(lefts)
