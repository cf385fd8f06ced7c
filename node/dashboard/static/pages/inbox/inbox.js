// What needs a person, in every hive. The keys act on the current item, which has a coloured edge.

import { showWaiting } from "../../frame/navigation.js";
import { call, isRefusal, messageOf } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { chip, chips } from "../../shared/filters.js";
import { currentAddress, link } from "../../shared/links.js";
import { offsetAsked, pager } from "../../shared/paging.js";
import { empty, notice } from "../../shared/parts.js";
import { number, sentence } from "../../shared/text.js";
import { toast } from "../../shared/toast.js";
import { card } from "./cards.js";
import { choose, chosenIds, copyCommand, selectionBar, unchoose, verdictOn, verdictsFor } from "./selection.js";
import { GROUPS } from "./waiting.js";

const PAGE_SIZE = 20;
/** @type {[string[], string][]} */
const KEYS = [[["j", "k"], "next, previous"], [["o"], "open"], [["c"], "copy the command"]];

/** The remark on who can read a write comes with each one, once a node has several hives. @param {string} remark */
const isRoutine = (remark) => /^It (is in the|stays on this device)/.test(remark);

/** @param {Hive.InboxItem} item */
const keyOf = ({ group, id }) => `${group} ${id}`;

/** @param {Record<string, number>} counts */
const totalOf = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);

/** @param {Record<string, number>} counts @param {string | undefined} chosen */
const groupLinks = (counts, chosen) =>
  chips("Groups",
    chip(link("inbox"), "All", totalOf(counts), !chosen),
    GROUPS.filter(({ name }) => counts[name] || name === chosen)
      .map(({ name, label }) => chip(link("inbox", { group: name }), label, counts[name] ?? 0, name === chosen)));

const keyLegend = () =>
  h("p.inbox-keys", {},
    KEYS.map(([keys, meaning]) => h("span", {}, keys.map((key) => h("kbd", {}, key)), ` ${meaning}`)),
    h("span", {}, "A button's key works on the item with the coloured edge."));

/** @param {Hive.InboxPage} reply @param {string | undefined} group */
function nothingWaits({ is_complete, checks_code }, group) {
  if (!is_complete) return null;
  if (group === "code" && !checks_code) {
    return empty("No code was checked", "Code is checked in the checkouts that agents have worked in, and only for a browser on the node's own machine.");
  }
  if (group) return empty("Nothing waits in this group", h("a", { href: link("inbox") }, "See the whole inbox"));
  const advice = "Conflicts, held writes, memories whose code changed, mined patterns, tasks for a person and requests to join " +
    "will appear here.";
  return empty("Nothing needs you", advice);
}

const otherSources = () => h("p.quiet", {}, sentence(
  "`hivenode event mine --enqueue` looks for new patterns. `hivenode audit` also lists stale memories and near-duplicates."));

/** @type {OpenPage} */
export function open({ asked, redraw, setAddress }) {
  const group = GROUPS.find(({ name }) => name === asked.group)?.name;
  /** @type {Hive.InboxPage | undefined} */
  let reply;
  /** The current item's key. It is undefined until the first item is known. @type {string | undefined} */
  let current;
  /** The item that is being settled. One is settled at a time, so a key that is pressed twice cannot reach the next unseen. */
  let busy = "";
  /** @type {{key: string, message: string} | null} */
  let failure = null;
  /** @type {string[]} */
  let warnings = [];
  let isReplyFresh = false;

  /** Shows a change of the page's own state, without asking the node. */
  function repaint() {
    isReplyFresh = true;
    return redraw();
  }

  const items = () => reply?.items ?? [];
  const currentCard = () => /** @type {HTMLElement | null} */ (document.querySelector(".inbox-item[aria-current]"));

  /** @param {Hive.InboxItem | undefined} item */
  async function moveTo(item) {
    if (!item) return;
    current = keyOf(item);
    await repaint();
    // A form that has just settled an item keeps the focus until it has closed.
    setTimeout(() => currentCard()?.focus({ preventScroll: true }));
    currentCard()?.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} step */
  function move(step) {
    const at = items().findIndex((item) => keyOf(item) === current);
    const next = items()[at < 0 ? 0 : at + step];
    if (next) return moveTo(next);
    const [previousPage, nextPage] = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".pager a"));
    return (step > 0 ? nextPage : previousPage)?.click();
  }

  /** @param {Hive.InboxItem} item @returns {import("./choices.js").Settle} */
  const settler = (item) => async (writing, done) => {
    const place = items().findIndex((each) => keyOf(each) === keyOf(item));
    // Items may arrive above it meanwhile, so the next one is known by its key and not by its place.
    const following = new Set(items().slice(place + 1).map(keyOf));
    [busy, failure] = [keyOf(item), null];
    await repaint();
    try {
      const remarks = (await writing()).flatMap((each) => each.remarks);
      warnings = [...new Set(remarks.filter((remark) => remark.startsWith("Warning")))];
      await redraw();
      const news = remarks.filter((remark) => !warnings.includes(remark) && !isRoutine(remark));
      if (items().some((each) => keyOf(each) === keyOf(item))) {
        failure = { key: keyOf(item), message: ["That was recorded, but this item still waits.", ...news].join(" ") };
      } else {
        toast(sentence([done, ...news].join(" ")));
        await moveTo(items().find((each) => following.has(keyOf(each))) ?? items()[Math.max(place, 0)] ?? items().at(-1));
      }
    } catch (error) {
      failure = { key: keyOf(item), message: messageOf(error) };
      throw error;
    } finally {
      busy = "";
      await repaint();
    }
  };

  /** @param {Hive.InboxItem} item */
  function cardOf(item) {
    const key = keyOf(item);
    const problem = failure?.key === key && sentence(failure.message);
    return card(item, { isCurrent: key === current, isBusy: key === busy, problem }, {
      take: (choice) => busy || choice.take(settler(item)),
      toggle(verdict) {
        if (verdictOn(item) === verdict) unchoose([item.id]);
        else choose(item, verdict);
        void repaint();
      },
      makeCurrent() {
        if (current === key) return;
        current = key;
        void repaint();
      },
    });
  }

  /** Buttons that give one verdict to all of a group's items on this page. @param {Hive.InboxItem[]} shown */
  function selectAll(shown) {
    const selectable = shown.filter((item) => verdictsFor(item).length);
    const [first, second] = selectable;
    return first && second && h("div.inbox-all", {}, h("span.quiet", {}, `Select these ${selectable.length} to`),
      verdictsFor(first).map((verdict) => {
        function onclick() {
          for (const item of selectable) choose(item, verdict);
          void repaint();
        }
        return h("button", { onclick, "aria-label": `Select these ${selectable.length} to ${verdict}` }, verdict);
      }));
  }

  /** @param {Record<string, number>} counts */
  const sections = (counts) => GROUPS.map(({ name, label, about }) => {
    const shown = items().filter((item) => item.group === name);
    return shown.length > 0 && h("section.inbox-section", { "data-key": name, "aria-label": label },
      h("div.inbox-heading", {}, h("h2", {}, `${label} (${number(counts[name] ?? 0)}) `, h("span.quiet", {}, about)), selectAll(shown)),
      shown.map(cardOf));
  });

  /** @returns {Promise<Hive.InboxPage>} */
  async function fetchPage() {
    const offset = offsetAsked();
    const fetched = await call("inbox", { group, offset, limit: PAGE_SIZE, watched: chosenIds() });
    if (fetched.items.length || !offset || !fetched.is_complete || currentAddress().page !== "inbox") return fetched;
    // The last items of the last page have been settled.
    const total = group ? fetched.counts[group] ?? 0 : totalOf(fetched.counts);
    setAddress({ group, offset: Math.max(Math.min(offset, total) - PAGE_SIZE, 0) });
    return fetchPage();
  }

  let fetches = 0;
  let newestFetch = 0;

  async function refresh() {
    const turn = ++fetches;
    const fetched = await fetchPage().catch((error) => {
      // A key repaints the page without asking, and must not bring back what a signed-out browser may not see.
      if (isRefusal(error, "unauthorized")) reply = undefined;
      throw error;
    });
    // A slow reply must not bring back what a later one has shown to be settled.
    if (turn < newestFetch) return;
    [reply, newestFetch] = [fetched, turn];
    if (fetched.is_complete) unchoose(fetched.settled);
    showWaiting(totalOf(fetched.counts));
    // If the current item is settled elsewhere, no other takes its place, since a key could then hit that one unseen.
    current ??= fetched.items.map(keyOf)[0];
  }

  return {
    title: "Inbox",
    // The feed reports no request to join, no suspicion and no edit of code.
    polls: true,
    async load() {
      const mustAsk = !isReplyFresh || !reply;
      isReplyFresh = false;
      if (mustAsk) await refresh();
      if (!reply) return null;
      const { counts, omitted, is_complete } = reply;
      return [
        (totalOf(counts) > 0 || group) && groupLinks(counts, group),
        warnings.map(notice),
        !is_complete && h("p.quiet", { role: "status" }, "Still looking through the hive for conflicts and changed code…"),
        items().length ? [keyLegend(), sections(counts)] : nothingWaits(reply, group),
        pager({ shown: items().length, omitted, size: PAGE_SIZE }),
        otherSources(),
        selectionBar(repaint),
      ];
    },
    onkey(event) {
      const { key, repeat } = event;
      if (key === "j" || key === "k") return void move(key === "j" ? 1 : -1);
      if (repeat || !/^[a-z1-9]$/.test(key)) return;
      // The key must not be typed into a form that it opens.
      event.preventDefault();
      if (key === "c") return void copyCommand();
      const button = currentCard()?.querySelector(`[data-shortcut="${key}"]`);
      if (!(button instanceof HTMLElement)) return;
      // A key never acts on an item that has been scrolled out of sight. It brings the item back.
      const { top, bottom } = /** @type {HTMLElement} */ (currentCard()).getBoundingClientRect();
      if (bottom < 0 || top > innerHeight) currentCard()?.scrollIntoView({ block: "nearest" });
      else button.click();
    },
  };
}
