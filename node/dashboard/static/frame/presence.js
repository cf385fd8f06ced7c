// The strip that shows, on every page, who is at work and who is in whose way.

import { h, landmark } from "../shared/dom.js";
import { update } from "../shared/patch.js";
import { byWhom, named } from "../shared/text.js";

const SESSIONS_SHOWN = 12;
const COLLISIONS_SHOWN = 5;

/** @param {Hive.SessionName} session */
const keyOf = (session) => `${session.device} ${session.session} ${session.agent}`;

/** @param {number} seconds */
const age = (seconds) => (seconds < 60 ? `${Math.floor(seconds / 10) * 10 || "<10"} s` : `${Math.floor(seconds / 60)} min`);

/** @param {Hive.LiveSession} session @param {boolean} collides */
function chip(session, collides) {
  const details = [session.device_name, session.branch, session.mutation ? "editing" : "reading", age(session.age_seconds)];
  return h(collides ? "li.colliding" : "li", { title: session.intent, "data-key": keyOf(session) },
    h("strong", {}, named(session.agent)), h("span", {}, details.filter(Boolean).join(" · ")));
}

/** @param {Hive.Collided} collision */
const warning = ({ sessions, reason, files }) =>
  h("p.collision", {},
    h("strong", {}, "Collision "), sessions.map((each, at) => [at > 0 && " and ", byWhom(each)]),
    ` are both editing ${reason === "worktree" ? "one worktree" : files.slice(0, 3).join(", ")}.`);

/** @param {Hive.Roster | null} roster Null if it is not known. */
export function drawPresence(roster) {
  if (!roster) return update(landmark("#presence"));
  const { sessions, collisions, meaning } = roster;
  const colliding = new Set(collisions.flatMap((collision) => collision.sessions.map(keyOf)));
  const shown = sessions.slice(0, SESSIONS_SHOWN).sort((a, b) => a.agent.localeCompare(b.agent) || keyOf(a).localeCompare(keyOf(b)));
  const others = sessions.length - shown.length;
  update(landmark("#presence"),
    shown.length
      ? h("ul", { title: meaning }, shown.map((each) => chip(each, colliding.has(keyOf(each)))), others > 0 && h("li", {}, `${others} more`))
      : h("p.quiet", { title: meaning }, "No agent is at work right now."),
    collisions.slice(0, COLLISIONS_SHOWN).map(warning));
}
