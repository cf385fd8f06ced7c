// The ledger of proposals, newest first.

import { call } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { chosen, menu, projectMenu } from "../../shared/filters.js";
import { link } from "../../shared/links.js";
import { hiveOf, projectOf } from "../../shared/memories.js";
import { offsetAsked, pager } from "../../shared/paging.js";
import { badge, empty, meta, option } from "../../shared/parts.js";
import { counted, named, number, preview, spaced } from "../../shared/text.js";
import { latestSteps, submission, whoAndWhen } from "./parts.js";

const PAGE = 25;
/** @type {Hive.Proposal["status"][]} */
const STATUSES = ["draft", "accepted", "rejected", "superseded", "rolled_back", "conflicted"];

/** How many evaluations had each result. @param {Hive.Evaluation[]} evaluations */
function results(evaluations) {
  if (!evaluations.length) return ["not evaluated"];
  const byResult = [...Map.groupBy(evaluations, (each) => each.result)];
  return byResult.map(([result, { length }]) => [badge(result), ` ${number(length)}`]);
}

/** @param {Hive.Proposal} proposal */
function row(proposal) {
  const { id, status, change, kind, subject, revision, hive = "first" } = proposal;
  const steps = latestSteps(proposal);
  return h("a.row.wide.proposal-row", { href: link("proposal", { id }), "data-key": id },
    h("div", {}, badge(status)),
    h("div", {},
      preview(change),
      meta([named(kind), " ", named(subject), " at ", named(revision)], projectOf(proposal), hiveOf({ hive }), ...results(proposal.evaluations)),
      meta(...(steps.length ? steps.map(whoAndWhen) : [submission(proposal)]))));
}

/** Says which narrower list a link from another page has asked for. @param {Visit["asked"]} fields */
function narrowing({ task, subject, project, status }) {
  const what = task ? ["for ", h("a", { href: link("task", { id: task }) }, "one task")] : subject && ["on ", named(subject)];
  return what && h("p.quiet", {}, "These are the proposals ", what, ". ", h("a", { href: link("proposals", { project, status }) }, "Show all"));
}

const nothingYet = () =>
  empty("No proposals", "Agents record changes to skills and prompts here, with their evaluations, so that no failed experiment is repeated.",
    "hivenode proposal submit --help");

async function load() {
  const [{ project, task, subject }, offset] = [chosen(), offsetAsked()];
  const filters = { project, task, subject, status: STATUSES.find((each) => each === chosen().status) };
  const { proposals, omitted } = await call("proposal_list", { ...filters, drafts: true, offset, limit: PAGE });
  const paging = pager({ shown: proposals.length, omitted, size: PAGE });
  if (!proposals.length) {
    const isFiltered = Object.values(filters).some(Boolean);
    return [narrowing(filters), paging ?? (isFiltered ? empty("No proposal matches", "Try another project, or every status.") : nothingYet())];
  }
  return [
    narrowing(filters),
    h("p.quiet", {}, `${counted(offset + proposals.length + omitted, "proposal")}, newest first`),
    h("div.rows", {}, proposals.map(row)),
    paging,
  ];
}

/** @type {OpenPage} */
export function open(visit) {
  const statuses = [option("", "Every status"), STATUSES.map((status) => option(status, spaced(status), visit.asked.status))];
  return { title: "Proposals", fixed: h("div.task-tools", {}, projectMenu(visit), menu(visit, "status", "Status", statuses)), load };
}
