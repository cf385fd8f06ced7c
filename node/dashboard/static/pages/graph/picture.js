// Draws a page of the graph. Text is HTML inside the SVG, so the browser wraps and cuts it in any script.

import { h, svg } from "../../shared/dom.js";
import { named } from "../../shared/text.js";
import { graphAround, pageOf } from "./addresses.js";
import { BEND, LABEL, layOut, WIDTH } from "./layout.js";
import { between, isLabel, kindOf, meanings, nameOf, sizeOf, unusualState } from "./meanings.js";

/** @typedef {import("./layout.js").Box} Box */

const LABEL_HEIGHT = 17;
const OPEN_WIDTH = 22;

/** Brings out the edges of the node under the pointer or the focus. @param {Event} event */
function highlight({ type, target, currentTarget }) {
  if (!(target instanceof Element && currentTarget instanceof Element)) return;
  const id = type === "pointerleave" ? null : target.closest(".graph-node")?.getAttribute("data-key");
  for (const edge of currentTarget.querySelectorAll(".graph-edge")) {
    edge.classList.toggle("lit", Boolean(id) && [edge.getAttribute("data-from"), edge.getAttribute("data-to")].includes(id ?? null));
  }
}

/** @param {Box} from @param {Box} to @param {Hive.GraphEdge[]} edges Those between the two. */
function line(from, to, edges) {
  const start = from.x + from.width;
  const [bent, halfway] = [start + BEND, start + BEND / 2];
  const d = from.x === to.x
    ? `M${start} ${from.y + 8}C${bent} ${from.y + 8} ${bent} ${to.y - 8} ${start} ${to.y - 8}`
    : `M${start} ${from.y}C${halfway} ${from.y} ${halfway} ${to.y} ${bent} ${to.y}H${to.x}m-6 -3.5l6 3.5l-6 3.5`;
  const kinds = edges.map(({ kind }) => kind);
  const look = kinds.includes("conflicts") ? "conflict" : kinds.every((kind) => kind === "mentions") ? "guess" : "";
  const attributes = { d, class: `graph-edge ${look}`, "data-from": from.node.id, "data-to": to.node.id };
  return svg("path", attributes, svg("title", {}, `${nameOf(from.node)}\n${meanings(edges, from.node.id)}\n${nameOf(to.node)}`));
}

/** The edges that reach a box from the column before it, under one label. @param {Box[]} column @param {Box} box @param {Hive.GraphEdge[]} all */
function arrivals(column, box, all) {
  const joined = column.map((from) => ({ from, edges: between(all, from.node, box.node) })).filter(({ edges }) => edges.length);
  const words = [...new Set(joined.map(({ from, edges }) => meanings(edges, from.node.id)))].join(", ");
  const place = { x: box.x - LABEL, y: box.y - LABEL_HEIGHT - 1, width: LABEL - 4, height: LABEL_HEIGHT };
  return svg("g", { "data-key": `to ${box.node.id}` },
    joined.map(({ from, edges }) => line(from, box, edges)),
    svg("foreignObject", place, h("div.graph-label", { title: words }, words)));
}

/** @param {Box[]} column @param {Hive.GraphEdge[]} all */
const withinColumn = (column, all) =>
  column.flatMap((from, at) => column.slice(at + 1).map((to) => {
    const edges = between(all, from.node, to.node);
    return edges.length > 0 && line(from, to, edges);
  }));

/** @param {Box} box @param {boolean} isCentre @param {string} [project] */
function drawn({ node, x, y, width, height }, isCentre, project) {
  const [own, top, state] = [pageOf(node), y - height / 2, unusualState(node)];
  const hasOpener = Boolean(own) && !isCentre && !isLabel(node);
  const family = isLabel(node) ? "label" : node.kind === "note" || node.kind === "page" ? "document" : "memory";
  const caption = [state, kindOf(node), !isCentre && sizeOf(node)].filter(Boolean).join(" ");
  const classes = ["graph-node", family, isCentre && "centre", state && "unusual"].filter(Boolean).join(" ");
  // One stop of the Tab key leads into the picture, and the arrow keys move within it.
  const target = { href: isCentre ? own : graphAround(node, project), tabindex: isCentre ? 0 : -1 };
  return svg("g", { class: classes, "data-key": node.id, "data-open": own },
    svg("a", { ...target, class: "graph-box", "aria-label": `${caption}: ${nameOf(node)}` },
      svg("title", {}, nameOf(node)),
      svg("rect", { x, y: top, width, height, rx: isLabel(node) ? 20 : 7 }),
      svg("foreignObject", { x, y: top, width: width - (hasOpener ? OPEN_WIDTH - 8 : 0), height },
        h("div.graph-words", {}, h("div", {}, h("small", {}, caption), " ", named(nameOf(node)))))),
    hasOpener && svg("a", { href: own, class: "graph-open", tabindex: -1, "aria-label": `Open ${nameOf(node)}` },
      svg("title", {}, "Open"),
      svg("rect", { x: x + width - OPEN_WIDTH, y: top, width: OPEN_WIDTH, height }),
      svg("path", { d: `M${x + width - 15} ${y + 4}l8 -8m-6 0h6v6` })));
}

/** @param {Hive.NeighbourPage} page @param {string} [project] */
export function picture(page, project) {
  const { height, middle, near, far } = layOut(page);
  const listeners = { onpointerover: highlight, onpointerleave: highlight, onkeyup: highlight };
  return svg("svg", { class: "graph-picture", viewBox: `0 0 ${WIDTH} ${height}`, role: "group", "aria-label": "The graph", ...listeners },
    near.map((box) => arrivals([middle], box, page.edges)),
    far.map((box) => arrivals(near, box, page.edges)),
    withinColumn(near, page.edges),
    drawn(middle, true, project),
    [...near, ...far].map((box) => drawn(box, false, project)));
}
