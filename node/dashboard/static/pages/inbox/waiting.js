// The inbox's groups, and how much waits in each.

import { call } from "../../shared/api.js";
import { link } from "../../shared/links.js";

/** @typedef {NonNullable<Hive.Inbox["group"]>} Group */

/** In the order in which the node lists them. @type {{name: Group, label: string, about: string}[]} */
export const GROUPS = [
  { name: "joins", label: "Requests to join", about: "A device that is admitted receives everything in that hive." },
  { name: "tasks", label: "Tasks for a person", about: "No agent is offered these." },
  { name: "disputes", label: "Disputes", about: "One device cannot bury what another stands for, so the owner decides." },
  { name: "conflicts", label: "Conflicts", about: "Agents are given both sides until someone settles it." },
  { name: "held", label: "Held writes", about: "No agent is given these until they are released." },
  { name: "code", label: "Changed code", about: "The code that these memories are about is not as it was." },
  { name: "patterns", label: "Mined patterns", about: "These recur among the events that agents reported." },
];

/** The groups in which something waits. @returns {Promise<{label: string, count: number, href: string}[]>} */
export async function waitingByKind() {
  const { counts } = await call("inbox", { limit: 0 });
  return GROUPS
    .map(({ name, label }) => ({ label, count: counts[name] ?? 0, href: link("inbox", { group: name }) }))
    .filter(({ count }) => count > 0);
}
