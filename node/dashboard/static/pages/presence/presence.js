// Every session that is at work, and every collision, with enough to decide who goes on first.

import { call } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { chosen, projectMenu } from "../../shared/filters.js";
import { link } from "../../shared/links.js";
import { projectOf } from "../../shared/memories.js";
import { offsetAsked, pager } from "../../shared/paging.js";
import { badge, empty, facts, meta } from "../../shared/parts.js";
import { age, collidingFirst, collidingKeys, collisionCount, inSteadyOrder, keyOf, overlap, pathName } from "../../shared/roster.js";
import { byWhom, counted, named, number, prose, short } from "../../shared/text.js";

const COLLISIONS_PAGE = 10;
const SESSIONS_PAGE = 24;
const FILES_SHOWN = 4;

/** @param {string[]} files */
function fileList(files) {
  /** @param {string} path */
  const line = (path) => h("div", {}, h("code", {}, pathName(path)));
  const rest = files.slice(FILES_SHOWN);
  return files.length > 0 && [
    files.slice(0, FILES_SHOWN).map(line),
    rest.length > 0 && h("details", {}, h("summary", {}, `${number(rest.length)} more`), rest.map(line)),
  ];
}

/** @param {Hive.CheckoutReport} checkout */
const checkoutState = ({ unpushed, behind, changed }) =>
  [changed && `${counted(changed, "file")} changed`, unpushed && `${counted(unpushed, "commit")} not pushed`, behind && `${number(behind)} behind`]
    .filter(Boolean).join(", ") || "clean";

/** @param {Hive.LiveSession} live @param {boolean} [collides] */
const sessionCard = (live, collides) =>
  h("article.presence-session", { "data-key": `${keyOf(live)} ${live.project}` },
    h("h3", {}, byWhom(live)),
    meta(collides && badge("colliding", "bad"), badge(live.mutation ? "editing" : "reading", live.mutation ? "warn" : "plain"),
      `called ${age(live.age_seconds)} ago`),
    facts({
      Intent: live.intent ? prose(live.intent) : h("span.quiet", {}, "not given"),
      Session: h("a", { href: link("session", { session: live.session }) }, named(live.session)),
      Project: live.project && named(live.project),
      Branch: live.branch && named(live.branch),
      Worktree: live.worktree && h("code", {}, named(live.worktree)),
      Checkout: live.checkout && checkoutState(live.checkout),
      Class: live.class && named(live.class),
      Holds: live.task && h("a", { href: link("task", { id: live.task }) }, `task ${short(live.task)}`),
      Files: fileList(live.files),
    }));

/** @param {Hive.Collided} collision @param {Map<string, Hive.LiveSession[]>} sessions By their keys. */
function collisionPanel(collision, sessions) {
  // One session can be present in several hives, each time with that hive's project.
  const sides = collision.sessions.flatMap((name) => {
    const same = sessions.get(keyOf(name)) ?? [];
    return same.find((each) => each.project === collision.project) ?? same.slice(0, 1);
  });
  const advice = collision.reason === "worktree" ? "Stop one of them, or give it a worktree of its own." : "Decide which goes on first.";
  return h("section.panel.presence-collision", { "data-key": collision.sessions.map(keyOf).join() },
    h("p", {}, h("strong.bad", {}, "Both are editing ", overlap(collision)), collision.project && [" in ", projectOf(collision)], ". ", advice),
    (collision.reason === "worktree" || collision.files.length > 1) && facts({ "In both": fileList(collision.files) }),
    h("div.pair", {}, sides.map((live) => sessionCard(live))));
}

/**
 * One page of a list that the node gave whole.
 * @template Item
 * @param {Item[]} items @param {number} size @param {string} field
 */
function paged(items, size, field) {
  const offset = offsetAsked(field);
  const page = items.slice(offset, offset + size);
  return { page, links: pager({ shown: page.length, omitted: Math.max(items.length - offset - size, 0), size, field }) };
}

async function load() {
  const { sessions, collisions, meaning } = await call("who", { project: chosen().project });
  if (!sessions.length) return empty("No agent is at work", `${meaning} A connected agent shows here by itself.`, "hivenode setup");
  const [colliding, byKey] = [collidingKeys(collisions), Map.groupBy(sessions, keyOf)];
  const pairs = paged(inSteadyOrder(collisions), COLLISIONS_PAGE, "collisions");
  const present = paged(collidingFirst(sessions, colliding), SESSIONS_PAGE, "offset");
  return h("div.presence-page", {},
    h("section", { "aria-label": "Collisions" },
      h("h2", {}, collisions.length ? collisionCount(collisions) : "No collisions"),
      pairs.page.map((each) => collisionPanel(each, byKey)), collisions.length > 0 && pairs.links),
    h("section", { "aria-label": "Sessions" },
      h("h2", {}, `${counted(sessions.length, "session")} at work`), h("p.quiet", {}, meaning),
      h("div.presence-sessions", {}, present.page.map((live) => sessionCard(live, colliding.has(keyOf(live))))), present.links));
}

/** @type {OpenPage} */
export function open(visit) {
  return { title: "Presence", fixed: h("div.task-tools", {}, projectMenu(visit)), load, polls: true };
}
