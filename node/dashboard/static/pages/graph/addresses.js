// Where something that the graph or the activity log names is shown.

import { addressOf, link } from "../../shared/links.js";

/**
 * The page that opens it. A name or a tag has a search for its page, and a file has none.
 * @param {{id: string, kind: string | null, name: string | null, project: string | null}} thing
 */
export function pageOf({ id, kind, name, project }) {
  if (kind === "entity") return link("memories", { query: `"${name?.replaceAll('"', " ")}"` });
  if (kind === "tag") return link("memories", { tag: name });
  if (kind === "file") return null;
  return addressOf({ id, kind, name, project });
}

/**
 * The graph around a node. A name's id is in lower case, and its spelling says more.
 * @param {Hive.GraphNode} node @param {string} [project]
 */
export const graphAround = ({ id, kind, name }, project) => link("graph", { name: kind === "entity" ? `entity:${name}` : id, project });
