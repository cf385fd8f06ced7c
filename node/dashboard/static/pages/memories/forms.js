// What a person can write. The node records all of it on the `told` channel.

import { call, messageOf } from "../../shared/api.js";
import { ask } from "../../shared/dialogs.js";
import { h } from "../../shared/dom.js";
import { hiveOf, projectOf } from "../../shared/memories.js";
import { badge, field, meta, notice, option } from "../../shared/parts.js";
import { byWhom, counted, preview, sentence, short, spaced } from "../../shared/text.js";
import { toast } from "../../shared/toast.js";
import { lifetimeControls, lifetimeGiven } from "./lifetime.js";
import { report } from "./receipt.js";
import { confirmMemory, hasDates, moveWarning, releaseWarning } from "./restating.js";

/** @type {NonNullable<Hive.Remember["kind"]>[]} */
const WRITABLE_KINDS = ["fact", "preference", "decision", "dead_end", "idea", "instruction", "artifact"];
const VOICES_NAMED = 4;

/** @param {string | undefined} kind */
export const writableKind = (kind) => WRITABLE_KINDS.find((each) => each === kind);

/** @param {string} label @param {Hive.Memory} [corrected] Its reason is offered, unless it is a fact, whose reason is the evidence for its old wording. */
const reason = (label, corrected) =>
  field(label, h("input", {
    name: "why", value: corrected?.kind === "fact" ? null : corrected?.why, "data-reason-of": corrected?.id,
    required: corrected?.kind === "decision", maxlength: 8000, autocomplete: "off", dir: "auto",
  }));

/** @param {string} label @param {string} [text] */
const statement = (label, text) =>
  field(label, h("textarea", { name: "text", rows: 4, required: true, autofocus: true, dir: "auto" }, text));

/** The memory that a form is about, so that nobody confirms one while thinking of another. @param {Hive.Memory} memory */
const subject = (memory) =>
  h("blockquote.memory-quote", {},
    preview(memory.text),
    meta(badge(memory.state), spaced(memory.kind), projectOf(memory), hiveOf(memory), h("code", {}, short(memory.id))));

/** @param {string} id */
const look = (id) => call("show", { id, any_checkout: true });

/** The hive that now has a memory's project, if that is another than the memory's. @param {Hive.Memory} memory */
async function newHiveOf({ project, hive }) {
  if (!project || hive === "local") return null;
  const { hives } = await call("hive_list", {});
  const home = hives.find((each) => each.projects.includes(project)) ?? hives[0];
  return home?.name === hive ? null : home;
}

/**
 * Opens a form once what it needs has been read, unless the person has moved on meanwhile.
 * @template Read
 * @param {Promise<Read>} reading @param {(read: Read) => void} openForm
 */
async function openAfter(reading, openForm) {
  const address = location.hash;
  try {
    const read = await reading;
    if (address === location.hash && !document.querySelector("dialog")) openForm(read);
  } catch (error) {
    toast(sentence(messageOf(error)));
  }
}

/** @param {string | undefined} project @param {string[]} projects */
export const remember = (project, projects) => ask({
  title: "Remember something",
  verb: "Save",
  controls: [
    statement("One statement that makes sense by itself"),
    h("div.pair", {},
      field("Kind", h("select", { name: "kind" }, WRITABLE_KINDS.map((kind) => option(kind, spaced(kind))))),
      field("Project (empty for all)", h("input", { name: "project", value: project, list: "projects", autocomplete: "off" }))),
    h("datalist", { id: "projects" }, projects.map((name) => h("option", { value: name }))),
    reason("Why (a decision needs one)"),
    h("details.memory-more", {},
      h("summary", {}, "Tags and dates"),
      field("Tags, with commas between them", h("input", { name: "tags", autocomplete: "off", dir: "auto" })),
      lifetimeControls(null)),
  ],
  send: async (fields) => report("Remembered", await call("remember", {
    text: fields.text ?? "",
    kind: writableKind(fields.kind),
    project: fields.project,
    why: fields.why,
    tags: fields.tags ? [fields.tags] : [],
    ...lifetimeGiven(fields, null),
  })),
});

/** A memory, and the one that now stands in its place, which may be itself. @param {string} id */
async function withHead(id) {
  const chosen = await look(id);
  const latest = chosen.head === chosen.id ? chosen : await look(chosen.head);
  // The node leaves alone a replacement that has fallen, or that is another project's.
  const stands = !["refuted", "superseded"].includes(latest.state) && latest.project === chosen.project;
  const head = stands ? latest : chosen;
  return { chosen, head, home: await newHiveOf(head) };
}

/**
 * The form for a correction. The node carries over whatever it does not show, such as the key, the tags and the anchors.
 * @param {{chosen: Hive.Memory, head: Hive.Memory, home?: Hive.HiveSummary | null}} place
 * @param {(request: Hive.Remember) => Promise<unknown>} send
 */
export const askForCorrection = ({ chosen, head, home }, send) => ask({
  title: "Correct this memory",
  verb: "Save the correction",
  about: [chosen.id, head.id],
  controls: [
    subject(chosen),
    head !== chosen && [notice("it has been corrected already, so yours replaces the version below"), subject(head)],
    releaseWarning(head),
    moveWarning(home),
    statement("What is right", head.text),
    reason("Why", head),
    h("details.memory-more", { open: Boolean(head.valid_from || head.valid_until || head.volatile) },
      h("summary", {}, "Dates"), lifetimeControls(head)),
  ],
  send: (fields) => send({
    text: fields.text ?? "",
    why: fields.why,
    kind: writableKind(head.kind),
    replaces: chosen.id,
    informed: head.informed,
    ...lifetimeGiven(fields, head),
  }),
});

/** @param {Hive.Memory} memory */
export const correct = ({ id }) => openAfter(withHead(id), (place) => askForCorrection(place, async (request) =>
  report("Corrected", await call("remember", { ...request, worktree: place.head.checked_in }))));

/** Anchors a memory to its code as that now is. @param {Hive.Explained} memory */
export const vouch = (memory) => openAfter(newHiveOf(memory), (home) => ask({
  title: "This memory still holds",
  verb: "It still holds",
  about: [memory.id],
  controls: [
    subject(memory),
    h("p", {}, "It will be anchored to the code as that now is in ", h("code", {}, memory.checked_in), "."),
    hasDates(memory) && moveWarning(home),
  ],
  send: async () => report("Anchored afresh", await confirmMemory(memory, memory.checked_in)),
}));

/** @param {Hive.Evidence[]} voices */
const voicesNamed = (voices) => [
  voices.slice(0, VOICES_NAMED).map((voice, at) => [at > 0 && ", ", byWhom(voice)]),
  voices.length > VOICES_NAMED && ` and ${voices.length - VOICES_NAMED} more`,
];

/** What retracting a memory from this device will do. @param {Hive.Explained} memory */
function forecast(memory) {
  const backers = memory.evidence.filter((voice) => voice.stance === "for");
  const own = backers.filter((voice) => voice.withdrawable);
  const others = backers.filter((voice) => !voice.withdrawable);
  const restatements = memory.related.filter((other) => other.relation === "same").length;
  const isHeld = memory.state === "held";
  const whileItStands = memory.confidence == null
    ? "It stands unless more weight is against it than for it."
    : "Agents are given it only while more weight is for it than against.";
  const lines = [
    own.length && ["This withdraws the support of ", voicesNamed(own), "."],
    own.length && !others.length &&
      `Nobody else stands for it, so ${isHeld ? "it will no longer wait for review" : "agents will no longer be given it"}. It stays in the history.`,
    !backers.length && "Nobody stands for it any more, so this only records your objection.",
    others.length && [
      own.length ? "It is also a vote against what " : "This is only a vote against it. It was ",
      own.length ? [voicesNamed(others), " said"] : ["stated by ", voicesNamed(others)],
      ", which this device cannot withdraw. ",
      isHeld ? "It stays held until the owner gives a verdict." : whileItStands,
    ],
    restatements && `It also reaches ${counted(restatements, "restatement")}, apart from any that is pinned or of a wider project.`,
    memory.replaced_by.length && "What replaced it is not affected.",
  ];
  return lines.map((line) => line && h("p", {}, line));
}

/** @param {Hive.Memory} memory */
export const retract = ({ id }) => openAfter(call("show", { id }), (memory) => {
  const isOnlyAVote = !memory.evidence.some((voice) => voice.withdrawable);
  ask({
    title: "Retract this memory",
    verb: isOnlyAVote ? "Vote against it" : "Retract it",
    about: [memory.id],
    controls: [subject(memory), forecast(memory), reason("Why")],
    send: async ({ why }) => report(isOnlyAVote ? "You voted against it" : "Retracted", await call("retract", { id: memory.id, why })),
  });
});
