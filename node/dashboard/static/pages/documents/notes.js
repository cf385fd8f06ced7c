// The list of notes.

import { call } from "../../shared/api.js";
import { ask } from "../../shared/dialogs.js";
import { filledIn, h } from "../../shared/dom.js";
import { projectChoice, projectNames } from "../../shared/filters.js";
import { link } from "../../shared/links.js";
import { hiveOf, projectOf } from "../../shared/memories.js";
import { offsetAsked, pager } from "../../shared/paging.js";
import { empty, field, meta } from "../../shared/parts.js";
import { counted, named, when } from "../../shared/text.js";
import { linkAt, noteAddress, placeOf } from "./addresses.js";
import { filters, searchBox } from "./filters.js";

const PAGE_SIZE = 50;

/** @param {Hive.NoteSummary} note */
export const noteRow = (note) =>
  h("a.row.single", { href: noteAddress(note), "data-key": note.id },
    h("div", {}, h("strong", {}, named(note.name)),
      meta(projectOf(note), hiveOf(note), counted(note.characters, "character"), counted(note.edits, "edit"),
        ["by ", named(note.updated_by), ", ", when(note.updated)])));

/** @param {string} [project] */
function askForNewNote(project) {
  const known = h("datalist", { id: "doc-projects" });
  projectNames().then((names) => known.append(...names.map((value) => h("option", { value }))), () => {});
  ask({
    title: "New note",
    verb: "Start writing",
    controls: [
      field("Name", h("input", { name: "name", required: true, pattern: ".*\\S.*", maxlength: 200, autocomplete: "off", dir: "auto" })),
      field("Project, or nothing for a note that every project sees",
        h("input", { name: "project", value: project, list: known.id, maxlength: 500, autocomplete: "off" })),
      known,
    ],
    async send(given) {
      location.hash = linkAt("note", placeOf({ project: given.project?.trim() ?? null }), { name: given.name?.trim(), edit: 1 });
    },
  });
}

/** @type {OpenPage} */
export function open(visit) {
  /** @type {HTMLFormElement} */
  const form = filters(visit, searchBox("Filter by name", visit.asked.query), projectChoice(visit.asked.project),
    h("button.primary", { type: "button", onclick: () => askForNewNote(filledIn(form).project) }, "New note"));

  async function load() {
    const { query, project } = filledIn(form);
    const offset = offsetAsked();
    const { notes, omitted } = await call("note_list", { matching: query, project, without_wiki: true, offset, limit: PAGE_SIZE });
    const searchText = query && h("a", { href: link("memories", { query, project, kind: "note" }) }, "Search the text of the notes");
    if (!notes.length && !offset) {
      if (query) return empty("No note's name has those words", searchText);
      return empty("No notes", "A note is a document that you and your agents edit together, such as a plan or a runbook.",
        "hivenode note edit plan");
    }
    return [
      notes.length && [
        h("p.quiet.doc-count", {}, h("span", {}, `${counted(offset + notes.length + omitted, "note")}, by name`), searchText),
        h("div.rows", {}, notes.map(noteRow)),
      ],
      pager({ shown: notes.length, omitted, size: PAGE_SIZE }),
    ];
  }

  return { title: "Notes", fixed: form, load };
}
