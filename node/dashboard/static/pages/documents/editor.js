// Edits a note while agents edit it too.
//
// The draft is never changed under the person's hands. It is saved together with the version that it began from, and the
// node then applies only what the person changed, so what others wrote meanwhile stays.

import { call, isRefusal, messageOf } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { projectOf } from "../../shared/memories.js";
import { meta, notice } from "../../shared/parts.js";
import { update } from "../../shared/patch.js";
import { named, sentence, when } from "../../shared/text.js";
import { placeOf } from "./addresses.js";
import { newParser, rendered } from "./markdown.js";
import { stateOf } from "./remembering.js";

/** @typedef {{id?: string, hive?: string, name: string, project: string | null, version: string, text: string}} Base */

const WORD = /[\p{L}\p{M}\p{N}]+/gu;

/** What a note that does not exist yet is edited from. @param {string} name @param {string | null} project @returns {Base} */
export const blank = (name, project) => ({ name, project, version: "0", text: "" });

export class Editor {
  /** It belongs in the page's `fixed` part, which no redraw touches. */
  element = h("div");
  /** The note as it was when the draft began, or null if nothing is being edited. @type {Base | null} */
  base = null;
  #box = h("textarea.doc-draft", { "aria-label": "The note's text", dir: "auto", placeholder: "Markdown, with [[links]] to other notes" });
  #preview = h("div.doc-preview", { hidden: true });
  #news = h("div", { role: "status" });
  #setAside = h("div");
  #problem = h("p.problem", { role: "alert" });
  #parse = newParser();
  // The base's text as the box holds it, which has other line ends.
  #unchanged = "";
  // The note's latest state in which the base's version was known to exist.
  #checked = "";
  #page;

  /** @param {{links: import("./markdown.js").Links, onchange: (saved?: Hive.WrittenNote) => void}} page */
  constructor(page) {
    this.#page = page;
  }

  get isDirty() {
    return this.base !== null && (this.#box.value !== this.#unchanged || this.#setAside.hasChildNodes());
  }

  /** @param {Base} base @param {string} [draft] */
  open(base, draft) {
    this.#beginFrom(base);
    if (draft !== undefined) this.#box.value = draft;
    const togglePreview = (/** @type {{currentTarget: Element}} */ event) => this.#togglePreview(event.currentTarget);
    this.element.replaceChildren(
      h("section.panel", { onkeydown: (/** @type {KeyboardEvent} */ event) => this.#pressed(event) },
        h("div.doc-head", {},
          h("div", {}, h("h1", {}, named(base.name)), meta(base.id ? "Editing" : "New note", projectOf(base))),
          h("div.actions", {},
            h("button.primary", { title: "Ctrl+S", onclick: () => this.#save() }, "Save"),
            h("button", { "aria-pressed": "false", onclick: togglePreview }, "Preview"),
            h("button", { onclick: () => this.#cancel() }, "Cancel"))),
        this.#problem, this.#setAside, this.#box, this.#preview, this.#news));
    this.#box.setSelectionRange(0, 0);
    this.#box.focus();
  }

  /** Takes the draft off the screen and out of the page. */
  close() {
    this.base = null;
    this.#box.value = this.#unchanged = "";
    [this.#box.hidden, this.#preview.hidden] = [false, true];
    for (const part of [this.element, this.#preview, this.#news, this.#setAside, this.#problem]) part.replaceChildren();
  }

  /** Tells the person what has happened to the note since the draft began. @param {Hive.Note} note As it is now. */
  async hear(note) {
    const base = this.base;
    if (!base || this.#box.readOnly || note.version === base.version || stateOf(note) === this.#checked) return;
    [base.id, base.hive] = [note.id, note.hive];
    const isLost = await isLostVersion(base);
    if (base !== this.base) return;
    this.#checked = stateOf(note);
    if (isLost) return this.#startAgain(note);
    update(this.#news, h("p.notice.doc-news", {},
      h("span", {}, named(note.updated_by), " changed this note ", when(note.updated), ". Saving keeps their changes and yours."),
      h("button", { onclick: () => this.#save({ goesOn: true }) }, "Save and show theirs")));
  }

  /** @param {Base} base */
  #beginFrom(base) {
    this.base = { ...base };
    this.#box.value = base.text;
    [this.#unchanged, this.#checked] = [this.#box.value, ""];
    for (const part of [this.#news, this.#problem]) part.replaceChildren();
  }

  /** An erase starts a note afresh. The draft may hold what was erased, so only the person's own lines are kept. @param {Hive.Note} note */
  #startAgain(note) {
    const old = new Set(this.#unchanged.split("\n"));
    const typed = this.#box.value.split("\n").filter((line) => !old.has(line));
    const earlier = this.#setAside.querySelector("pre")?.textContent ?? [];
    const own = withoutLostWords([earlier, typed].flat().join("\n"), this.#unchanged, note.text);
    this.#beginFrom(note);
    this.#preview.replaceChildren();
    if (!this.#preview.hidden) void this.#showPreview();
    const why = "The owner erased part of this note or moved it, so the editor now has its new text.";
    if (!own.trim()) return update(this.#news, notice(why));
    this.#setAside.replaceChildren(notice(`${why} These lines of yours are not saved; copy them in.`), h("pre.doc-aside", {}, own));
  }

  /** @param {KeyboardEvent} event */
  #pressed(event) {
    // A keyboard that is set to Hebrew or Russian has no S, so there the key is known by its place.
    const isS = /^[ -~]$/.test(event.key) ? event.key.toLowerCase() === "s" : event.code === "KeyS";
    if (!(event.ctrlKey || event.metaKey) || event.altKey || !(isS || event.key === "Enter")) return;
    event.preventDefault();
    void this.#save();
  }

  async #save({ goesOn = false } = {}) {
    const [base, box] = [this.base, this.#box];
    if (!base || box.readOnly) return;
    if (!base.id && !box.value.trim()) return update(this.#problem, "The note is empty. Write something, or press Cancel.");
    // What is typed from here on would be in neither the saved text nor the next draft.
    box.readOnly = true;
    try {
      const text = box.value === this.#unchanged ? base.text : box.value;
      const saved = await call("note_write", { name: base.name, ...placeOf(base), text, base: base.version });
      if (base !== this.base) return;
      if (goesOn) this.#goOnFrom(saved);
      else this.close();
      this.#page.onchange(saved);
    } catch (error) {
      update(this.#problem, sentence(messageOf(error)), " Your text is still here.");
      // The reason may be something that `hear` deals with, such as an erase.
      this.#page.onchange();
    } finally {
      box.readOnly = false;
    }
  }

  /** Shows the merged text, with the caret where it was in its line. @param {Hive.Note} merged */
  #goOnFrom(merged) {
    const { value, selectionStart, scrollTop } = this.#box;
    this.#beginFrom(merged);
    const caret = movedCaret(value, this.#box.value, selectionStart);
    this.#box.setSelectionRange(caret, caret);
    this.#box.focus();
    this.#box.scrollTop = scrollTop;
    if (!this.#preview.hidden) void this.#showPreview();
  }

  #cancel() {
    if (this.isDirty && !confirm("Stop editing, and lose what you have not saved?")) return;
    this.close();
    this.#page.onchange();
  }

  /** @param {Element} button */
  #togglePreview(button) {
    const isShown = !this.#box.hidden;
    [this.#box.hidden, this.#preview.hidden] = [isShown, !isShown];
    button.setAttribute("aria-pressed", `${isShown}`);
    if (isShown) void this.#showPreview();
    else this.#box.focus();
  }

  async #showPreview() {
    const text = this.#box.value;
    try {
      const [tree] = await this.#parse([text]);
      if (this.base && text === this.#box.value) update(this.#preview, rendered(tree, this.#page.links));
    } catch (error) {
      update(this.#problem, sentence(messageOf(error)));
    }
  }
}

/**
 * A line that the person changed may still hold the erased string. The page is never told which that was, so it masks each
 * word that the note had and has no more.
 * @param {string} lines @param {string} before @param {string} after
 */
function withoutLostWords(lines, before, after) {
  const [had, has] = [new Set(before.match(WORD)), new Set(after.match(WORD))];
  return lines.replace(WORD, (word) => (had.has(word) && !has.has(word) ? "[erased]" : word));
}

/** @param {Base} base */
async function isLostVersion(base) {
  if (base.version === "0") return false;
  try {
    await call("note_read", { name: base.name, ...placeOf(base), version: base.version });
    return false;
  } catch (error) {
    if (isRefusal(error, "stale", "not_found")) return true;
    throw error;
  }
}

/**
 * The same place in a text that has changed elsewhere, if its line is still there.
 * @param {string} old @param {string} text @param {number} caret
 */
function movedCaret(old, text, caret) {
  const before = old.slice(0, caret).split("\n").slice(-1)[0] || old.slice(Math.max(caret - 40, 0), caret);
  const start = caret - before.length;
  const places = [text.indexOf(before, start), text.lastIndexOf(before, start)].filter((at) => at >= 0);
  const [nearest = start] = places.sort((one, other) => Math.abs(one - start) - Math.abs(other - start));
  return nearest + before.length;
}
