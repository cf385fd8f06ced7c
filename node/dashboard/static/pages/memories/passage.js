// A passage from a followed folder or a conversation, among those around it.

import { h } from "../../shared/dom.js";
import { addressOf, link } from "../../shared/links.js";
import { citation } from "../../shared/memories.js";
import { facts, panel } from "../../shared/parts.js";
import { named, prose, when } from "../../shared/text.js";

// `show` gives this many passages on each side, so fewer means that the document ends there.
const AROUND = 4;

/** The passages in order, with each heading where it changes. @param {Hive.Memory[]} passages @param {string} chosen Its id. */
const inOrder = (passages, chosen) => passages.map(({ id, text, source }, at) =>
  h("p.memory-passage", { "data-key": id, "aria-current": id === chosen && "true" },
    source?.heading && source.heading !== passages[at - 1]?.source?.heading &&
      h("small", {}, named(source.heading.replaceAll(" > ", " › "))),
    prose(text)));

/** @param {Hive.Memory | undefined} passage @param {string} label */
const step = (passage, label) => passage && h("a.button", { href: link("memory", { id: passage.id }) }, label);

/** @param {Hive.Explained} passage @param {Hive.SourceCitation} source */
export const passagePage = (passage, source) =>
  h("div.columns", {},
    panel(null,
      h("h1", {}, citation({ ...source, heading: null })),
      inOrder([...passage.before, passage, ...passage.after], passage.id),
      h("div.actions", {},
        step(passage.before.at(-AROUND), "Earlier"), step(passage.after[AROUND - 1], "Later"),
        source.session && h("a.button", { href: addressOf(passage) }, "Open the conversation"))),
    panel("Details",
      facts({
        Folder: source.folder && h("a", { href: link("sources") }, named(source.folder)),
        File: source.path && h("a", { href: link("memories", { scope: "sources", path: source.path }) }, named(source.path)),
        Project: passage.project && named(passage.project),
        Dated: when(passage.created),
      }),
      h("p.quiet", {},
        "This is indexed on this device. It is not a memory, so it has no confidence, and is corrected at its source.")));
