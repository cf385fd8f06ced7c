// Lanes of cards, for the board and for a task's subtasks.

import { call, unlessGone } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { number } from "../../shared/text.js";

/** @typedef {import("../../shared/dom.js").Child} Child */

/** @type {Record<Hive.Lane["name"], {title: string, none: string}>} */
export const LANES = {
  person: { title: "For a person", none: "No task waits for a person." },
  open: { title: "Open", none: "No task waits for an agent." },
  offered: { title: "Offered", none: "No offer is running." },
  claimed: { title: "Claimed", none: "Nobody holds a task." },
  done: { title: "Done", none: "Nothing is done yet." },
};

export const CARDS_IN_A_LANE = 6;
const RANKING_KEPT_MS = 10_000;

/** @param {Hive.Lane[]} lanes */
export const totalOf = (lanes) => lanes.reduce((sum, { total }) => sum + total, 0);

/** @param {Hive.Lane} lane @param {(task: Hive.TaskCard) => Child} card @param {Visit["asked"]} filters */
export function lane({ name, total, tasks, omitted }, card, filters) {
  const { title, none } = LANES[name];
  return h(`section.task-lane.task-${name}`, { "data-key": name, "aria-label": title },
    h("h2", {}, title, " ", h("span.quiet", {}, number(total))),
    tasks.length ? h("div.task-cards", {}, tasks.map(card)) : h("p.quiet", {}, none),
    omitted > 0 && h("a.task-all", { href: link("tasks", { ...filters, lane: name }) }, `See all ${number(total)}`));
}

/**
 * Gives a function that finds who is next in line for each offered task, by the task's id. A ranking costs the node a
 * search, so each is kept for a while, and they are asked for one at a time and after the page is shown.
 * @param {Visit} visit
 */
export function nextInLine({ redraw }) {
  /** @type {Map<string, {candidates: Hive.Considered[], atMs: number}>} */
  const known = new Map();
  let isAsking = false;
  /** @param {Hive.Task} task */
  const offerOf = ({ id, assignee }) => `${id} ${assignee?.until}`;

  /** @param {Hive.Task[]} tasks */
  async function rank(tasks) {
    for (const task of tasks) {
      const shown = await unlessGone(call("task_show", { id: task.id, limit: 0 }));
      known.set(offerOf(task), { candidates: shown?.candidates ?? [], atMs: Date.now() });
    }
    await redraw();
  }

  return (/** @type {Hive.Lane[]} */ lanes) => {
    const offered = lanes.flatMap(({ tasks }) => tasks).filter((task) => task.assignee);
    const due = offered.filter((task) => Date.now() - (known.get(offerOf(task))?.atMs ?? 0) > RANKING_KEPT_MS);
    if (due.length && !isAsking) {
      isAsking = true;
      // The frame says when the node is away, and the next redraw asks again.
      void rank(due).catch(() => {}).finally(() => (isAsking = false));
    }
    return new Map(offered.map((task) => [task.id, known.get(offerOf(task))?.candidates]));
  };
}
