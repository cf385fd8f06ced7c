// One proposal: how it stands and why, its evaluations, its evidence and its decisions.

import { call } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { hiveOf, projectOf } from "../../shared/memories.js";
import { badge, facts, meta, more, panel } from "../../shared/parts.js";
import { update } from "../../shared/patch.js";
import { counted, named, prose, sentence, short, when } from "../../shared/text.js";
import { ownersPanel } from "./owner.js";
import { author, latestSteps, metrics, proposalLink, submission, whoAndWhen } from "./parts.js";

const HEADING_CHARS = 300;
const EVALUATIONS_SHOWN = 10;

/** A web address as a link that tells its site nothing. Any other reference stays text. @param {string} text */
const reference = (text) =>
  /^https?:\/\/\S+$/i.test(text) ? h("a", { href: text, target: "_blank", rel: "noopener noreferrer" }, named(text)) : named(text);

/** @param {Hive.Transition} step */
const particulars = (step) =>
  facts({
    Why: prose(step.why),
    "Reverted revision": step.revision && named(step.revision),
    "Evidence of the revert": step.reference && reference(step.reference),
    Successor: proposalLink(step.superseded_by),
    Considered: step.no_evaluation ? "no evaluation" : step.considered.length > 0 && counted(step.considered.length, "evaluation"),
    Commit: step.commit && named(step.commit),
  });

/** The status comes with whoever gave it that status, who is seldom the submitter. @param {Hive.Proposal} proposal */
function heading(proposal) {
  const { status, change, why } = proposal;
  const steps = latestSteps(proposal);
  return h("section.panel.proposal-heading", {},
    h(change.length > HEADING_CHARS ? "h1.long" : "h1", {}, prose(change)),
    h("div.proposal-standing", {},
      status === "draft" && h("p", {}, badge(status), " Nobody has decided it yet."),
      status === "conflicted" && h("p", {}, badge(status), " Devices that were apart disagreed. Neither side wins until it is decided again."),
      steps.map((step) => [h("p", {}, status !== "conflicted" && [badge(status), " "], h("strong", {}, whoAndWhen(step))), particulars(step)])),
    h("p", {}, h("span.quiet", {}, submission(proposal), ", because "), prose(why)));
}

/** @param {Hive.Cited} cited */
const evidence = (cited) =>
  h("details.proposal-evidence", {},
    h("summary", {}, named(cited.label), h("span.quiet", {}, ` ${counted(cited.size, "byte")}, ${cited.visibility}`)),
    facts({ Type: named(cited.type), "SHA-256": h("code", {}, cited.digest), "Declared retention": counted(cited.retention_days, "day") }),
    cited.content === null ? h("p.quiet", {}, "The hive does not show its content.") : h("pre", {}, prose(cited.content)));

/** @param {Hive.Evaluation} each @param {Hive.Transition | null} decision */
const evaluation = (each, decision) =>
  h("li", { "data-key": each.id },
    meta(badge(each.result), h("strong", {}, named(each.method)), author(each), when(each.time), h("code", {}, short(each.id)),
      decision && !decision.considered.includes(each.id) && "not considered in the decision"),
    h("div.proposal-metrics", {}, metrics(each)),
    h("div", {}, prose(each.why)),
    each.links.map((text) => h("div", {}, reference(text))),
    each.evidence.map(evidence));

/** @param {Hive.Proposal} proposal */
function evaluations({ evaluations: all, decision }) {
  if (!all.length) return panel("Evaluations", h("p.quiet", {}, "None yet. Only an agent that the owner made an evaluator can add one."));
  const items = all.toReversed().map((each) => evaluation(each, decision));
  const earlier = items.slice(EVALUATIONS_SHOWN);
  return panel("Evaluations",
    h("ol.steps", {}, items.slice(0, EVALUATIONS_SHOWN)),
    earlier.length > 0 && h("details", {}, h("summary", {}, counted(earlier.length, "earlier evaluation")), h("ol.steps", {}, earlier)));
}

/** @param {Hive.Proposal} proposal */
function earlierDecisions({ lifecycle, heads }) {
  const earlier = lifecycle.filter((step) => !heads.includes(step.id)).reverse();
  return earlier.length > 0 && panel("Earlier decisions",
    h("ol.steps", {}, earlier.map((step) => h("li", { "data-key": step.id }, h("div", {}, whoAndWhen(step)), particulars(step)))));
}

/** @param {Hive.Proposal} proposal */
const quarantine = ({ quarantine: listed, quarantined }) =>
  quarantined > 0 && panel("Events that do not count",
    listed.map((each) => h("p", {}, h("span.quiet", {}, "From ", named(each.device_name ?? "the owner"), ": "), sentence(each.diagnostic))),
    more(quarantined - listed.length));

/** @param {Hive.Proposal} proposal */
function details(proposal) {
  const { subject, session, task, task_id: taskId, hive = "first" } = proposal;
  return panel("Details", facts({
    Id: h("code", {}, short(proposal.id)),
    Kind: named(proposal.kind),
    Subject: h("a", { href: link("proposals", { subject }), title: "Every proposal on this subject" }, named(subject)),
    Revision: named(proposal.revision),
    Project: projectOf(proposal),
    Hive: hiveOf({ hive }),
    Task: taskId ? h("a", { href: link("task", { id: taskId }) }, short(taskId)) : task && named(task),
    Session: session && h("a", { href: link("session", { session }) }, named(session)),
    Commit: proposal.commit && named(proposal.commit),
    Retries: proposalLink(proposal.retries),
    "Asks to supersede": proposalLink(proposal.supersedes),
    "Superseded by": proposalLink(proposal.superseded_by),
  }));
}

/** @type {OpenPage} */
export function open({ asked: { id = "" } }) {
  /** @type {import("./owner.js").Typed} */
  const typed = new Map();

  /** The commands follow each key at once, with no call to the node. @param {Hive.Proposal} proposal @returns {import("../../shared/dom.js").Child} */
  const commands = (proposal) => ownersPanel(proposal, typed, () => {
    const region = document.querySelector(".proposal-owner");
    if (region) update(region, commands(proposal));
  });

  async function load() {
    const proposal = await call("proposal_show", { id });
    return h("div.columns", {},
      h("div", {},
        heading(proposal),
        proposal.evidence.length > 0 && panel("Evidence", proposal.evidence.map(evidence)),
        evaluations(proposal), earlierDecisions(proposal), quarantine(proposal)),
      h("aside", {}, details(proposal), h("div.proposal-owner", {}, commands(proposal))));
  }
  return { title: "Proposal", load };
}
