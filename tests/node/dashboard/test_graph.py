"""The graph's page."""

from itertools import combinations

from playwright.sync_api import expect

from tests.node.dashboard.browsing import HOSTILE, PHONE, go, shows, visit


def assert_nothing_overlaps(page):
    """The labels and the boxes' words, as the browser has laid them out."""
    boxes = page.locator(".graph-label, .graph-words > div").evaluate_all(
        "all => all.map((each) => each.getBoundingClientRect().toJSON())"
    )
    assert len(boxes) > 2 and all(box["width"] for box in boxes)
    for one, other in combinations(boxes, 2):
        across = min(one["right"], other["right"]) - max(one["left"], other["left"])
        down = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
        assert across <= 0 or down <= 0, (one, other)


def heading(page):
    return expect(page.get_by_role("heading", level=1))


def test_a_hub_is_summarised_and_paged_and_no_labels_overlap(page, desk):
    go(page, "Memories", "Graph")
    shows(page, "Nothing to draw yet")
    desk.remember_all([f"job {number} sends to Kafka from Host{number}x {'m' * 80}" for number in range(300)])
    desk.remember("Kafka のメッセージは七日間保存されます。それより古いものは削除されます", kind="preference")

    page.locator(".chips a", has_text="Kafka").click()

    shows(page, "at most 301 neighbours", "Page 1, at most 289 more")
    expect(page.locator(".graph-node")).to_have_count(1 + 12 + 11)
    assert_nothing_overlaps(page)
    first = page.locator(".graph-name").all_inner_texts()
    page.get_by_role("link", name="Next").click()
    shows(page, "Page 2, at most 277 more")
    assert not set(first) & set(page.locator(".graph-name").all_inner_texts())
    page.get_by_role("link", name="Previous").click()
    expect(page.locator(".graph-name")).to_have_text(first)
    page.get_by_role("link", name="preferences").click()
    expect(page.locator(".graph-name")).to_have_count(1)


def test_edges_say_what_they_mean_and_a_click_or_a_key_moves_on(page, desk):
    old = desk.remember("the pool holds five")
    new = desk.remember("the pool holds nine, says [[plan]]", replaces=old["id"], tags=["db"])
    desk.post("note_write", name="plan", text="steps")
    visit(page, "graph", name=old["id"])
    expect(page.locator(".graph-label")).to_have_text(["is replaced by", "links to", "is tagged"])

    page.locator(".graph-box", has_text="holds nine").click()
    heading(page).to_have_text(new["text"])
    expect(page.locator(".graph-list h2")).to_have_text(["It replaces", "It links to", "It is tagged"])
    for key in ("ArrowRight", "ArrowRight", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    heading(page).to_have_text("db")
    page.get_by_role("searchbox").fill("plan")
    page.keyboard.press("Enter")
    heading(page).to_have_text("plan")
    shows(page, "It is linked from")
    desk.cli("owner", "forget", new["id"])
    shows(page, "Nothing is joined to this")
    page.keyboard.press("o")
    expect(page).to_have_url(f"{page.origin}#/note?name=plan")
    visit(page, "graph", name=new["id"])
    shows(page, "This is not here")


def test_hostile_text_stays_text_and_a_phone_gets_the_list(page, desk):
    memory = desk.remember(HOSTILE, tags=[HOSTILE], entities=["שלום " + "x" * 100], project=HOSTILE)
    visit(page, "graph", name=memory["id"])
    assert_nothing_overlaps(page)
    assert page.locator("main img, main script, main b").count() == 0
    page.set_viewport_size(PHONE)
    expect(page.locator(".graph-picture")).to_be_hidden()
    shows(page, HOSTILE)
    page.locator(".graph-name a", has_text="שלום").click()
    shows(page, "It is the subject of")
    visit(page, "graph", name="bold onerror")
    shows(page, "These come closest", HOSTILE)
    visit(page, "graph")
    shows(page, HOSTILE)


def test_a_wiki_page_leads_to_its_entity_and_opens_as_a_page(page, desk):
    desk.post(
        "wiki_compile", domain="ops", title="Outage", content="Kafka lost a broker.", entities=["Kafka"]
    )
    visit(page, "graph", name="wiki/ops/entities/kafka")
    shows(page, "wiki page", "It is about", "ops/summaries/outage")
    opening = page.locator(".graph-heading a").get_attribute("href")
    assert opening == "#/page?domain=ops&page=entities%2Fkafka"
