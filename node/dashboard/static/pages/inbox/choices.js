// What a person can do about an item without the owner key. The node records it on the `told` channel.

import { call } from "../../shared/api.js";
import { ask } from "../../shared/dialogs.js";
import { h } from "../../shared/dom.js";
import { field } from "../../shared/parts.js";
import { prose } from "../../shared/text.js";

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

/** What a memory passes on to the one that takes its place. @param {Hive.InboxMemory} memory @returns {Omit<Hive.Remember, "text">} */
function inherited({ kind, volatile, valid_from, valid_until, informed, instead }) {
  return { kind: /** @type {Hive.Remember["kind"]} */ (kind), volatile, valid_from, valid_until, informed, instead };
}

/** @param {Hive.InboxMemory} memory @param {string | null} [worktree] @returns {Choice} */
const correcting = (memory, worktree) => ({
  key: "e",
  label: "Correct it…",
  take: (settle) => ask({
    title: "Correct this memory",
    verb: "Replace it",
    about: [memory.id],
    controls: [
      field("What is right now", h("textarea", { name: "text", rows: 4, required: true, autofocus: true }, memory.text)),
      field("Why", h("input", { name: "why", value: memory.kind === "fact" ? null : memory.why, required: memory.kind === "decision" })),
    ],
    // With the checkout, the new memory is anchored to the code as it now is.
    send: ({ text = "", why }) => settle(async () => [
      text.trim() === memory.text
        ? await call("support", { id: memory.id, why, worktree })
        : await call("remember", { ...inherited(memory), text, why, replaces: memory.id, worktree }),
    ], memory.backed_elsewhere ? GOES_TO_OWNER : "Corrected."),
  }),
});

/**
 * States a held decision again, as the replacement of what it opposes. With a reason, that releases it.
 * @param {Hive.InboxItem} item @param {Hive.InboxMemory} held @param {string | null} [why]
 */
async function stateAgain({ hive, memories }, held, why) {
  const { text, project, tags, entities, key } = held;
  const place = { project, global: !project, local: hive === "local" };
  return [await call("remember", { ...inherited(held), ...place, text, why, tags, entities, key, replaces: memories[1]?.id })];
}

/** @param {Hive.InboxItem} item @param {Hive.InboxMemory} held @returns {Choice} */
const givingReason = (item, held) => ({
  key: "e",
  label: item.reason === "reversal" ? "Replace the other, with a reason…" : "Give a reason…",
  take: (settle) => ask({
    title: "Why was this decided?",
    verb: "Save the reason",
    about: [held.id],
    controls: [h("p", {}, prose(held.text)), field("Why", h("input", { name: "why", required: true, autofocus: true, autocomplete: "off" }))],
    send: ({ why }) => settle(() => stateAgain(item, held, why), "The decision has its reason."),
  }),
});

/** @param {Hive.InboxItem} item @param {Hive.InboxMemory} held @returns {Choice[]} */
function releasing(item, held) {
  if (item.reason !== "no_reason" && item.reason !== "reversal") return [];
  if (!held.why || item.reason === "no_reason") return [givingReason(item, held)];
  const done = item.memories[1]?.backed_elsewhere ? GOES_TO_OWNER : "Settled. It replaces the other.";
  return [atOnce("y", "It replaces the other", done, () => stateAgain(item, held, held.why))];
}

/** @param {Hive.InboxItem} item @returns {Choice[]} */
export function choicesFor(item) {
  const { group, reason, memories, worktree } = item;
  const [memory, ...others] = memories;
  if (!memory || reason === "mined_proposal") return [];
  const { id } = memory;
  switch (group) {
    case "conflicts":
      return ofConflict(item);
    case "tasks":
      return [atOnce("d", "Done", "The task is done.", async () => [await call("task_done", { id })])];
    case "code":
      return [
        atOnce("y", "It still holds", "Confirmed, against the code as it now is.", async () => [await call("support", { id, worktree })]),
        correcting(memory, worktree),
        retracting(memory, "It no longer holds"),
      ];
    case "disputes":
      return reason === "correction" && !others.some((old) => old.backed_elsewhere)
        ? [atOnce("y", "Accept the correction", "Accepted.", () => relateToOthers(memory, memories, "replaces"))]
        : [];
    default:
      return [...releasing(item, memory), ...(memory.backed_elsewhere ? [] : [retracting(memory, "Discard it")])];
  }
}
