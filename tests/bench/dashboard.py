"""Every page of the dashboard in a large hive: `python -m tests.bench.dashboard [MEMORIES]`.

The time runs from opening a page's address in a new tab until the page is drawn. The browser starts with
an empty cache, so the first of a page's loads also fetches its scripts.
"""

import sys
from urllib.parse import urlencode

from tests.bench.corpus import Corpus
from tests.bench.rig import Caller, milliseconds, p50, report, settle
from tests.harness import throwaway_devices
from tests.node.dashboard import story
from tests.node.dashboard.browsing import chromium

LOADS = 5
TARGET_MS = 1_000


def fill(device, corpus, count):
    """Besides the memories, there is one task or note for each hundred, and one held write."""
    texts, call = corpus.texts(count), Caller(device.endpoint)
    for part in range(20):
        about = {"tags": [f"area {part}"], "entities": [f"service {part % 7}"], "agent": f"agent-{part % 3}"}
        device.remember_all(texts[part::20], project=f"project-{part % 5}" if part % 5 else None, **about)
    for number in range(count // 100):
        task, decision, *paragraphs = corpus.texts(6)
        call("task_add", text=task, project="project-1")
        call("decide", text=decision, project="project-2")
        call("note_write", name=f"note {number}", text="\n\n".join(paragraphs))
    for number, prompt in enumerate(corpus.queries(count // 100)):
        call("hook", event="prompt", agent="codex", session=f"session-{number // 10}", prompt=prompt)
    settle(device)


def large_lists(corpus):
    return {
        "a search": f"memories?{urlencode({'query': corpus.queries(1)[0]})}",
        "a late page of memories": "memories?offset=5000",
        "the graph of a hub": f"graph?{urlencode({'name': 'entity:service 1'})}",
    }


def load_ms(context, url):
    def load():
        page.goto(url, wait_until="commit")
        page.wait_for_function(
            "document.querySelector('main > *') && !document.querySelector('main .loading')"
        )

    page = context.new_page()
    took = milliseconds(load)
    assert not page.locator("main .trouble").count(), page.inner_text("main")
    page.close()
    return took


def measure(device, addresses):
    with chromium() as browser:
        context, link = browser.new_context(bypass_csp=True), device.cli("ui", "--no-open")["url"]
        took = load_ms(context, link)
        report(
            "Signing in, until the first page is drawn", f"{took:.0f} ms", f"{TARGET_MS} ms", took < TARGET_MS
        )
        for name, address in addresses.items():
            times = [load_ms(context, f"{link.partition('#')[0]}#/{address}") for _ in range(LOADS)]
            figures = f"{p50(times):.0f} and {max(times):.0f} ms"
            report(f"Loading {name}, p50 and slowest", figures, f"{TARGET_MS} ms", max(times) < TARGET_MS)


def main(count="100000"):
    with throwaway_devices() as new:
        desk, corpus = new("desk", founds=True), Corpus()
        addresses = story.tell(desk, laptop := desk.admit(new("laptop")))
        laptop.stop()
        fill(desk, corpus, int(count))
        measure(desk, addresses | large_lists(corpus))


if __name__ == "__main__":
    main(*sys.argv[1:])
