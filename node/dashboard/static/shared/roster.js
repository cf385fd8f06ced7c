// What the presence strip and the presence page both say of sessions and collisions.

import { counted, named, number } from "./text.js";

// The node looks no further than this in one hive.
const MOST_COLLISIONS = 1_000;
const FILES_NAMED = 3;

/** @param {Hive.SessionName} session */
export const keyOf = ({ device, session, agent }) => JSON.stringify([agent, device, session]);

/** It is rounded, so that the text does not change at every poll. @param {number} seconds */
export const age = (seconds) => (seconds < 60 ? `${Math.floor(seconds / 10) * 10 || "<10"} s` : `${Math.floor(seconds / 60)} min`);

/** @param {Hive.Collided[]} collisions */
export const collidingKeys = (collisions) => new Set(collisions.flatMap(({ sessions }) => sessions.map(keyOf)));

/** An order that does not change as sessions call. @param {Hive.LiveSession[]} sessions @param {Set<string>} colliding */
export const collidingFirst = (sessions, colliding) =>
  sessions.toSorted((a, b) => Number(colliding.has(keyOf(b))) - Number(colliding.has(keyOf(a))) || keyOf(a).localeCompare(keyOf(b)));

/** The node's order follows the sessions' latest calls, and would keep moving a collision. @param {Hive.Collided[]} collisions */
export const inSteadyOrder = (collisions) =>
  collisions
    .map((each) => ({ ...each, sessions: each.sessions.toSorted((a, b) => keyOf(a).localeCompare(keyOf(b))) }))
    .map((collision) => ({ collision, key: collision.sessions.map(keyOf).join() }))
    .sort((a, b) => a.key.localeCompare(b.key))
    .map(({ collision }) => collision);

/** @param {Hive.Collided[]} collisions */
export const collisionCount = ({ length }) => `${length >= MOST_COLLISIONS ? "at least " : ""}${counted(length, "collision")}`;

/** A path as a person reads it. A session that claims the whole repository gives a dot. @param {string} path */
export const pathName = (path) => (path === "." ? "the whole repository" : named(path));

/** What two sessions are both editing, in a few words. @param {Hive.Collided} collision */
export function overlap({ reason, files }) {
  if (reason === "worktree") return "one worktree";
  const others = files.length - FILES_NAMED;
  return [files.slice(0, FILES_NAMED).map((path, at) => [at > 0 && ", ", pathName(path)]), others > 0 && ` and ${number(others)} more`];
}
