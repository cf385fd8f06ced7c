// One task: who has it, who would be next, its subtasks, and the receipt of every step.

import { call } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { hiveOf, projectOf } from "../../shared/memories.js";
import { offsetAsked, pager } from "../../shared/paging.js";
import { badge, facts, meta, panel } from "../../shared/parts.js";
import { byWhom, named, prose, short, when } from "../../shared/text.js";
import { card, partOf, progress, reasons, subtaskCount, taskActions, whoIsNext } from "./card.js";
import { taskForms } from "./forms.js";
import { CARDS_IN_A_LANE, lane } from "./lanes.js";

/** @typedef {import("./forms.js").TaskForms} TaskForms */

const RECEIPTS = 30;
const HEADING_CHARS = 300;

/** A held or withdrawn task is on no board, and nobody can claim or finish it. @param {Hive.Task} task */
const isOffTheBoard = ({ state }) => ["held", "refuted", "superseded"].includes(state);

/** @param {Hive.Task} task */
const whyOffTheBoard = ({ id, state }) =>
  h("p.notice", {}, state === "held"
    ? ["It is held for review, so no agent is shown it. It waits in the ", h("a", { href: link("inbox") }, "inbox"), "."]
    : ["It was withdrawn or replaced, so no agent is shown it. See ", h("a", { href: link("memory", { id }) }, "its history"), "."]);

/** @param {Hive.TaskCard} task @param {TaskForms} forms */
const heading = (task, forms) =>
  h("section.panel.task-heading", {},
    partOf(task),
    h(task.text.length > HEADING_CHARS ? "h1.long" : "h1", {}, prose(task.text)),
    meta(task.assignee ? badge("offered", "info") : badge(isOffTheBoard(task) ? task.state : task.status), ["added ", when(task.created)]),
    task.why && h("p", {}, h("span.quiet", {}, "Because "), prose(task.why)),
    progress(task),
    task.assignee && reasons(task.assignee.reasons),
    task.result && h("p.task-result", {}, prose(task.result)),
    task.lost.map((claim) => h("p.quiet", {}, "The claim of ", byWhom(claim), " was cut short.")),
    isOffTheBoard(task)
      ? whyOffTheBoard(task)
      : h("div.actions", {}, taskActions(task, forms), h("button", { onclick: () => forms.add({ parent: task }) }, "Add a subtask")));

/** @param {Hive.Considered} candidate */
const candidate = (candidate) =>
  h("li", {},
    meta(h("strong", {}, byWhom(candidate)), candidate.score === null ? "ruled out" : `${candidate.score.toFixed(1)} points`),
    reasons(candidate.reasons));

/** @param {Hive.ShownTask} shown */
const nextOffer = ({ task, wants, candidates }) =>
  wants && task.dispatch !== "unwanted" && panel("The next offer",
    h("p.quiet", {}, `It is for any ${wants}. These are the best ten at most, and they change as sessions come and go.`),
    whoIsNext(candidates), h("ol.steps", {}, candidates.map(candidate)));

/** @param {Hive.Receipt} receipt */
const receipt = ({ action, by, to, why }) =>
  h("li", {},
    meta(badge(action), to ? ["to ", byWhom(to)] : ["by ", byWhom(by)], sessionLink(to ?? by), when(by.time)),
    to && reasons(to.reasons), why && prose(why));

/** @param {{session: string | null}} worker */
const sessionLink = ({ session }) => session && h("a", { href: link("session", { session }) }, "session ", named(short(session)));

/** @param {Hive.ShownTask} shown */
const receipts = ({ receipts, omitted }) =>
  panel("Receipts",
    receipts.length ? h("ol.steps", {}, receipts.map(receipt)) : !offsetAsked() && h("p.quiet", {}, "Nobody has been offered it, or has claimed it."),
    pager({ shown: receipts.length, omitted, size: RECEIPTS }));

/** @param {Hive.TaskCard} task @param {TaskForms} forms */
async function subtasks(task, forms) {
  const { lanes } = await call("task_lanes", { parent: task.id, limit: CARDS_IN_A_LANE });
  /** @param {Hive.TaskCard} each */
  const toCard = (each) => card(each, forms, { namesParent: false });
  const filled = lanes.filter(({ total }) => total).map((each) => lane(each, toCard, { parent: task.id }));
  return panel("Subtasks", subtaskCount(task), h("div.task-subtasks", {}, filled));
}

/** @param {Hive.Task} task */
const details = (task) =>
  panel("Details", facts({
    Project: projectOf(task),
    Hive: hiveOf(task),
    Tags: task.tags.length > 0 && named(task.tags.join(", ")),
    Id: h("code", {}, short(task.id)),
    "See also": [
      h("div", {}, h("a", { href: link("memory", { id: task.id }) }, "Who added it, and its history")),
      h("div", {}, h("a", { href: link("proposals", { task: task.id }) }, "Proposals for this task")),
    ],
  }));

/** @type {OpenPage} */
export function open(visit) {
  const forms = taskForms(visit);
  async function load() {
    const shown = await call("task_show", { id: visit.asked.id ?? "", offset: offsetAsked(), limit: RECEIPTS });
    const { task } = shown;
    return h("div.columns", {},
      h("div", {}, heading(task, forms), task.subtasks > 0 && (await subtasks(task, forms)), receipts(shown)),
      h("aside", {}, nextOffer(shown), details(task)));
  }
  return { title: "Task", fixed: forms.said, load, polls: true };
}
