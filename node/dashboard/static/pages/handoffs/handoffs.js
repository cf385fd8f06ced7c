// The handoffs that sessions have left, newest first.

import { call } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { chosen, menu, projectMenu } from "../../shared/filters.js";
import { offsetAsked, pager } from "../../shared/paging.js";
import { empty, option } from "../../shared/parts.js";
import { counted } from "../../shared/text.js";
import { handoffRows } from "./rows.js";

const PAGE = 30;

async function load() {
  const [{ project, standing }, offset] = [chosen(), offsetAsked()];
  const { handoffs, omitted } = await call("handoff_list", { project, all: standing !== "latest", offset, limit: PAGE });
  const paging = pager({ shown: handoffs.length, omitted, size: PAGE });
  if (!handoffs.length) {
    const advice = "An agent that stops with work unfinished leaves one, and the next session on that branch starts with it.";
    return paging ?? empty("No handoffs", advice, 'hivenode handoff "the migration is written, and not yet run"');
  }
  const total = counted(offset + handoffs.length + omitted, "handoff");
  return [h("p.quiet", {}, `${total}, newest first. Sessions start only with those marked latest.`), handoffRows(handoffs), paging];
}

/** @type {OpenPage} */
export function open(visit) {
  const standings = [option("", "Every handoff"), option("latest", "Only the latest", visit.asked.standing)];
  return { title: "Handoffs", fixed: h("div.task-tools", {}, projectMenu(visit), menu(visit, "standing", "Standing", standings)), load };
}
