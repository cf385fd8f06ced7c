// One session: what it was told at each hook or call and why, and what it searched for and saved.

import { call } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { switcher } from "../../shared/filters.js";
import { currentAddress } from "../../shared/links.js";
import { offsetAsked, pager } from "../../shared/paging.js";
import { badge, empty, meta } from "../../shared/parts.js";
import { counted, named, prose, sentence, spaced } from "../../shared/text.js";
import { pageOf } from "../graph/addresses.js";
import { DATE_AND_TIME } from "./log.js";
import { eventOf, reasonOf, subjectOf } from "./words.js";

const PAGE = 30;
// A search or a batch lists this many memories before the rest are folded away.
const UNFOLDED = 3;
// The most memories that the node logs for one call, as in node/activity/recording.py.
const LOGGED = 64;
const SORTS = /** @type {const} */ (["given", "saved", "searched", "used", "refused"]);
const USUAL_STATES = ["asserted", "corroborated", "active"];

/** @param {Hive.ActivityMemory} memory */
function memoryLine(memory) {
  const { id, kind, name, text, state } = memory;
  if (!kind) return h("li.quiet", { "data-key": id }, "Something that has since been removed");
  const words = [name, text].filter(Boolean).join(": ").replace(/\s+/g, " ") || "(no text)";
  return h("li", { "data-key": id }, h("a", { href: pageOf(memory) }, named(words)),
    h("span.quiet", {}, spaced(kind), state && !USUAL_STATES.includes(state) && [", now ", badge(state)]));
}

/** @param {Hive.ActivityMemory[]} memories */
const listed = (memories) => h("ul", {}, memories.map(memoryLine));

/** @param {Hive.ActivityItem} item */
function told({ memories, operation }) {
  if (!memories.length) return operation !== "pre-compact" && h("p.quiet", {}, "It was told no memory that it did not already have.");
  return [...Map.groupBy(memories, ({ why }) => reasonOf(why ?? ""))].map(([reason, own]) =>
    h("div.log-reason", { "data-key": reason }, h("h4", {}, reason), listed(own)));
}

/** @param {Hive.ActivityItem} item */
function memoryLines(item) {
  const { memories, sort } = item;
  if (sort === "given") return told(item);
  if (!memories.length) return sort === "searched" && h("p.quiet", {}, "It found nothing.");
  if (memories.length <= UNFOLDED + 1) return listed(memories);
  return [
    listed(memories.slice(0, UNFOLDED)),
    h("details", {}, h("summary", {}, `${memories.length - UNFOLDED} more`), listed(memories.slice(UNFOLDED)),
      memories.length === LOGGED && h("p.quiet", {}, `The log keeps only the first ${LOGGED} of a call.`)),
  ];
}

/** The prompt, query, file or error that led to it. @param {Hive.ActivityItem} item */
function cause(item) {
  if (item.text) return h("p.log-cause", {}, h("span.quiet", {}, subjectOf(item)), prose(item.text));
  return item.operation === "prompt" && h("p.quiet", {}, "Its words are not shown. A forget or an erase hides them.");
}

/** @param {Hive.ActivityItem} item @param {string} agent The session's own. */
function event(item, agent) {
  const { time, sort, operation, subagent, error } = item;
  const clock = new Date(time).toLocaleTimeString("en", { timeStyle: "short" });
  return h(`li.log-event.${sort}`, { "data-key": `${time} ${operation}` },
    h("time.quiet", { datetime: time, title: new Date(time).toLocaleString() }, clock),
    h("div", {},
      h("div.log-title", {}, h("h3", {}, eventOf(item)), h("code.quiet", {}, operation),
        subagent && h("span.quiet", {}, "subagent ", named(subagent)),
        item.agent !== agent && h("span.quiet", {}, "as ", named(item.agent))),
      cause(item),
      error && h(sort === "refused" ? "p.problem" : "p.warn", {}, sentence(error.message || spaced(error.code))),
      memoryLines(item)));
}

/** @param {Hive.ActivityItem[]} items @param {string} agent */
function days(items, agent) {
  const byDay = Map.groupBy(items, ({ time }) => new Date(time).toLocaleDateString("en", { dateStyle: "full" }));
  return [...byDay].map(([day, own]) =>
    h("section.panel", { "data-key": day }, h("h2", {}, day), h("ol.log-events", {}, own.map((item) => event(item, agent)))));
}

/** @param {Hive.SessionSummary} summary */
const heading = ({ agent, session, projects, started, last, prompts }) => [
  h("h1", {}, named(agent), !session && ", outside any session"),
  meta(session && ["session ", named(session)], ...projects.map(named), DATE_AND_TIME.formatRange(new Date(started), new Date(last)),
    prompts && counted(prompts, "prompt")),
];

/** @param {Hive.SessionSummary} summary */
function choices(summary) {
  const labels = { given: "Told", saved: "Saved", searched: "Searches", used: "Helped", refused: "Refused" };
  /** @type {[string, string, number][]} */
  const sorts = SORTS.map((sort) => [sort, labels[sort], summary[sort]]);
  return h("div.log-bar", {},
    switcher("only", "What to show", [[undefined, "All"], ...sorts]),
    switcher("order", "Order", [[undefined, "Newest first"], ["oldest", "Oldest first"]]));
}

/** @type {OpenPage} */
export function open() {
  async function load() {
    const { session, agent, only, order } = currentAddress().fields;
    const { summary, items, omitted } = await call("session_show", {
      of_session: session, of_agent: agent, only: SORTS.find((sort) => sort === only),
      oldest_first: order === "oldest", offset: offsetAsked(), limit: PAGE,
    });
    return [
      h("div.log-heading", {}, heading(summary)),
      choices(summary),
      items.length ? days(items, summary.agent) : empty("Nothing of that sort", "Choose All to see everything that this session did."),
      pager({ shown: items.length, omitted, size: PAGE }),
    ];
  }
  return { title: "Session", load, polls: true };
}
