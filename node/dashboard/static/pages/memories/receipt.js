// What the node answered to a write. It stays on the memory's page until the person leaves or dismisses it.

import { redraw } from "../../frame/router.js";
import { call, messageOf, unlessGone } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { currentAddress, link } from "../../shared/links.js";
import { memoryRow } from "../../shared/memories.js";
import { badge, notice } from "../../shared/parts.js";
import { sentence } from "../../shared/text.js";
import { toast } from "../../shared/toast.js";

/** @typedef {{deed: string, id: string, remarks: string[], similar: {id: string, judged?: string}[]}} Receipt */

const SHORT_IDS = /\b([0-9a-f]{10})\b/g;
/** @type {[Hive.Relate["relation"], string][]} */
const SETTLEMENTS = [["same", "They say the same"], ["replaces", "Mine corrects it"], ["distinct", "They are separate"]];

/** @type {Receipt | null} */
let latest = null;

addEventListener("hashchange", () => {
  if (currentAddress().fields.id !== latest?.id) latest = null;
});

/**
 * Shows the result of a write, on the page of its memory.
 * @param {string} deed @param {Hive.Written & {similar?: Hive.Neighbour[]}} reply
 */
export function report(deed, { id, remarks, similar = [] }) {
  const { page, fields } = currentAddress();
  latest = { deed, id, remarks, similar: similar.map((other) => ({ id: other.id, judged: other.judged })) };
  if (page === "memory" && fields.id === id) void redraw();
  else location.hash = link("memory", { id });
}

/** A remark may quote the memories that it names, so it goes when one of them is erased. @param {string} remark */
async function remarkLine(remark) {
  if (remark.startsWith("Warning")) return notice(remark);
  const ids = remark.split('"')[0]?.match(SHORT_IDS) ?? [];
  if ((await Promise.all(ids.map((id) => unlessGone(call("show", { id }))))).includes(null)) return null;
  /** @param {string} text */
  const withLinks = (text) =>
    text.split(SHORT_IDS).map((part) => (ids.some((id) => id === part) ? h("a", { href: link("memory", { id: part }) }, part) : part));
  return h("p", {}, sentence(remark).map((part) => (typeof part === "string" ? withLinks(part) : part)));
}

/** @param {Receipt} receipt @param {Hive.Memory} other @param {Hive.Relate["relation"]} relation */
async function settle(receipt, other, relation) {
  try {
    const { remarks } = await call("relate", { new: receipt.id, old: other.id, relation });
    latest = { ...receipt, deed: "Settled", remarks, similar: receipt.similar.filter(({ id }) => id !== other.id) };
    await redraw();
  } catch (error) {
    toast(sentence(messageOf(error)));
  }
}

/** @param {Receipt} receipt @param {Receipt["similar"][number]} neighbour @param {boolean} canRelate */
async function neighbourCard(receipt, { id, judged }, canRelate) {
  const other = await unlessGone(call("show", { id }));
  if (!other) return null;
  const heading = { same: "This seems to say the same", conflicts: "This may contradict it" }[judged ?? ""] ?? "This is similar";
  return h("div.memory-neighbour", { "data-key": id, role: "group", "aria-label": heading },
    h("p.quiet", {}, heading),
    h("div.rows", {}, memoryRow(other)),
    canRelate && other.kind !== "task" && h("div.actions", {}, SETTLEMENTS.map(([relation, label]) =>
      h("button", { onclick: () => settle(receipt, other, relation) }, label))));
}

function dismiss() {
  latest = null;
  void redraw();
}

/** @param {Hive.Explained} memory */
export async function receiptFor(memory) {
  const receipt = latest;
  if (receipt?.id !== memory.id) return null;
  const remarks = await Promise.all(receipt.remarks.map(remarkLine));
  const neighbours = await Promise.all(receipt.similar.map((each) => neighbourCard(receipt, each, memory.kind !== "idea")));
  return h("section.panel.memory-receipt", { role: "status", "data-key": "receipt" },
    h("div.memory-heading", {},
      h("p", {}, h("strong", {}, `${receipt.deed}.`), " It is now ", badge(memory.state),
        memory.in_context ? ", and agents are given it." : ", and agents are not given it."),
      h("button", { onclick: dismiss }, "Dismiss")),
    remarks, neighbours);
}
