// The tasks.

import { call } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { badge, empty, meta, more } from "../../shared/parts.js";
import { preview, when } from "../../shared/text.js";

/** @type {OpenPage} */
export const open = () => ({
  title: "Tasks",
  async load() {
    const found = await call("task_list", { all: true, limit: 200 });
    if (!found.tasks.length) return empty("No tasks", "Agents claim a task before they start on it, so that two never do the same work.", 'hivenode task add "what is to be done"');
    return [
      h("div.rows", {}, found.tasks.map(({ id, status, text, project, holder, done_by: closer, created }) => h("a.row.wide", { href: link("memory", { id }) },
        h("div", {}, badge(status)),
        h("div", {}, preview(text),
          meta(project ?? "global", holder && [[`${holder.agent} on ${holder.device_name}; the lease ends `, when(holder.until)]],
            closer && `done by ${closer.agent} on ${closer.device_name}`, !holder && when(closer?.time ?? created)))))),
      more(found.omitted),
    ];
  },
});
