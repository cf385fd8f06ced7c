"""The task board, handoffs and presence, in a browser."""

from playwright.sync_api import expect

from tests.harness import days_ago
from tests.node.dashboard.browsing import HOSTILE, PHONE, go, shows, signed_in, visit
from tests.node.dispatch.test_dispatch import arrive, dispatch
from tests.node.hives.people import create_hive


def lane(page, title):
    return page.get_by_role("region", name=title, exact=True)


def test_a_task_is_added_split_finished_and_reopened(page, desk):
    create_hive(desk, "team", "shop")
    go(page, "Work")
    shows(page, "No tasks")
    page.get_by_role("button", name="Add a task").click()
    page.get_by_label("What is to be done").fill("Launch the new checkout")
    page.get_by_label("Project (empty for all)").fill("shop")
    page.keyboard.press("Enter")
    expect(lane(page, "Open")).to_contain_text("hive team")

    lane(page, "Open").get_by_role("link", name="Launch").click()
    page.get_by_role("button", name="Add a subtask").click()
    page.get_by_label("What is to be done").fill(f"Sign the contract {HOSTILE}")
    page.get_by_label("Who it is for").select_option("person")
    page.get_by_label("The person's name").fill(HOSTILE)
    page.keyboard.press("Enter")
    expect(lane(page, "For a person")).to_contain_text(f"For {HOSTILE}")

    page.get_by_role("button", name="Finish: Launch").click()
    expect(page.get_by_role("dialog")).to_contain_text("1 subtask will stay open")
    page.get_by_label("The result").fill("shipped in 9c1e07b")
    page.keyboard.press("Enter")
    shows(page, "Done by dashboard on desk", "shipped in 9c1e07b", "Some of its subtasks are still open")

    go(page, "Work")
    expect(lane(page, "For a person")).to_contain_text("Part of Launch the new checkout")
    lane(page, "Done").get_by_role("button", name="Reopen").click()
    page.get_by_role("button", name="Reopen it").click()
    expect(lane(page, "Open")).to_contain_text("0 of 1 subtask done")
    assert [task["status"] for task in desk.post("task_list")["tasks"]] == ["open", "open"]


def test_an_offer_says_to_whom_why_until_when_and_who_is_next(page, desk):
    arrive(desk, "codex", "qa")
    arrive(desk, HOSTILE, "code")
    visit(page, "tasks")
    page.get_by_role("button", name="Add a task").click()
    page.get_by_label("What is to be done").fill("test the signup flow")
    page.get_by_label("Who it is for").select_option("offer")
    page.get_by_role("button", name="Add it").click()
    for text in ("Offered to codex on desk", "its class is qa", "ends in", f"Next in line: {HOSTILE}"):
        expect(lane(page, "Offered")).to_contain_text(text)

    (task,) = desk.post("task_list")["tasks"]
    desk.post("task_decline", id=task["id"], agent="codex", why="no access to staging")
    expect(lane(page, "Offered")).to_contain_text("Nobody who is present is next in line")
    desk.post("task_claim", id=task["id"], agent=HOSTILE)
    expect(lane(page, "Claimed")).to_contain_text(f"Held by {HOSTILE} on desk")
    lane(page, "Claimed").get_by_role("link", name="signup").click()
    page.set_viewport_size(PHONE)
    shows(page, "dispatched", "declined", "no access to staging", "claimed")

    waiting = dispatch(desk, "sign the build", system="macos")["task"]
    visit(page, "task", id=waiting["id"])
    shows(page, "It waits for a suitable agent", "running on macos", "ruled out")


def test_a_task_that_is_held_says_so_and_where_it_waits(page):
    visit(page, "tasks")
    page.get_by_role("button", name="Add a task").click()
    page.get_by_label("What is to be done").fill("fix it")
    page.get_by_role("button", name="Add it").click()
    shows(page, "The task is held for review", "No tasks")
    page.get_by_role("link", name="Open it").click()
    shows(page, "It waits in the inbox")
    expect(page.get_by_role("button", name="Finish")).to_have_count(0)


def test_a_lease_that_runs_out_frees_its_card_with_no_write(page, desk):
    task = desk.post("task_add", text="rotate the staging certificates")
    desk.post("task_claim", id=task["id"], agent="codex", lease_seconds=2)
    visit(page, "tasks")
    expect(lane(page, "Open")).to_contain_text("rotate the staging certificates")


def test_every_one_of_many_tasks_can_be_reached(page, desk):
    texts = [f"migrate the table number {number}" for number in range(205)]
    for number, text in enumerate(texts):
        desk.post("task_add", text=text, project="blog" if number % 41 == 0 else "shop")
    visit(page, "tasks")
    page.get_by_role("link", name="See all 205").click()

    seen = []
    for first in range(1, 206, 24):
        shows(page, f"{first} to {min(first + 23, 205)} of 205")
        seen += page.locator(".task-text").all_inner_texts()
        if len(seen) < 205:
            page.get_by_role("link", name="Next").click()
    assert sorted(seen) == sorted(texts)

    page.get_by_label("Project").select_option("blog")
    expect(page.locator(".task-card")).to_have_count(5)
    page.reload()
    expect(page.get_by_role("link", name="Open 5")).to_be_visible()


def test_a_handoff_says_who_and_where_and_an_old_one_is_not_active(browser, desk):
    days_ago(desk, 100)
    desk.post("handoff", text="the spring sale is half done", project="shop", branch="sale")
    days_ago(desk, 0)
    task = desk.post("task_add", text="run the migration", project="shop")
    left = {"project": "shop", "branch": "queue", "agent": "claude", "to": "codex", "session": "s1"}
    desk.post("handoff", text="the table exists", **left)
    desk.post("handoff", text=HOSTILE, **left)
    desk.post("task_done", id=task["id"])

    with signed_in(browser, desk.cli("ui", "--no-open")["url"], viewport=PHONE) as page:
        go(page, "Work")
        expect(lane(page, "Latest handoffs").locator(".row")).to_have_count(1)
        shows(page, HOSTILE, "from claude on desk to codex", "branch queue")
        go(page, "Work", "Handoffs")
        expect(page.locator(".row .badge")).to_have_text(["latest", "replaced", "expired"])
        expect(page.locator(".row").last).to_contain_text("3 months ago")
        page.get_by_role("link", name="the table exists").click()
        expect(page.locator(".row", has_text="run the migration")).to_contain_text("done")
        expect(page.locator("main")).not_to_contain_text("active")
        page.get_by_role("link", name="a later handoff").click()
        shows(page, HOSTILE, "Sessions of codex on the branch queue start with it")
        visit(page, "memories", kind="handoff", query="exists")
        expect(page.locator(".row", has_text="the table exists")).not_to_contain_text("active")
        page.locator(".row", has_text="the table exists").click()
        shows(page, "a later handoff")


def test_many_sessions_and_collisions_are_counted_and_can_be_acted_on(page, desk):
    for number in range(26):
        editing = {"mutating": number < 6, "files": ["src/auth"], "worktree": f"/work/{number}"}
        arrive(desk, f"agent{number:02}", branch=f"fix-{number}", intent=f"{HOSTILE} {number}", **editing)
    strip = page.locator("#presence")
    expect(strip).to_contain_text("26 sessions at work, 15 collisions")
    expect(strip).to_contain_text("14 more")

    page.set_viewport_size(PHONE)
    assert strip.bounding_box()["height"] < 60
    strip.get_by_role("link").click()
    collisions, sessions = lane(page, "Collisions"), lane(page, "Sessions")
    for text in ("src/auth", "agent00 on desk", "agent01-1", "fix-0", "fix-1", f"{HOSTILE} 1", "/work/1"):
        expect(collisions.locator(".presence-collision").first).to_contain_text(text)
    collisions.get_by_role("link", name="Next").click()
    expect(collisions.locator(".presence-collision")).to_have_count(5)
    sessions.get_by_role("link", name="Next").click()
    shows(page, "11 to 15 of 15", "25 to 26 of 26", "agent25 on desk")


def test_a_remote_browser_works_on_the_board(browser, desk):
    create_hive(desk, "team", "shop")
    desk.post("task_add", text="rotate the staging certificates", project="shop")
    desk.cli("start", "--api-listen", "127.0.0.1:0")
    with signed_in(browser, desk.cli("ui", "--remote")["url"], viewport=PHONE) as page:
        go(page, "Work")
        page.get_by_role("button", name="Finish").click()
        page.get_by_role("button", name="Finish it").click()
        expect(lane(page, "Done")).to_contain_text("rotate the staging certificates")
