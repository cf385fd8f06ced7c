// The ledger, and one proposal with its evaluations.

import { call } from "./api.js";
import { h, link } from "./dom.js";
import { badge, command, counted, empty, facts, meta, more, panel, preview, prose, short, table, when } from "./parts.js";

const metrics = (evaluation) => Object.entries(evaluation.metrics).map(([name, value]) => `${name} ${value}`).join(", ");
const author = (event) => `${event.by_owner ? "the owner" : event.agent} on ${event.device_name}`;
const other = (id) => id && h("a", { href: link("proposal", { id }) }, short(id));

export const proposals = () => ({
  title: "Proposals",
  async load() {
    const found = await call("proposal_list", { drafts: true });
    if (!found.proposals.length) {
      return empty("No proposals", "Agents record changes to skills and prompts here, with their evaluations, so that no failed experiment is repeated.", "hivenode proposal submit --help");
    }
    return [
      h("div.rows", {}, found.proposals.map((each) => h("a.row.wide", { href: link("proposal", { id: each.id }) },
        h("div", {}, badge(each.status)),
        h("div", {}, preview(each.change),
          meta(`${each.kind} ${each.subject}`, each.revision, counted(each.evaluations.length, "evaluation"), when(each.time)),
          each.evaluations.slice(-3).map((evaluation) => meta(badge(evaluation.result), evaluation.method, metrics(evaluation))))))),
      more(found.omitted),
    ];
  },
});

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

export const proposal = ({ id }) => ({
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
