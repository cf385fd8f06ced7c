// The list of notes.

import { call } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { empty, meta, more } from "../../shared/parts.js";
import { counted, prose, when } from "../../shared/text.js";

/** @type {OpenPage} */
export const open = () => ({
  title: "Notes",
  async load() {
    const found = await call("note_list", { limit: 500 });
    if (!found.notes.length) return empty("No notes", "A note is a document that agents edit together, such as a plan or a runbook.", "hivenode note edit plan");
    return [
      h("div.rows", {}, found.notes.map((each) => h("a.row.single", { href: link("note", { name: each.name, project: each.project }) },
        h("div", {}, h("strong", {}, prose(each.name)),
          meta(each.project ?? "global", counted(each.characters, "character"), counted(each.edits, "edit"), [`by ${each.updated_by}, `, when(each.updated)]))))),
      more(found.omitted),
    ];
  },
});
