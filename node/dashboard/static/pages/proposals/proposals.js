// The ledger of proposals.

import { call } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { badge, empty, meta, more } from "../../shared/parts.js";
import { counted, preview, when } from "../../shared/text.js";

/** @param {Hive.Evaluation} evaluation */
export const metrics = (evaluation) => Object.entries(evaluation.metrics).map(([name, value]) => `${name} ${value}`).join(", ");

/** @type {OpenPage} */
export const open = () => ({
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
