// One item of the inbox: what it is, who said what, and its buttons.

import { command } from "../../shared/commands.js";
import { h } from "../../shared/dom.js";
import { addressOf, link } from "../../shared/links.js";
import { hiveOf, projectOf } from "../../shared/memories.js";
import { badge, facts, meta } from "../../shared/parts.js";
import { byWhom, counted, named, short, spaced, when } from "../../shared/text.js";
import { choicesFor } from "./choices.js";
import { withDifferences } from "./differences.js";
import { verdictOn, verdictsFor } from "./selection.js";

/** @typedef {import("../../shared/dom.js").Child} Child */
/** @typedef {import("./choices.js").Choice} Choice */
/** @typedef {import("./selection.js").Verdict} Verdict */

/**
 * @typedef {object} Handlers
 * @property {(choice: Choice) => void} take
 * @property {(verdict: Verdict) => void} toggle
 * @property {() => void} makeCurrent
 */

/** @type {Record<string, string>} */
const TITLES = {
  correction: "A correction that another voice disputes",
  contested: "Someone objects to this memory. Approving keeps it, and rejecting refutes it",
  suspected_conflict: "These may contradict each other",
  contradiction: "These were said to contradict each other",
  conflict: "These fill one slot, or correct the same memory",
  no_reason: "A decision with no reason",
  vague: "A decision that does not say what was decided",
  reversal: "A decision that reverses another",
  resembles_forgotten: "It resembles something that was forgotten",
  capsule: "From outside the hive, in a capsule",
  for_review: "Its writer asked for review",
  taught: "A person taught it through an agent",
  code_changed: "Its code has changed",
  code_gone: "Its code is gone",
  mined: "A failure that recurs",
  mined_proposal: "A workflow or a routine that recurs",
};

/** @type {Record<string, string>} */
const HOW_KNOWN = { sense: "saw it", act: "did it", told: "was told" };

/** @type {Record<Verdict, string>} */
const VERDICT_LABELS = { approve: "Approve", reject: "Reject", admit: "Admit", refuse: "Refuse" };

/** @param {Hive.InboxItem} item */
function titleOf({ reason, device, person, memories }) {
  if (device) return [named(device.name), " asks to join"];
  if (reason === "for_person") return ["For ", named(person ?? "a person")];
  if (reason === "vague" && memories[0]?.kind === "task") return "A task that does not say what is to be done";
  return TITLES[reason] ?? spaced(reason);
}

/** @param {Hive.InboxItem} item @param {number} at */
function captionOf({ group, reason, memories }, at) {
  if (memories.length === 1) return null;
  if (group === "conflicts") return memories.length > 2 ? `Side ${at + 1}` : ["Newer", "Older"][at];
  return at ? "It would replace" : reason === "correction" ? "The correction" : "Held";
}

/** @param {Hive.Speaker} speaker @param {Hive.InboxMemory} memory */
function speakerLine(speaker, memory) {
  const { stance, channel, time, session, why } = speaker;
  return h("li", {},
    stance === "against" && [badge("against"), " "],
    byWhom(speaker), HOW_KNOWN[channel] && stance === "for" && ` ${HOW_KNOWN[channel]}`, ", ", when(time),
    session && [", in ", h("a", { href: link("session", { session }), title: session }, "this session")],
    why && why !== memory.why && [": ", named(why)]);
}

/** @param {Hive.Anchored} anchor */
const anchorLine = ({ path, symbol, status }) =>
  h("li", {}, badge(status, status === "gone" ? "bad" : status === "changed" ? "warn" : "plain"), " ",
    symbol && [h("code", {}, named(symbol)), " in "], h("code", {}, named(path)));

/** @param {Hive.InboxItem} item @param {Hive.InboxMemory} memory @param {number} at @param {Child} button */
function side(item, memory, at, button) {
  // The sides of a conflict are all compared with each other. What would be replaced is compared with its replacement.
  const others = item.group === "conflicts" || !at ? item.memories.filter((each) => each !== memory) : item.memories.slice(0, 1);
  const caption = captionOf(item, at);
  const href = memory.kind === "task" && memory.state !== "held" ? link("task", { id: memory.id }) : addressOf(memory);
  return h("div.inbox-side", { "data-key": memory.id },
    caption && h("div.inbox-caption", {}, caption),
    h("div.inbox-text", {}, withDifferences(memory.text, others.map((other) => other.text))),
    memory.why && h("p.inbox-why", {}, h("span.quiet", {}, "Why: "), named(memory.why)),
    item.group === "code" && h("ul.inbox-lines", {},
      memory.anchors.map(anchorLine), h("li", {}, "Checked in ", h("code", {}, named(item.worktree ?? "")))),
    h("ul.inbox-lines", {},
      memory.speakers.map((speaker) => speakerLine(speaker, memory)),
      memory.speakers_omitted > 0 && h("li", {}, `and ${counted(memory.speakers_omitted, "more voice")}`),
      memory.origin && h("li", {}, "From ", named(memory.origin.source), memory.origin.author && [", by ", named(memory.origin.author)])),
    meta(
      memory.kind !== "proposal" && memory.kind !== "task" && badge(memory.state), memory.pinned && badge("pinned"),
      memory.state !== "held" && memory.confidence != null && `confidence ${memory.confidence.toFixed(2)}`,
      spaced(memory.kind), projectOf(memory), memory.key && ["slot ", named(memory.key)],
      h("a", { href, "data-shortcut": !at && "o" }, short(memory.id))),
    button && h("div.inbox-buttons", {}, button),
    item.group === "conflicts" && memory.project && others.some((other) => !other.project) &&
      h("p.quiet", {}, "If this project is an exception to the global memory, both hold."));
}

/** @param {Hive.Teaching} teaching */
const conversation = ({ messages, session }) =>
  messages.length
    ? h("details.inbox-conversation", { open: true },
      h("summary", {}, "What led up to it"),
      h("ol.steps", {}, messages.map(({ role, text }) => h("li", {}, h("strong", {}, `${role}: `), named(text)))),
      h("a", { href: link("conversation", { id: session }) }, "The whole conversation"))
    : h("p.quiet", {}, "The conversation that led up to it is not archived on this device.");

/** @param {Hive.InboxItem} item @param {Hive.Device} device */
function request({ id, hive }, { device, principal, invited_by, suggested_principal }) {
  // The hive is given by its id, since the owner's device may know it by another name.
  const [hiveId, deviceId] = id.split(":");
  const isOverruled = suggested_principal && suggested_principal.toLowerCase() !== principal?.toLowerCase();
  return h("div.inbox-request", {},
    facts({
      "Invited by": invited_by && named(invited_by),
      "Will belong to": principal ? named(principal) : "the owner",
      Suggested: isOverruled && [named(suggested_principal), ", which only the owner's ", h("code", {}, "--principal"), " can give"],
      "Will read": hive === "first" ? "the first hive" : ["the hive ", named(hive)],
      Device: h("code", {}, device.slice(0, 16)),
    }),
    command(`hivenode owner admit ${deviceId} --hive ${hiveId}`));
}

/** @param {string} key @param {string} label @param {import("../../shared/dom.js").Attributes} attributes */
const keyedButton = (key, label, attributes) =>
  h("button", { ...attributes, "data-key": key, "data-shortcut": key, "aria-keyshortcuts": key }, label, h("kbd", { "aria-hidden": "true" }, key));

/** @param {Hive.InboxItem} item @param {Handlers} handlers */
function verdictButtons(item, { toggle }) {
  const buttons = verdictsFor(item).map((verdict, at) =>
    keyedButton(at ? "r" : "a", VERDICT_LABELS[verdict], {
      class: at ? "inbox-no" : "inbox-yes", "aria-pressed": `${verdictOn(item) === verdict}`, onclick: () => toggle(verdict),
    }));
  return buttons.length > 0 &&
    h("div.inbox-verdicts", { role: "group", "aria-label": "Select for the owner" }, h("span.quiet", {}, "Select for the owner:"), buttons);
}

/**
 * @param {Hive.InboxItem} item
 * @param {{isCurrent: boolean, isBusy: boolean, problem: Child}} state
 * @param {Handlers} handlers
 */
export function card(item, { isCurrent, isBusy, problem }, handlers) {
  const choices = choicesFor(item);
  const buttonsFor = (/** @type {Hive.InboxMemory | undefined} */ memory) => choices
    .filter((choice) => choice.side === memory)
    .map((choice) => keyedButton(choice.key, choice.label, { onclick: () => handlers.take(choice) }));
  const [proposal] = item.reason === "mined_proposal" ? item.memories : [];
  const attributes = {
    "data-key": `${item.group} ${item.id}`, "aria-current": isCurrent && "true", "aria-busy": isBusy && "true", tabindex: -1,
    onfocus: handlers.makeCurrent, onclick: handlers.makeCurrent,
  };
  return h("article.inbox-item", attributes,
    h("div.inbox-heading", {}, h("h3", {}, titleOf(item)), meta(hiveOf(item), when(item.since))),
    item.device
      ? request(item, item.device)
      : h("div.inbox-sides", {}, item.memories.map((memory, at) => side(item, memory, at, buttonsFor(memory)[0]))),
    item.conversation && conversation(item.conversation),
    h("div.inbox-buttons", {},
      buttonsFor(undefined),
      proposal && h("a.button", { href: addressOf(proposal) }, "Evaluate or decide it", h("kbd", { "aria-hidden": "true" }, "o")),
      verdictButtons(item, handlers)),
    problem && h("p.problem", { role: "alert" }, problem));
}
