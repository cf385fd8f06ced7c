// A page of the graph as a list, which says all that the picture does. A phone shows only this.

import { h } from "../../shared/dom.js";
import { badge, meta } from "../../shared/parts.js";
import { named } from "../../shared/text.js";
import { graphAround, pageOf } from "./addresses.js";
import { between, isLabel, kindOf, meanings, nameOf, sizeOf, unusualState } from "./meanings.js";

/** @param {Hive.GraphNode} node @param {string} [project] */
const recentring = (node, project) => h("a", { href: graphAround(node, project) }, named(nameOf(node)));

/** @param {Hive.GraphNode} node @param {Hive.NeighbourPage} page @param {string} [project] */
function item(node, { neighbours, beyond, edges }, project) {
  const [own, state] = [pageOf(node), unusualState(node)];
  const onward = [...neighbours, ...beyond].flatMap((other) => {
    const joining = between(edges, node, other);
    return joining.length ? [h("li", {}, `${meanings(joining, node.id)} `, recentring(other, project))] : [];
  });
  return h("li", { "data-key": node.id, "data-open": own },
    h("div.graph-name", {}, recentring(node, project)),
    meta(kindOf(node), state && badge(state), sizeOf(node), node.project && named(node.project),
      !isLabel(node) && h("a", { href: own, "aria-label": `Open ${nameOf(node)}` }, "Open")),
    onward.length > 0 && h("details", {}, h("summary", {}, "Some of its own links"), h("ul", {}, onward)));
}

/** @param {Hive.NeighbourPage} page @param {string} [project] */
export function list(page, project) {
  const { centre, neighbours, edges } = page;
  const groups = Map.groupBy(neighbours, (node) => meanings(between(edges, centre, node), centre.id));
  return h("section.panel.graph-list", { "aria-label": "The graph as a list" }, [...groups].map(([words, nodes]) => [
    h("h2", { "data-key": words }, `It ${words}`),
    h("ul", { "data-key": words }, nodes.map((node) => item(node, page, project))),
  ]));
}
