"""The first screen, the devices, who can read each project, and the sources."""

import shlex

from playwright.sync_api import expect

from tests.harness import synced
from tests.node.dashboard.browsing import HOSTILE, PHONE, go, shows, signed_in, visit
from tests.node.hives.people import create_hive, join_hive, own_hive


def run_shown(device, page, words):
    """Run the command on the page that has these words, as a shell would split it."""
    shown = page.locator(".command code", has_text=words).text_content()
    return device.cli(*shlex.split(shown)[1:])


def tile(page, label):
    return page.locator(".home-tile", has_text=label)


def test_an_empty_hive_guides_its_user_until_it_has_a_memory(page, desk):
    page.set_viewport_size(PHONE)
    shows(page, "Your hive is empty", "hivenode setup")
    desk.post("here", agent="codex", session="1")
    expect(page.locator("li", has_text="Connect your agents")).to_contain_text("done")

    run_shown(desk, page, "remember")

    shows(page, "All is well", "Answers should be short")
    expect(tile(page, "Live memories").locator("strong")).to_have_text("1")
    expect(tile(page, "Search")).to_contain_text("By words alone")


def test_the_first_screen_counts_what_it_leads_to(page, desk, laptop):
    both, disputed = desk.remember("the queue is NATS"), desk.remember("deploys need the VPN")
    desk.post("decide", text="Use Postgres for the job queue")
    synced(desk, laptop)
    laptop.post("support", id=both["id"], channel="sense")
    laptop.post("retract", id=disputed["id"], channel="told")
    synced(desk, laptop)

    shows(page, "The hive is healthy", "Needs a person")
    expect(tile(page, "Devices")).to_contain_text("2 of 2")
    for state, text in (("corroborated", "NATS"), ("contested", "VPN")):
        count = page.locator(".home-counts a", has_text=state)
        expect(count.locator("strong")).to_have_text("1")
        count.click()
        expect(page.locator("main input[type=search]")).to_be_visible()
        expect(page.locator(".row")).to_contain_text([text])
        page.go_back()

    laptop.stop()
    expect(tile(page, "Devices")).to_contain_text("1 not connected")


def test_a_revoked_device_says_so_first(browser, desk, laptop):
    laptop.remember("the queue is NATS")
    synced(desk, laptop)
    desk.cli("owner", "revoke", "laptop")
    with signed_in(browser, laptop.cli("ui", "--no-open")["url"]) as page:
        expect(page.get_by_role("heading", level=1)).to_contain_text("attention")
        expect(page.locator("main")).not_to_contain_text("`")
        visit(page, "devices")
        shows(page, "revoked")


def test_each_project_lists_everyone_who_can_read_it(browser, page, desk, new_device, tmp_path):
    desk.remember("the old queue was Redis", project="shop")
    desk.remember("the dentist is on Friday", project=HOSTILE)
    desk.remember("this desk needs the proxy", local=True)
    create_hive(desk, "the team", "shop")
    desk.remember("the queue is NATS", project="shop")
    join_hive(desk, "the team", own_hive(new_device("studio")))
    desk.post("token_create", agent="nightly-ci", projects=["shop"], read_only=True)

    go(page, "Hive", "Who can read")
    rows = page.locator(".panel", has_text="Who can read each project").locator("tbody tr")
    shop, private = rows.filter(has_text="shop"), rows.filter(has_text=HOSTILE)
    expect(shop).to_contain_text(["studio", "Earlier memories stay here"])
    expect(shop.first).to_contain_text("nightly-ci")
    for row, reader in ((shop.last, "studio"), (private, "studio"), (private, "nightly-ci")):
        expect(row).to_contain_text("desk")
        expect(row).not_to_contain_text(reader)
    expect(rows.filter(has_text="this device alone")).to_have_count(1)
    run_shown(desk, page, "token revoke")
    expect(page.locator("main")).not_to_contain_text("nightly-ci")

    go(page, "Hive", "Devices")
    expect(page.locator(".panel", has_text="The hive the team").locator("tbody")).to_contain_text("studio")

    (tmp_path / "diary").mkdir()
    (tmp_path / "diary" / "monday.md").write_text("The quokka needs feeding.\n")
    desk.post("source_add", path=str(tmp_path / "diary"))
    desk.cli("start", "--api-listen", "127.0.0.1:0")
    with signed_in(browser, desk.cli("ui", "--remote")["url"], viewport=PHONE) as phone:
        visit(phone, "devices")
        shows(phone, "The hive the team", "studio")
        visit(phone, "hives")
        shows(phone, "studio")
        expect(phone.locator("main")).not_to_contain_text("this device alone")
        visit(phone, "sources")
        shows(phone, "only on the node's own machine")
        expect(phone.locator("main")).not_to_contain_text("diary")
        visit(phone, "memories", query="quokka")
        shows(phone, "Nothing matches")
    visit(page, "memories", query="quokka")
    shows(page, "needs feeding")


def test_sources_show_what_is_indexed_and_what_is_left_out(page, desk, tmp_path):
    visit(page, "sources")
    shows(page, "No folder is followed", "0 conversations")
    vault = tmp_path / "it's <b>my vault"
    (vault / "runbooks").mkdir(parents=True)
    (vault / "runbooks" / "failover.md").write_text("# Failover\n\nPromote the replica.\n")
    (vault / "scan.md").write_bytes(b"\x00\xff\xfe" * 100)
    desk.post("source_add", path=str(vault), project="shop")

    shows(page, "<b>my vault", "1 note, in 1 passage", "runbooks", "the project shop")
    page.get_by_text("1 file left out").click()
    expect(page.get_by_text("scan.md")).to_be_visible()

    run_shown(desk, page, "source remove")
    shows(page, "No folder is followed")


def test_a_command_from_a_colleagues_page_works_on_the_owners_device(browser, desk, new_device):
    create_hive(desk, "team", "shop")
    memory = desk.remember("the queue is NATS", project="shop")
    # This hive is the colleague's first, and a further one for its owner.
    studio = join_hive(desk, "team", new_device("studio"))
    with signed_in(browser, studio.cli("ui", "--no-open")["url"]) as page:
        visit(page, "memory", id=memory["id"])
        run_shown(desk, page, f"owner pin {memory['id'][:10]} --hive")
        expect(page.locator(".badge", has_text="pinned").first).to_be_visible()
