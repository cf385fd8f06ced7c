// Signing in, choosing the page, and keeping it and the presence strip up to date.

import { call, signIn } from "./api.js";
import { h, link, update } from "./dom.js";
import { devices, note, notes, review, tasks } from "./lists.js";
import { memory } from "./memory.js";
import { empty } from "./parts.js";
import { proposal, proposals } from "./proposals.js";
import { search } from "./search.js";

const PAGES = new Map(Object.entries({ "": search, memory, review, proposals, proposal, notes, note, tasks, devices }));
const SECTIONS = { "": "Memories", review: "Review", tasks: "Tasks", notes: "Notes", proposals: "Proposals", devices: "Devices" };
const PARENTS = { memory: "", proposal: "proposals", note: "notes" };
const POLL_MS = 2000;
const SESSIONS_SHOWN = 12;

const [main, nav, strip, connection] = ["main", "nav", "#presence", "#connection"].map((name) => document.querySelector(name));
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
let current = null;
let waiting = 0;

function trouble(error) {
  if (error.code === "unauthorized") return empty("Sign in from a terminal", "A link works once, and a restart of the node signs you out.", "hivenode ui");
  return empty(error.code === "forgotten" ? "This is gone" : "This cannot be shown", error.message);
}

async function redraw() {
  const view = current;
  const turn = ++view.turn;
  let content;
  try {
    content = await view.page.load();
    view.fixed.hidden = false;
  } catch (error) {
    // What was last seen is more use than an error, and the header says that the node is away.
    if (error.code === "offline" && view.region.firstChild) return;
    content = trouble(error);
    view.fixed.hidden = error.code === "unauthorized";
  }
  if (turn === view.turn) update(view.region, content);
}

function drawNavigation() {
  const section = PARENTS[current.name] ?? current.name;
  update(nav, Object.entries(SECTIONS).map(([name, label]) =>
    h("a", { href: link(name), "aria-current": name === section && "page" }, label, name === "review" && waiting && h("span.count", {}, `${waiting}`))));
}

async function route() {
  const code = /^#code=(.*)/.exec(location.hash)?.[1];
  if (code) {
    history.replaceState(null, "", link(""));
    await signIn(code).catch(() => {});
  }
  const [path, query] = location.hash.slice(2).split("?");
  const name = PAGES.has(path) ? path : "";
  const page = PAGES.get(name)(Object.fromEntries(new URLSearchParams(query)), redraw);
  const isFirst = !current;
  current = { name, page, turn: 0, fixed: h("div", {}, page.fixed), region: h("div") };
  document.title = `${page.title} · hivenode`;
  main.replaceChildren(current.fixed, current.region);
  drawNavigation();
  if (!isFirst) main.focus({ preventScroll: true });
  await redraw();
  scrollTo(0, history.state?.scroll ?? 0);
}

function drawPresence({ sessions, collisions, meaning }) {
  const key = (each) => `${each.device} ${each.session} ${each.agent}`;
  const colliding = new Set(collisions.flatMap((collision) => collision.sessions.map(key)));
  const age = (seconds) => (seconds < 60 ? `${Math.floor(seconds / 10) * 10 || "<10"} s` : `${Math.floor(seconds / 60)} min`);
  const chip = (each) => h(`li${colliding.has(key(each)) ? ".colliding" : ""}`, { title: each.intent },
    h("strong", {}, each.agent),
    h("span", {}, [each.device_name, each.branch, each.mutation ? "editing" : "reading", age(each.age_seconds)].filter(Boolean).join(" · ")));
  const warning = ({ sessions: pair, reason, files }) => h("p.collision", {},
    h("strong", {}, "Collision "), pair.map((each) => `${each.agent} on ${each.device_name}`).join(" and "),
    ` are both editing ${reason === "worktree" ? "one worktree" : files.slice(0, 3).join(", ")}.`);
  const others = sessions.length - SESSIONS_SHOWN;
  const shown = sessions.slice(0, SESSIONS_SHOWN).sort((a, b) => a.agent.localeCompare(b.agent) || key(a).localeCompare(key(b)));
  update(strip,
    sessions.length ? h("ul", { title: meaning }, shown.map(chip), others > 0 && h("li", {}, `${others} more`)) : h("p.quiet", { title: meaning }, "No agent is at work right now."),
    collisions.slice(0, 5).map(warning));
}

async function poll() {
  try {
    const [roster, queue] = await Promise.all([call("who"), call("review", { limit: 0 })]);
    waiting = queue.omitted;
    drawPresence(roster);
    drawNavigation();
    update(connection, h("span.live", {}, "Live"));
    if (current.page.polls) await redraw();
  } catch (error) {
    update(connection, h("span.away", {}, error.code === "unauthorized" ? "Signed out" : "The node is not answering"));
    update(strip);
  }
}

// It waits on the feed and then skips to its end, so a large import costs a few redraws.
async function follow() {
  const { cursor } = await call("feed", { after: "now", limit: 0 });
  await redraw();
  await call("feed", { after: cursor, limit: 1, wait_seconds: 20 });
}

async function keepDoing(job, restMs) {
  for (;;) {
    // A hidden tab holds none of the browser's few connections.
    if (!document.hidden) await job().catch(() => redraw().then(() => pause(POLL_MS)));
    await pause(restMs);
  }
}

history.scrollRestoration = "manual";
addEventListener("hashchange", route);
// So that Back returns to the same place.
addEventListener("click", () => history.replaceState({ ...history.state, scroll: scrollY }, ""));
addEventListener("keydown", (event) => {
  const box = document.querySelector("input[type=search]");
  if (event.key === "/" && box && !event.target.closest("input, textarea, select, dialog")) {
    event.preventDefault();
    box.focus();
  }
});
await route();
keepDoing(poll, POLL_MS);
keepDoing(follow, 300);
