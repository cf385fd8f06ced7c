// The task board: the start of every lane with the latest handoffs, or one lane in pages.

import { call } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { chip, chips, chosen, projectMenu } from "../../shared/filters.js";
import { link } from "../../shared/links.js";
import { offsetAsked, pager } from "../../shared/paging.js";
import { empty } from "../../shared/parts.js";
import { number } from "../../shared/text.js";
import { handoffRows } from "../handoffs/rows.js";
import { card } from "./card.js";
import { taskForms } from "./forms.js";
import { CARDS_IN_A_LANE, lane, LANES, nextInLine, totalOf } from "./lanes.js";

/** @typedef {(task: Hive.TaskCard) => import("../../shared/dom.js").Child} Card */

const PAGE = 24;
const HANDOFFS_SHOWN = 2;
const COLUMNS = [["person", "open"], ["offered"], ["claimed"], ["done"]];
const NAMES = /** @type {Hive.Lane["name"][]} */ (Object.keys(LANES));

/** The count of each lane, as a link to it. @param {Hive.Lane[]} lanes @param {Visit["asked"]} filters @param {string} [current] */
const laneLinks = (lanes, filters, current) =>
  h("div.task-links", {}, chips("Lanes",
    chip(link("tasks", filters), "All", totalOf(lanes), !current),
    lanes.map(({ name, total }) => chip(link("tasks", { ...filters, lane: name }), LANES[name].title, total, name === current))));

/** @param {Hive.Handoffs} found @param {string} [project] */
const latestHandoffs = ({ handoffs, omitted }, project) =>
  handoffs.length > 0 && h("section.task-lane.task-handoffs", { "data-key": "handoffs", "aria-label": "Latest handoffs" },
    h("h2", {}, "Latest handoffs ", h("span.quiet", {}, number(handoffs.length + omitted))),
    handoffRows(handoffs),
    omitted > 0 && h("a.task-all", { href: link("handoffs", { project, standing: "latest" }) }, `See all ${number(handoffs.length + omitted)}`));

/** @param {Hive.Lane[]} lanes @param {Card} toCard @param {Visit["asked"]} filters */
function everyLane(lanes, toCard, filters) {
  const shown = lanes.filter(({ name, total }) => name !== "person" || total);
  const column = (/** @type {string[]} */ names) =>
    h("div", { "data-key": names.join() }, shown.filter(({ name }) => names.includes(name)).map((each) => lane(each, toCard, filters)));
  return h("div.task-board", {}, COLUMNS.map(column));
}

/** @param {Hive.Lane} only @param {Card} toCard */
const oneLane = ({ name, total, tasks, omitted }, toCard) => [
  total ? h(`div.task-cards.task-${name}`, {}, tasks.map(toCard)) : empty(LANES[name].title, LANES[name].none),
  pager({ shown: tasks.length, omitted, size: PAGE }),
];

const noTasks = () =>
  empty("No tasks", "Agents claim a task before they start on it, so that two never do the same work. Add one here, or from a terminal.",
    'hivenode task add "move the cron jobs to the queue"');

/** @type {OpenPage} */
export function open(visit) {
  const [projects, forms, findNext] = [projectMenu(visit), taskForms(visit), nextInLine(visit)];
  const add = () => forms.add({ project: chosen().project, projects: [...projects.options].flatMap(({ value }) => value || []) });

  async function load() {
    const { project, parent } = chosen();
    const [filters, name] = [{ project, parent }, NAMES.find((each) => each === chosen().lane)];
    const [{ lanes }, handoffs] = await Promise.all([
      call("task_lanes", { ...filters, ...(name ? { lane: name, offset: offsetAsked(), limit: PAGE } : { limit: CARDS_IN_A_LANE }) }),
      !name && !parent && call("handoff_list", { project, limit: HANDOFFS_SHOWN }),
    ]);
    const [next, only] = [findNext(lanes), lanes.find((each) => each.name === name)];
    /** @type {Card} */
    const toCard = (task) => card(task, forms, { candidates: next.get(task.id) });
    return [
      parent && h("p.quiet", {}, "These are the subtasks of ", h("a", { href: link("task", { id: parent }) }, "one task"), "."),
      handoffs && latestHandoffs(handoffs, project),
      totalOf(lanes) > 0 && laneLinks(lanes, filters, name),
      !totalOf(lanes) ? noTasks() : only ? oneLane(only, toCard) : everyLane(lanes, toCard, filters),
    ];
  }

  const tools = h("div.task-tools", {}, projects, h("button.primary", { onclick: add }, "Add a task"));
  // It polls because a lease or an offer ends by the clock, which the feed does not report.
  return { title: "Tasks", fixed: [tools, forms.said], load, polls: true };
}
