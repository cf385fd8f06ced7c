// The notes that link to a note.

import { call } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { projectOf } from "../../shared/memories.js";
import { offsetAsked, pager } from "../../shared/paging.js";
import { panel } from "../../shared/parts.js";
import { named } from "../../shared/text.js";
import { linkAt, noteAddress } from "./addresses.js";

const PAGE_SIZE = 30;

/** @param {Hive.Note} note @param {import("./addresses.js").Place} place Where the reader stands. */
export async function backlinksOf(note, place) {
  const project = place.project ?? note.project;
  const { notes, omitted } = await call("note_list", { linking_to: note.name, project, offset: offsetAsked("linked"), limit: PAGE_SIZE });
  const others = notes.filter((other) => other.id !== note.id);
  /** The reader stays in the project, unless its own note would then hide the global one. @param {Hive.NoteSummary} other */
  function addressOf(other) {
    const isHidden = ownNames.has(other.name.toLowerCase());
    return other.project || isHidden ? noteAddress(other) : linkAt("note", { project }, { name: other.name });
  }
  const globalNames = project ? others.filter((other) => !other.project).map((other) => other.name) : [];
  const namesakes = globalNames.length ? (await call("note_list", { names: globalNames, project })).notes : [];
  const ownNames = new Set(namesakes.filter((each) => each.project).map((each) => each.name.toLowerCase()));
  const items = others.map((other) =>
    h("li", { "data-key": other.id }, h("a", { href: addressOf(other) }, named(other.name)), " ", h("span.quiet", {}, projectOf(other))));
  return panel("Linked from",
    items.length ? h("ul.doc-list", {}, items) : h("p.quiet", {}, "No other note links here."),
    pager({ shown: notes.length, omitted, size: PAGE_SIZE, field: "linked" }));
}
