// Adding, finishing and reopening a task.

import { call } from "../../shared/api.js";
import { ask } from "../../shared/dialogs.js";
import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { field, notice, option } from "../../shared/parts.js";
import { update } from "../../shared/patch.js";
import { byWhom, counted, preview } from "../../shared/text.js";
import { toast } from "../../shared/toast.js";

/** @typedef {ReturnType<typeof taskForms>} TaskForms */

/** @param {string} label */
const reason = (label) => field(label, h("input", { name: "why", maxlength: 8000, autocomplete: "off", dir: "auto" }));

/** Who a new task is for. The name is asked for only if that is a person. */
function audience() {
  const name = h("input", { name: "person", required: true, disabled: true, autocomplete: "off", dir: "auto" });
  const person = h("div", { hidden: true }, field("The person's name", name));
  /** @param {{currentTarget: HTMLSelectElement}} event */
  function onchange({ currentTarget }) {
    person.hidden = name.disabled = currentTarget.value !== "person";
  }
  const choices = [option("", "Any agent that claims it"), option("offer", "The best agent that is present"), option("person", "A person")];
  return [field("Who it is for", h("select", { name: "audience", onchange }, choices)), person];
}

/** @param {string | undefined} project @param {string[]} projects */
const projectField = (project, projects) => [
  field("Project (empty for all)", h("input", { name: "project", value: project, list: "task-projects", autocomplete: "off" })),
  h("datalist", { id: "task-projects" }, projects.map((name) => h("option", { value: name }))),
];

/** The forms of one page, and the element in which it keeps what the node said of the last write. @param {Visit} visit */
export function taskForms({ redraw }) {
  const said = h("div.task-said", { role: "status" });

  /** @param {string} outcome @param {Hive.Task} task @param {string[]} [remarks] */
  async function report(outcome, task, remarks = task.remarks) {
    const words = () => [outcome, " ", h("a", { href: link("task", { id: task.id }) }, "Open it")];
    update(said, remarks.length > 0 && [h("p", {}, words()), remarks.map(notice)]);
    await redraw();
    if (remarks.length) said.scrollIntoView({ block: "nearest" });
    else toast(outcome);
  }

  /** @param {Record<string, string>} fields @param {string} [parent] */
  async function save({ audience: wanted, text = "", ...fields }, parent) {
    if (wanted !== "offer") {
      const task = await call("task_add", { ...fields, text, parent });
      return report(task.state === "held" ? "The task is held for review." : "The task was added.", task);
    }
    const { task, assignee, reasons, remarks } = await call("dispatch", { ...fields, text, parent });
    if (task) await report(assignee ? "The task is with an agent." : "The task was added.", task, assignee ? remarks : [...reasons, ...remarks]);
  }

  /** @param {{project?: string, projects?: string[], parent?: Hive.Task}} place */
  const add = ({ project, projects = [], parent }) => ask({
    title: parent ? "Add a subtask" : "Add a task",
    verb: "Add it",
    about: parent && [parent.id],
    controls: [
      parent && h("div.quiet", {}, preview(parent.text)),
      field("What is to be done", h("textarea", { name: "text", rows: 3, required: true, autofocus: true, dir: "auto" })),
      !parent && projectField(project, projects),
      audience(),
      reason("Why (optional)"),
    ],
    send: (fields) => save(fields, parent?.id),
  });

  /** @param {Hive.TaskCard} task */
  function finish({ id, text, holder, subtasks, subtasks_done: done }) {
    ask({
      title: "Finish this task",
      verb: "Finish it",
      about: [id],
      controls: [
        preview(text),
        holder && h("p.notice", {}, byWhom(holder), " holds it, and may still be at work on it."),
        subtasks > done && h("p.notice", {}, `${counted(subtasks - done, "subtask")} will stay open.`),
        reason("The result (optional)"),
      ],
      send: async (fields) => report("The task is done.", await call("task_done", { ...fields, id })),
    });
  }

  /** @param {Hive.Task} task */
  const reopen = ({ id, text, holder }) => ask({
    title: holder ? "Release this task" : "Reopen this task",
    verb: holder ? "Release it" : "Reopen it",
    about: [id],
    controls: [preview(text), holder && h("p.notice", {}, byWhom(holder), " will lose its claim."), reason("Why (optional)")],
    send: async (fields) => report("The task is open again.", await call("task_reopen", { ...fields, id })),
  });

  return { said, add, finish, reopen };
}
