"""Notes, wiki pages and conversations."""

import msgspec
from playwright.sync_api import expect

from hivenode.cli.owner import key as owner_key
from hivenode.crdt.log.keys import Signer
from hivenode.node.access import proofs
from hivenode.node.clock import now_ms
from hivenode.node.schema.governance import PlanErasure, Proof
from tests.harness import PASSPHRASE
from tests.node.dashboard.browsing import HOSTILE, PHONE, go, shows, signed_in, visit
from tests.node.dashboard.story.documents import PLAN, REFUNDS
from tests.node.hives.people import create_hive
from tests.node.sources.transcripts import ClaudeTranscript

SHOP = {"project": "shop"}


def write(device, name, text, **fields):
    return device.post("note_write", name=name, text=text, **fields)


def text_of(device, name, **fields):
    return device.post("note_read", name=name, **fields)["text"]


def follow(page, label):
    page.locator("main").get_by_role("link", name=label, exact=True).first.click()


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def write_notes_afresh(device, without):
    """Take the first of an erase's two steps, which leaves the earlier edits in place."""
    request, identity, time_ms = (
        PlanErasure(containing=without, rewrites_notes=True),
        device.home.identity(),
        now_ms(),
    )
    owner = Signer(owner_key.unseal(owner_key.read_sealed(device.home), PASSPHRASE))
    signed = proofs.signed_part(request, identity.hive, Signer(identity.seed).key, time_ms)
    request.proof = Proof(time_ms, owner.sign(proofs.DOMAIN, signed))
    device.post("plan_erasure", **msgspec.to_builtins(request))


def test_a_note_is_rendered_and_nothing_in_it_runs_or_loads(page, desk):
    unsafe = (
        f"{HOSTILE}\n\n[run](javascript:window.hit=1) [file](../secret.md) ![[map.png]]\n\n{'w' * 900}\n\n"
    )
    wide = "|" + "column|" * 40 + "\n" + "|-" * 40 + "|\n\n"
    deep = "".join(f"{'  ' * level}- level {level}\n" for level in range(60))
    write(desk, HOSTILE, f"{PLAN}\n{unsafe}{wide}{deep}", agent=HOSTILE)
    page.set_viewport_size(PHONE)
    go(page, "Notes")
    page.locator(".row").click()

    shows(page, HOSTILE, "[run](javascript:window.hit=1)", "level 59", "as it was written")
    doc = page.locator(".doc")
    expect(doc.locator("dd").first).to_have_text("Platform team")
    expect(doc.locator("input:checked")).to_have_count(2)
    expect(doc.locator("td").get_by_role("link")).to_have_text("Deploying")
    expect(doc.locator("pre")).to_contain_text("SKIP LOCKED")
    expect(page.locator("main :is(img, script, b)")).to_have_count(0)
    addresses = doc.locator("a").evaluate_all("links => links.map((each) => each.getAttribute('href'))")
    assert all(each.startswith(("#/note?", "https://example.org/")) for each in addresses)


def test_a_member_reads_and_edits_a_note_that_runs_from_right_to_left(browser, laptop):
    filler = "שורה\n\n" * 40
    text = f"[[#C#|למטה]]\n\n- [ ] לבדוק\n- [x] Ship\n\n|שם|פורט|\n|-|-|\n\n## C++\n\n{filler}## C#\n"
    write(laptop, "שחרור", text)
    with signed_in(browser, laptop.cli("ui", "--no-open")["url"]) as page:
        visit(page, "note", name="שחרור")
        hebrew, english = (each.bounding_box()["x"] for each in page.locator(".doc input").all())
        assert english < page.locator(".doc").bounding_box()["x"] + 30 < hebrew
        first, second = (each.bounding_box()["x"] for each in page.locator(".doc th").all())
        assert second < first
        follow(page, "למטה")
        expect(page.get_by_role("heading", name="C#")).to_be_in_viewport()

        press(page, "Edit")
        page.keyboard.type("ראו ")
        page.get_by_role("textbox").dispatch_event("keydown", {"key": "ד", "code": "KeyS", "ctrlKey": True})
        shows(page, "History: 2 edits")
        assert text_of(laptop, "שחרור") == f"ראו {text}"


def test_a_link_gives_the_note_that_the_command_gives(page, desk):
    write(desk, "conventions", "Keep a [[plan]] and a [[rota]].")
    write(desk, "plan", "The shop's plan follows the [[conventions]].", **SHOP)
    visit(page, "note", name="conventions")
    expect(page.locator(".doc-missing")).to_have_text(["rota"])
    follow(page, "plan")
    shows(page, "The shop's plan")

    write(desk, "plan", "The blog's plan", project="blog")
    visit(page, "note", name="plan")
    shows(page, "Several projects have a note named plan")
    expect(page.locator(".row")).to_have_count(2)

    write(desk, "plan", "The global plan")
    visit(page, "note", name="plan", **SHOP)
    follow(page, "conventions")
    shows(page, "Keep a")
    follow(page, "plan")
    shows(page, desk.cli("note", "read", "plan", "--project", "shop")["text"][:15])

    visit(page, "note", name="conventions")
    page.locator(".doc").get_by_role("link", name="plan").click()
    shows(page, "The global plan")
    visit(page, "note", name="conventions")
    page.locator("aside li", has_text="shop").get_by_role("link").click()
    shows(page, "The shop's plan")


def test_a_long_note_keeps_its_place_and_selection_when_edited_remotely(page, desk, laptop):
    parts = [
        f"## Part {n}\n\nStep {n} is **done** as [[plan]] says, and nothing else is.\n\n"
        for n in range(3_200)
    ]
    write(desk, "long", "".join(parts))
    visit(page, "note", name="long", heading="part-2000")
    paragraph = page.locator(".doc p", has_text="Step 2000 ")
    expect(paragraph).to_be_in_viewport()
    paragraph.evaluate("element => getSelection().selectAllChildren(element.querySelector('strong'))")
    top = paragraph.bounding_box()["y"]

    parts[2_000] = parts[2_000].replace("nothing else is", "so is the rest")
    parts[1_000] += "A new paragraph above.\n\n"
    laptop.post("sync")
    write(laptop, "long", "".join([*parts[3:], "## The end\n\nA new paragraph below.\n"]))

    expect(paragraph).to_contain_text("so is the rest")
    assert page.evaluate("getSelection().toString()") == "done"
    assert abs(paragraph.bounding_box()["y"] - top) < 2


def test_a_person_and_an_agent_edit_one_note(page, desk):
    go(page, "Notes")
    press(page, "New note")
    page.get_by_label("Name", exact=True).fill("plan")
    page.locator("dialog").get_by_label("Project").fill("shop")
    press(page, "Start writing")
    box = page.get_by_role("textbox")
    expect(box).to_be_focused()
    box.fill("one\ntwo\nthree\n")
    page.keyboard.press("Control+s")
    expect(page.get_by_role("button", name="Edit")).to_be_focused()

    page.keyboard.press("Enter")
    page.keyboard.press("ArrowDown")
    page.keyboard.type("and ")
    write(desk, "plan", "zero\none\ntwo\nthree\n", agent="codex", **SHOP)
    shows(page, "codex changed this note")
    page.keyboard.type("then ")
    expect(box).to_have_value("one\nand then two\nthree\n")

    page.once("dialog", lambda question: question.dismiss())
    go(page, "Memories")
    press(page, "Save and show theirs")
    expect(box).to_have_value("zero\none\nand then two\nthree\n")
    page.keyboard.type("**only** ")
    desk.post("note_append", name="plan", text="four", **SHOP)
    press(page, "Preview")
    expect(page.locator(".doc strong")).to_have_text("only")
    press(page, "Save")
    shows(page, "four")
    assert text_of(desk, "plan", **SHOP) == "zero\none\nand then **only** two\nthree\nfour\n"

    follow(page, "History: 5 edits")
    expect(page.locator("tbody tr").last).to_contain_text("dashboard on desk")
    page.get_by_role("link", name="Read").last.click()
    press(page, "Restore this text")
    press(page, "Save")
    shows(page, "History: 6 edits")
    assert text_of(desk, "plan", **SHOP) == "one\ntwo\nthree\n"


def test_a_refused_save_keeps_the_draft_and_an_erase_takes_it(page, desk):
    write(desk, "plan", "The global plan")
    note = write(desk, "plan", "The door code is walrus-4711.\nShip on Friday.\n", **SHOP)
    visit(page, "note", name="plan", edit=1, **SHOP)
    box = page.get_by_role("textbox")
    box.fill("x " * 130_000)
    press(page, "Save")
    shows(page, "250,000 characters at most", "Your text is still here")

    box.fill(note["text"].replace("door", "gate") + "Tell support.\n")
    (edit,) = desk.post("note_history", name="plan", **SHOP)["edits"]
    write_notes_afresh(desk, without="walrus-4711")
    shows(page, "changed this note")
    desk.cli("owner", "erase", "--entry", edit["entry"], "--yes")
    expect(page.locator(".doc-aside")).to_have_text("The gate code is [erased]-[erased]. Tell support.")
    expect(box).to_have_value(text_of(desk, "plan", **SHOP))
    assert "walrus" not in box.input_value()

    desk.cli("owner", "erase", desk.post("note_read", name="plan", **SHOP)["id"], "--yes")
    expect(box).to_have_count(0)
    expect(page.locator("main")).not_to_contain_text("Tell support")

    erased = write(desk, "rota", "Codex has Mondays")
    visit(page, "note", name="rota")
    shows(page, "Mondays")
    desk.cli("owner", "erase", erased["id"], "--yes")
    shows(page, "This is gone")
    assert "Mondays" not in page.content()


def test_notes_of_two_hives_are_paged_and_a_phone_sees_no_conversation(browser, desk, tmp_path):
    create_hive(desk, "team", "shop")
    for number in range(55):
        write(desk, f"note {number:02}", "text", project=("shop", "blog")[number % 2])
    transcript = ClaudeTranscript(tmp_path / "said", "one").user("a private question").assistant("an answer")
    desk.post("conversation_import", path=str(transcript.path))
    desk.cli("start", "--api-listen", "127.0.0.1:0")
    with signed_in(browser, desk.cli("ui", "--remote")["url"], viewport=PHONE) as page:
        go(page, "Notes")
        shows(page, "1 to 50 of 55")
        follow(page, "Next")
        expect(page.locator(".row strong")).to_have_text([f"note {number}" for number in range(50, 55)])
        page.get_by_role("searchbox").fill("NOTE 04")
        expect(page.locator(".row")).to_have_count(1)
        page.locator(".row", has_text="hive team").click()
        press(page, "Edit")
        page.keyboard.type("new ")
        press(page, "Save")
        shows(page, "History: 2 edits")
        assert text_of(desk, "note 04", **SHOP) == "new text"
        go(page, "Notes", "Conversations")
        shows(page, "No conversations")


def test_a_wiki_is_browsed_searched_and_leads_to_memories_and_notes(page, desk):
    go(page, "Notes", "Wiki")
    shows(page, "No wiki yet")
    content = f"{REFUNDS}\nStripe is in the [[rota]].\n"
    desk.post(
        "wiki_compile", domain="payments", title="Refunds", content=content, entities=["Stripe"], **SHOP
    )
    desk.post("note_append", name="wiki/payments/entities/stripe", text="- See the [[rota]].", **SHOP)
    write(desk, "rota", "Ask about [[wiki/payments/entities/stripe|Stripe]] on Mondays.", **SHOP)
    memory = desk.remember("Stripe webhooks are retried for three days", **SHOP)
    page.locator(".row", has_text="payments").click()
    expect(page.locator(".row strong")).to_have_text(["Refunds", "Stripe"])
    page.get_by_role("searchbox").fill("stripe")
    expect(page.locator(".row strong").first).to_have_text("Stripe")
    page.locator(".row").first.click()
    shows(page, "What the hive believes", "settles a refund")
    expect(page.locator("aside li a", has_text="refunds")).to_be_visible()
    graph = page.locator("main").get_by_role("link", name="Graph").get_attribute("href")
    assert graph == "#/graph?name=wiki%2Fpayments%2Fentities%2Fstripe&project=shop"
    assert desk.post("graph", name="wiki/payments/entities/stripe")["nodes"]

    page.locator(".doc").get_by_role("link", name="rota").last.click()
    shows(page, "on Mondays")
    follow(page, "Stripe")
    follow(page, memory["id"][:10])
    expect(page.get_by_role("heading", level=1)).to_have_text(memory["text"])

    task = desk.post("task_add", text="Reconcile the payouts of Stripe", **SHOP)
    visit(page, "memories", query="stripe")
    page.locator(".row", has_text=task["text"]).click()
    expect(page.get_by_role("button", name="Add a subtask")).to_be_visible()
    page.go_back()
    page.locator(".row[href*=entities]").click()
    shows(page, "What the hive believes")
    visit(page, "memories", query="stripe", kind="note")
    page.locator(".row[href*=raw]").click()
    shows(page, "In the wiki")
    expect(page.get_by_role("button", name="Edit")).to_have_count(0)


def test_a_search_opens_a_long_conversation_at_its_turn(page, desk, tmp_path):
    transcript = ClaudeTranscript(tmp_path / "said", "long").user(f"Why is this shown? {HOSTILE}")
    for number in range(2, 80):
        transcript.assistant("The **walrus** did it." if number == 56 else f"Step {number} {HOSTILE}")
    desk.post("conversation_import", path=str(transcript.path))
    go(page, "Notes", "Conversations")
    shows(page, "1 conversation,", HOSTILE)
    page.get_by_role("searchbox").fill("walrus")
    page.locator(".row", has_text="walrus").click()

    marked = page.locator(".doc-turn[aria-current]")
    expect(marked.locator(".doc strong")).to_have_text("walrus")
    expect(marked).to_be_in_viewport()
    shows(page, "31 to 60 of")
    follow(page, "Previous")
    shows(page, "1 to 30 of", f"Step 2 {HOSTILE}")
    desk.post("conversation_delete", ids=["long"])
    shows(page, "This was not found")
