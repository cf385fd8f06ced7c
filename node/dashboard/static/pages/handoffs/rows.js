// A handoff as a row of a list.

import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { hiveOf, projectOf } from "../../shared/memories.js";
import { badge, meta } from "../../shared/parts.js";
import { byWhom, named, preview, when } from "../../shared/text.js";

/** @param {Hive.ListedHandoff} handoff */
export const standingOf = ({ standing }) => badge(standing, standing === "latest" ? "good" : "plain");

/** @param {Hive.ListedHandoff} handoff */
export const recipientOf = ({ to }) => (to ? named(to) : "the next session");

/** The node gives a handoff that has no message the text "handoff". @param {Hive.ListedHandoff} handoff */
export const messageOf = ({ text }) => (text === "handoff" ? "A handoff with no message" : text);

/** @param {Hive.ListedHandoff} handoff */
const handoffRow = (handoff) =>
  h("a.row.single", { href: link("handoff", { id: handoff.id }), "data-key": handoff.id },
    h("div", {},
      preview(messageOf(handoff)),
      meta(
        standingOf(handoff), ["from ", byWhom(handoff.by), " to ", recipientOf(handoff)], projectOf(handoff),
        handoff.branch && ["branch ", named(handoff.branch)], hiveOf(handoff), when(handoff.by.time))));

/** @param {Hive.ListedHandoff[]} handoffs */
export const handoffRows = (handoffs) => h("div.rows", {}, handoffs.map(handoffRow));
