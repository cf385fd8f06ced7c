// One proposal, with its evaluations.

import { call } from "../../shared/api.js";
import { command } from "../../shared/commands.js";
import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { badge, facts, meta, panel, table } from "../../shared/parts.js";
import { counted, prose, short, when } from "../../shared/text.js";
import { metrics } from "./proposals.js";

/** @param {{by_owner: boolean, agent: string, device_name: string | null}} event */
const author = (event) => `${event.by_owner ? "the owner" : event.agent} on ${event.device_name}`;
/** @param {string | null} id */
const other = (id) => id && h("a", { href: link("proposal", { id }) }, short(id));

/** @param {Hive.Operations['proposal_show']['reply']} shown */
function ownerCommands(shown) {
  const [id, head] = [short(shown.id), `--head ${shown.heads.map(short).join(",")}`];
  const considered = shown.evaluations.slice(-5).map((each) => `--considered ${short(each.id)}`).join(" ");
  if (["draft", "conflicted"].includes(shown.status)) {
    return [considered && `decide ${id} accept ${head} ${considered}`, `decide ${id} reject ${head} ${considered || "--no-evaluation"}`];
  }
  return [
    !shown.superseded_by && `supersede ${id} ${head} --by ID`,
    shown.status === "accepted" && `rollback ${id} ${head} --revision REVISION --reference REFERENCE`,
  ];
}

/** @type {OpenPage} */
export const open = ({ asked: { id = "" } }) => ({
  title: "Proposal",
  async load() {
    const shown = await call("proposal_show", { id });
    const commands = ownerCommands(shown).filter(Boolean).map((words) => command(`hivenode owner ${words} --why REASON`));
    const evidence = [shown, ...shown.evaluations].flatMap((event) => event.evidence);
    return h("div.columns", {},
      h("div", {},
        panel(null, h(shown.change.length > 300 ? "h1.long" : "h1", {}, prose(shown.change)),
          h("p", {}, h("span.quiet", {}, "Because "), prose(shown.why)), meta(badge(shown.status), author(shown), when(shown.time))),
        panel("Evaluations", shown.evaluations.length
          ? table(["Result", "Method", "Metrics", "Rationale", "By"], shown.evaluations.map((each) => [
            badge(each.result), each.method, metrics(each), [prose(each.why), each.links.map((text) => h("div.quiet", {}, text))], author(each)]))
          : h("p.quiet", {}, "None yet. Only an agent that the owner made an evaluator can add one.")),
        shown.lifecycle.length && panel("Decisions", h("ol.steps", {}, shown.lifecycle.map((step) => h("li", {},
          meta(badge(step.action), author(step), when(step.time), other(step.superseded_by), step.reference), prose(step.why))))),
        evidence.length && panel("Evidence", table(["Label", "Size", "Visibility", "Declared retention"], evidence.map((each) => [
          each.label, counted(each.size, "byte"), each.visibility, counted(each.retention_days, "day")]))),
        shown.quarantine.length && panel("Quarantined", shown.quarantine.map((each) => h("p", {}, `${short(each.entry)}: ${each.diagnostic}`))),
        commands.length && panel("For the owner", commands)),
      h("aside", {},
        panel("Details", facts({
          Kind: shown.kind, Subject: shown.subject, Revision: shown.revision, Project: shown.project ?? "global",
          Retries: other(shown.retries), "Asks to supersede": other(shown.supersedes), "Superseded by": other(shown.superseded_by),
        }))));
  },
});
