// What a person can do about an item without the owner key. The node records it on the `told` channel.

import { call } from "../../shared/api.js";
import { ask } from "../../shared/dialogs.js";
import { h } from "../../shared/dom.js";
import { field } from "../../shared/parts.js";
import { prose } from "../../shared/text.js";
import { askForCorrection, writableKind } from "../memories/forms.js";
import { confirmMemory, hasDates, moveWarning } from "../memories/restating.js";

/** @typedef {import("../../shared/dom.js").Child} Child */
/** @typedef {{remarks: string[]}} Reply */
/** @typedef {(writing: () => Promise<Reply[]>, done: string) => Promise<void>} Settle */

/**
 * @typedef {object} Choice
 * @property {string} key
 * @property {string} label
 * @property {(settle: Settle) => unknown} take It passes its writes to `settle`, at once or from a form.
 * @property {Hive.InboxMemory} [side] The memory under which its button goes.
 */

// Only the first nine sides of a conflict can have a digit.
const MOST_NUMBERED = 9;
const GOES_TO_OWNER = "Recorded. Another device stands for what it replaces, so the owner may have to confirm it under Disputes.";

/** @param {string} key @param {string} label @param {string} done @param {() => Promise<Reply[]>} writing @returns {Choice} */
const atOnce = (key, label, done, writing) => ({ key, label, take: (settle) => settle(writing, done).catch(() => {}) });

/**
 * A choice that takes one key, unless there is a warning to read first.
 * @param {Hive.Memory} memory @param {Child} warning @param {Parameters<typeof atOnce>} choice @returns {Choice}
 */
function afterWarning(memory, warning, ...choice) {
  if (!warning) return atOnce(...choice);
  const [key, label, done, writing] = choice;
  const form = { title: label, verb: "Save it there", about: [memory.id], controls: [h("p", {}, prose(memory.text)), warning] };
  return { key, label: `${label}…`, take: (settle) => ask({ ...form, send: () => settle(writing, done) }) };
}

/** @param {Hive.Memory} kept @param {Hive.Memory[]} all @param {Hive.Relate["relation"]} relation */
async function relateToOthers(kept, all, relation) {
  const replies = [];
  for (const other of all.filter((each) => each !== kept)) {
    const [newer, older] = relation === "same" ? [other, kept] : [kept, other];
    replies.push(await call("relate", { new: newer.id, old: older.id, relation }));
  }
  return replies;
}

/** @param {Hive.InboxMemory} side @param {Hive.InboxMemory[]} all @param {string} key @returns {Choice} */
function keeping(side, all, key) {
  const needsOwner = all.some((other) => other !== side && other.backed_elsewhere);
  const done = needsOwner ? GOES_TO_OWNER : "Settled. It replaces the other side.";
  return { ...atOnce(key, "This is right", done, () => relateToOthers(side, all, "replaces")), side };
}

/** @param {Hive.InboxItem} item */
function ofConflict({ memories, reason }) {
  const sides = memories.slice(0, MOST_NUMBERED).flatMap((side, at) => {
    // One key must not end a global memory for the sake of one project's. An idea replaces nothing.
    const mayReplace = side.kind !== "idea" && (!side.project || memories.every((other) => other.project));
    return mayReplace ? [keeping(side, memories, `${at + 1}`)] : [];
  });
  const oldest = memories.at(-1);
  if (reason === "conflict" || !oldest) return sides;
  return [
    ...sides,
    atOnce("b", "Both hold", "Settled. Both stay.", () => relateToOthers(oldest, memories, "distinct")),
    atOnce("s", "They say the same", "Settled. They now read as one.", () => relateToOthers(oldest, memories, "same")),
  ];
}

/** @param {Hive.InboxMemory} memory @param {string} label */
function retracting({ id, backed_elsewhere }, label) {
  const done = backed_elsewhere
    ? "Recorded. Another device stands for it, so the owner has the last word under Disputes."
    : "Retracted.";
  return atOnce("x", label, done, async () => [await call("retract", { id })]);
}

/** With the checkout, the new memory is anchored to the code as it now is. @param {Hive.InboxItem} item @param {Hive.InboxMemory} memory @returns {Choice} */
const correcting = ({ worktree, goes_to }, memory) => ({
  key: "e",
  label: "Correct it…",
  take: (settle) => askForCorrection({ chosen: memory, head: memory, home: goes_to }, (request) => {
    const { text, why, valid_from, valid_until, volatile } = request;
    const isUnchanged = text.trim() === memory.text && (valid_from ?? valid_until ?? volatile) === undefined;
    const write = () => (isUnchanged ? confirmMemory(memory, worktree, why) : call("remember", { ...request, worktree }));
    return settle(async () => [await write()], memory.backed_elsewhere ? GOES_TO_OWNER : "Corrected.");
  }),
});

/**
 * States a held decision again, as the replacement of what it opposes. With a reason, that releases it.
 * @param {Hive.InboxItem} item @param {Hive.InboxMemory} held @param {string | null} [why]
 */
async function stateAgain({ hive, memories }, held, why) {
  const { text, kind, project, tags, entities, key, volatile, valid_from, valid_until, informed, instead } = held;
  const kept = { text, kind: writableKind(kind), tags, entities, key, volatile, valid_from, valid_until, informed, instead };
  const place = { project, global: !project, local: hive === "local" };
  return [await call("remember", { ...kept, ...place, why, replaces: memories[1]?.id })];
}

/** @param {Hive.InboxItem} item @param {Hive.InboxMemory} held @param {Child} warning @returns {Choice} */
const givingReason = (item, held, warning) => ({
  key: "e",
  label: item.reason === "reversal" ? "Replace the other, with a reason…" : "Give a reason…",
  take: (settle) => ask({
    title: "Why was this decided?",
    verb: "Save the reason",
    about: [held.id],
    controls: [
      h("p", {}, prose(held.text)),
      warning,
      field("Why", h("input", { name: "why", required: true, autofocus: true, autocomplete: "off", dir: "auto" })),
    ],
    send: ({ why }) => settle(() => stateAgain(item, held, why), "The decision has its reason."),
  }),
});

/** @param {Hive.InboxItem} item @param {Hive.InboxMemory} held @param {Child} warning @returns {Choice[]} */
function releasing(item, held, warning) {
  if (item.reason !== "no_reason" && item.reason !== "reversal") return [];
  if (!held.why || item.reason === "no_reason") return [givingReason(item, held, warning)];
  const done = item.memories[1]?.backed_elsewhere ? GOES_TO_OWNER : "Settled. It replaces the other.";
  return [afterWarning(held, warning, "y", "It replaces the other", done, () => stateAgain(item, held, held.why))];
}

/** @param {Hive.InboxItem} item @returns {Choice[]} */
export function choicesFor(item) {
  const { group, reason, memories, worktree, goes_to } = item;
  const [memory, ...others] = memories;
  if (!memory || reason === "mined_proposal") return [];
  const { id } = memory;
  const warning = moveWarning(goes_to);
  switch (group) {
    case "conflicts":
      return ofConflict(item);
    case "tasks":
      return [atOnce("d", "Done", "The task is done.", async () => [await call("task_done", { id })])];
    case "code":
      return [
        afterWarning(memory, hasDates(memory) && warning, "y", "It still holds", "Confirmed, against the code as it now is.",
          async () => [await confirmMemory(memory, worktree)]),
        correcting(item, memory),
        retracting(memory, "It no longer holds"),
      ];
    case "disputes":
      return reason === "correction" && !others.some((old) => old.backed_elsewhere)
        ? [atOnce("y", "Accept the correction", "Accepted.", () => relateToOthers(memory, memories, "replaces"))]
        : [];
    default:
      return [...releasing(item, memory, warning), ...(memory.backed_elsewhere ? [] : [retracting(memory, "Discard it")])];
  }
}
