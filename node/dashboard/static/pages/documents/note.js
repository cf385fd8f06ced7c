// One note, as it is now or as it was, and its editor.

import { call, isRefusal, Refusal, unlessGone } from "../../shared/api.js";
import { command, hiveOption } from "../../shared/commands.js";
import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { hiveOf, projectOf } from "../../shared/memories.js";
import { meta, notice, panel } from "../../shared/parts.js";
import { counted, named, short, when } from "../../shared/text.js";
import { toast } from "../../shared/toast.js";
import { folded, linkAt, placeAsked, placeOf, targetAddress, wikiPageOf } from "./addresses.js";
import { backlinksOf } from "./backlinks.js";
import { blank, Editor } from "./editor.js";
import { onArrival, scrollToHeading } from "./headings.js";
import { newParser, rendered } from "./markdown.js";
import { noteRow } from "./notes.js";
import { outline } from "./outline.js";
import { rememberingLast, stateOf } from "./remembering.js";

/** @typedef {import("./addresses.js").Place} Place */

// The most names that `note_list` takes.
const LINKS_CHECKED = 1_000;

/** Tells which of a note's links lead to no note. @param {Hive.Note} note @param {Place} place */
async function missingLinks(note, place) {
  const names = note.links.filter((name) => !wikiPageOf(name)).slice(0, LINKS_CHECKED);
  const found = names.length ? await call("note_list", { names, ...place, limit: -1 }) : null;
  const missing = new Set(found?.omitted ? [] : names.map(folded));
  for (const { name } of found?.notes ?? []) missing.delete(folded(name));
  return (/** @type {string} */ name) => missing.has(folded(name));
}

/** What the node said about a write. @param {Hive.WrittenNote} saved */
const warningsOf = ({ redacted, remarks }) =>
  [...(redacted.length ? [`A secret was taken out before saving: ${redacted.join(", ")}`] : []), ...remarks];

/** @param {Hive.Note} note */
function about(note) {
  const wiki = wikiPageOf(note.name);
  return meta(projectOf(note), hiveOf(note), ["by ", named(note.updated_by), ", ", when(note.updated)],
    h("a", { href: linkAt("note-history", placeOf(note), { name: note.name }) }, `History: ${counted(note.edits, "edit")}`),
    h("a", { href: link("graph", { name: note.id }) }, "Graph"),
    wiki && h("a", { href: linkAt("page", placeOf(note), wiki) }, "In the wiki"));
}

/** @type {OpenPage} */
export function open({ asked, redraw, setAddress }) {
  const { name = "", heading } = asked;
  const place = placeAsked(asked);
  const ownFields = { name, project: place.project, global: place.global && 1 };
  // `global` only chooses this note. Its links are read as from outside any project.
  const linkPlace = { project: place.project };
  const addressOf = (/** @type {string} */ target, /** @type {string | null=} */ part) => targetAddress(target, linkPlace, part);
  const editor = new Editor({ links: { addressOf }, onchange: edited });
  const parse = newParser();
  const arrived = onArrival(() => heading && scrollToHeading(heading));
  // The third argument is the note's state today, because an erase since then takes its old versions away.
  const readVersion = rememberingLast((/** @type {Place} */ at, /** @type {string} */ version, /** @type {string} */ _today) =>
    call("note_read", { name, ...at, version }));
  let { version, edit: opensEditor } = asked;
  /** @type {string[]} */
  let warnings = [];
  // It rises whenever the editor opens, saves or closes, so that a read from before then is not taken for news.
  let editorTurn = 0;

  /** @param {Hive.WrittenNote} [saved] */
  async function edited(saved) {
    editorTurn++;
    if (saved) {
      [warnings, version] = [warningsOf(saved), undefined];
      setAddress(ownFields);
      toast("Saved.");
    }
    await redraw();
    if (!editor.base) document.getElementById("doc-edit")?.focus({ preventScroll: true });
  }

  /** @param {import("./editor.js").Base} base @param {string} [draft] */
  function edit(base, draft) {
    editorTurn++;
    editor.open(base, draft);
    void redraw();
  }

  /** Keeps the editor informed, and closes it if the owner has removed its note. @param {import("./editor.js").Base} base */
  async function watch(base) {
    const [turn, id] = [editorTurn, base.id];
    const note = await unlessGone(call("note_read", { name, ...placeOf(base) }));
    if (turn !== editorTurn) return;
    // A project's read gives the global note of the same name once its own is gone, or before it has begun.
    if (note && (id ? isSameNote(note, base) : Boolean(note.project) === Boolean(base.project))) return editor.hear(note);
    if (!id) return;
    editor.close();
    toast("The editor was closed, because the owner removed its note.");
  }

  /** Opens the editor on the note of this name in exactly this place, which need not exist. */
  async function begin() {
    const note = await unlessGone(call("note_read", { name, ...place }));
    if (!opensEditor) return;
    opensEditor = undefined;
    setAddress(ownFields);
    const exists = note && Boolean(note.project) === Boolean(place.project);
    editor.open(exists ? note : blank(name, place.project ?? null));
  }

  /** What to show when the name gives no one note. @param {unknown} error */
  async function withoutNote(error) {
    if (!isRefusal(error, "not_found", "invalid")) throw error;
    const { notes } = await call("note_list", { names: [name], limit: -1 });
    const elsewhere = notes.length && h("div.rows", {}, notes.map(noteRow));
    if (isRefusal(error, "invalid")) {
      if (!elsewhere) throw error;
      return [h("p", {}, "Several projects have a note named ", named(name), ". Choose one."), elsewhere];
    }
    const start = h("button.primary", { onclick: () => edit(blank(name, place.project ?? null)) }, "Start this note");
    return [
      h("div.empty", {},
        h("h2", {}, "There is no note ", named(name), " yet"),
        h("p", {}, place.project ? ["It would belong to ", named(place.project), "."] : "It would be global, for every project to see."),
        start),
      elsewhere && [h("p.quiet", {}, "Other projects have a note of that name:"), elsewhere],
    ];
  }

  /** @param {Hive.Note} note */
  async function view(note) {
    const shown = version ? await readVersion(placeOf(note), version, stateOf(note)) : note;
    const [[tree], isMissing, backlinks] =
      await Promise.all([parse([shown.text]), missingLinks(shown, linkPlace), backlinksOf(note, linkPlace)]);
    const doc = rendered(tree, { addressOf, isMissing });
    const isOld = shown.text !== note.text;
    // A wiki's raw input never changes.
    const isFixed = wikiPageOf(note.name)?.page.toLowerCase().startsWith("raw/");
    const button = !isFixed && h("button", { id: "doc-edit", onclick: () => edit(note, isOld ? shown.text : undefined) },
      isOld ? "Restore this text" : "Edit");
    return h("div.columns.doc-columns", { "data-key": note.id },
      panel(null,
        h("div.doc-head", {}, h("div", {}, h("h1", {}, named(note.name)), about(note)), button),
        h("div", { role: "status" }, warnings.map(notice),
          isOld && h("p.notice", {}, "This is the note as ", named(shown.updated_by), " left it ", when(shown.updated), ". ",
            h("a", { href: linkAt("note", place, { name }) }, "See it as it is now"))),
        shown.text.trim() ? doc : h("p.quiet", {}, "This note is empty.")),
      h("aside", {}, outline(doc), backlinks,
        panel("For the owner", command(`hivenode owner forget ${short(note.id)}${hiveOption(note.hive)}`))));
  }

  async function load() {
    if (!name.trim()) throw new Refusal({ code: "invalid", message: "this address names no note; choose one from the list" });
    if (opensEditor) await begin();
    if (editor.base) await watch(editor.base);
    if (editor.base) return null;
    const content = await call("note_read", { name, ...place }).then(view, withoutNote);
    arrived();
    return editor.base ? null : content;
  }

  return { title: "Note", fixed: editor.element, load, hasUnsavedWork: () => editor.isDirty };
}

/**
 * A note that moves to another hive gets a new id, and is still the same.
 * @param {Hive.Note} note @param {import("./editor.js").Base} base
 */
const isSameNote = (note, base) => note.id === base.id || (note.project === base.project && note.hive !== base.hive);
