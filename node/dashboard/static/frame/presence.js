// The strip that shows, on every page, who is at work and who is in whose way. On a phone it is only its link.

import { h, landmark } from "../shared/dom.js";
import { link } from "../shared/links.js";
import { update } from "../shared/patch.js";
import { age, collidingFirst, collidingKeys, collisionCount, inSteadyOrder, keyOf, overlap } from "../shared/roster.js";
import { byWhom, counted, named, number } from "../shared/text.js";

const SESSIONS_SHOWN = 12;
const COLLISIONS_SHOWN = 2;
// With more sessions than this, a chip has only its agent and device, so that the strip keeps to a line or two.
const DETAILED_SESSIONS = 3;

/** @param {Hive.LiveSession} session @param {boolean} collides @param {boolean} isDetailed */
function chip(session, collides, isDetailed) {
  const doing = [session.branch, session.mutation ? "editing" : "reading", age(session.age_seconds)];
  const details = [session.device_name, ...(isDetailed ? doing : [])];
  return h(collides ? "li.colliding" : "li", { title: session.intent, "data-key": `${keyOf(session)} ${session.project}` },
    h("strong", {}, named(session.agent)), h("span", {}, details.filter(Boolean).map((each, at) => [at > 0 && " · ", named(`${each}`)])));
}

/** @param {Hive.Collided} collision */
const warning = (collision) =>
  h("p.collision", {},
    h("strong", {}, "Collision "), collision.sessions.map((each, at) => [at > 0 && " and ", byWhom(each)]),
    " are both editing ", overlap(collision), ".");

/** @param {Hive.Roster} roster */
function summary({ sessions, collisions }) {
  const counts = [`${counted(sessions.length, "session")} at work`, collisions.length > 0 && [", ", h("strong.bad", {}, collisionCount(collisions))]];
  return h("a.presence-summary", { href: link("presence") }, counts);
}

/** @param {Hive.Roster | null} roster Null if it is not known. */
export function drawPresence(roster) {
  if (!roster) return update(landmark("#presence"));
  const { sessions, collisions, meaning } = roster;
  if (!sessions.length) return update(landmark("#presence"), h("p.quiet", { title: meaning }, "No agent is at work right now."));
  const [colliding, others] = [collidingKeys(collisions), sessions.length - SESSIONS_SHOWN];
  const chips = collidingFirst(sessions, colliding).slice(0, SESSIONS_SHOWN)
    .map((each) => chip(each, colliding.has(keyOf(each)), sessions.length <= DETAILED_SESSIONS));
  update(landmark("#presence"),
    h("div.presence-strip", {},
      h("ul", { title: meaning }, chips, others > 0 && h("li", {}, `${number(others)} more`)), summary(roster)),
    inSteadyOrder(collisions).slice(0, COLLISIONS_SHOWN).map(warning),
    collisions.length > COLLISIONS_SHOWN && h("p.presence-more", {}, h("a", { href: link("presence") }, "See every collision")));
}
