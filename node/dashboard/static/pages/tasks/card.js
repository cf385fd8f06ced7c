// A task as a card, and the lines about its progress that its own page shares.

import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { hiveOf, projectOf } from "../../shared/memories.js";
import { meta } from "../../shared/parts.js";
import { byWhom, counted, named, number, preview, when } from "../../shared/text.js";

/** @typedef {import("./forms.js").TaskForms} TaskForms */

const LABEL_CHARS = 80;

/** @param {{agent: string, device_name: string}} worker */
const worker = (worker) => h("strong", {}, byWhom(worker));

/** Who has the task, or why nobody does. @param {Hive.Task} task */
export function progress({ done_by: closer, holder, assignee, person, dispatch }) {
  if (closer) return h("p", {}, "Done by ", worker(closer), " ", when(closer.time));
  if (holder) return h("p", {}, "Held by ", worker(holder), ". The lease ends ", when(holder.until), ".");
  if (assignee) return h("p", {}, "Offered to ", worker(assignee), ".", assignee.until && [" The offer ends ", when(assignee.until), "."]);
  if (person) return h("p", {}, "For ", h("strong", {}, named(person)));
  if (dispatch === "unwanted") return h("p.bad", {}, "Nobody took it, and the offers have stopped.");
  return dispatch && h("p.warn", {}, "It waits for a suitable agent.");
}

/** @param {string[]} all */
export const reasons = (all) => all.length > 0 && h("ul.task-reasons", {}, all.map((each) => h("li", {}, each)));

/** @param {Hive.Considered[]} candidates */
export function whoIsNext(candidates) {
  const next = candidates.find((each) => each.score !== null);
  return h("p", {}, next ? ["Next in line: ", worker(next)] : "Nobody who is present is next in line.");
}

/** @param {Hive.TaskCard} task @param {TaskForms} forms */
export function taskActions(task, forms) {
  /** @param {string} verb @param {(task: Hive.TaskCard) => void} form */
  const button = (verb, form) =>
    h("button", { "data-key": verb, "aria-label": `${verb}: ${task.text.slice(0, LABEL_CHARS)}`, onclick: () => form(task) }, verb);
  return task.done_by ? button("Reopen", forms.reopen) : [button("Finish", forms.finish), task.holder && button("Release", forms.reopen)];
}

/** @param {Hive.TaskCard} task */
export const partOf = ({ parent, parent_text: text }) =>
  parent && h("a.task-parent", { href: link("task", { id: parent }) }, "Part of ", named(text ?? ""));

/** @param {Hive.TaskCard} task */
export const subtaskCount = ({ subtasks, subtasks_done: done }) =>
  subtasks > 0 && h("p.task-count", {},
    h("progress", { value: done, max: subtasks, "aria-hidden": "true" }), `${number(done)} of ${counted(subtasks, "subtask")} done`);

/**
 * @param {Hive.TaskCard} task @param {TaskForms} forms
 * @param {{candidates?: Hive.Considered[], namesParent?: boolean}} [extras]
 */
export const card = (task, forms, { candidates, namesParent = true } = {}) =>
  h("article.task-card", { "data-key": task.id },
    namesParent && partOf(task),
    h("a.task-text", { href: link("task", { id: task.id }) }, preview(task.text)),
    progress(task),
    task.assignee && [reasons(task.assignee.reasons), candidates && whoIsNext(candidates)],
    task.result && h("div.task-result", {}, preview(task.result)),
    subtaskCount(task),
    h("footer", {}, meta(projectOf(task), hiveOf(task), !task.done_by && when(task.created)), h("div", {}, taskActions(task, forms))));
