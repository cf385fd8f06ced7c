// What the list of proposals and a proposal's page both show.

import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { byWhom, named, short, when } from "../../shared/text.js";

/** @param {{by_owner: boolean, agent: string, device_name: string | null}} event */
export const author = ({ by_owner: isOwners, agent, device_name }) => byWhom({ agent: isOwners ? null : agent, device_name });

/** @param {string | null} id */
export const proposalLink = (id) => id && h("a", { href: link("proposal", { id }) }, short(id));

/** @param {Hive.Evaluation} evaluation */
export const metrics = (evaluation) => Object.entries(evaluation.metrics).map(([name, value]) => h("div", {}, named(name), ` ${value}`));

/** The steps that gave a proposal its status. A draft has none, and a conflict has several. @param {Hive.Proposal} proposal */
export const latestSteps = ({ lifecycle, heads }) => lifecycle.filter((step) => heads.includes(step.id));

const VERBS = { accepted: "Accepted", rejected: "Rejected", superseded: "Superseded", rolled_back: "Rolled back" };

/** Such as "Rolled back by the owner on desk yesterday". @param {Hive.Transition} step */
export const whoAndWhen = (step) => [`${VERBS[step.action]} by `, author(step), " ", when(step.time)];

/** @param {Hive.Proposal} proposal */
export const submission = (proposal) => ["Submitted by ", author(proposal), " ", when(proposal.time)];
