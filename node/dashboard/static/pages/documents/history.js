// A note's edits, the latest first.

import { call } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { projectOf } from "../../shared/memories.js";
import { offsetAsked, pager } from "../../shared/paging.js";
import { badge, meta, panel, table } from "../../shared/parts.js";
import { byWhom, counted, named, number, prose, when } from "../../shared/text.js";
import { linkAt, placeAsked, placeOf } from "./addresses.js";
import { rememberingLast, stateOf } from "./remembering.js";

const PAGE_SIZE = 50;

/** @param {Hive.Note} note @param {Hive.Revision} edit */
const cells = (note, edit) => [
  when(edit.time),
  byWhom(edit),
  edit.applied
    ? [h("span.good", {}, `+${number(edit.added)}`), " ", h("span.bad", {}, `−${number(edit.removed)}`)]
    : badge("skipped"),
  edit.why && prose(edit.why),
  edit.applied && h("a", { href: linkAt("note", placeOf(note), { name: note.name, version: edit.version }) }, "Read"),
];

/** @type {OpenPage} */
export function open({ asked }) {
  const request = { name: asked.name ?? "", ...placeAsked(asked) };
  // The node replays every edit for this, so it is asked again only when the note has changed.
  const editsAt = rememberingLast((/** @type {string} */ _state) =>
    call("note_history", { ...request, offset: offsetAsked(), limit: PAGE_SIZE }));

  async function load() {
    const note = await call("note_read", request);
    const { edits, omitted } = await editsAt(stateOf(note));
    return [
      panel(null,
        h("h1", {}, "History of ", h("a", { href: linkAt("note", placeOf(note), { name: note.name }) }, named(note.name))),
        meta(projectOf(note), counted(note.edits, "edit")),
        h("div.doc-history", {}, table(["When", "Who", "Characters", "Why", "Text"], edits.toReversed().map((edit) => cells(note, edit))))),
      pager({ shown: edits.length, omitted, size: PAGE_SIZE }),
    ];
  }

  return { title: "History of a note", load };
}
