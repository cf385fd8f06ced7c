// Draws a page of the graph. Text is HTML inside the SVG, so the browser wraps and cuts it in any script.

import { h, svg } from "../../shared/dom.js";
import { named } from "../../shared/text.js";
import { graphAround, pageOf } from "./addresses.js";
import { LABEL, layOut, WIDTH } from "./layout.js";
import { between, isLabel, kindOf, meaning, meanings, nameOf, sizeOf, unusualState } from "./meanings.js";

/** @typedef {import("./layout.js").Box} Box */
/** @typedef {{from: Box, to: Box, edges: Hive.GraphEdge[]}} Join The edges between two boxes, which are drawn as one. */

const LABEL_HEIGHT = 17;
const [OPEN_WIDTH, LOOP] = [22, 34];
// More edges than this, beyond one for each box, make a tangle.
const FURTHER_EDGES = 14;

/** Brings out the edges of the node under the pointer or the focus. @param {Event} event */
function highlight({ type, target, currentTarget }) {
  if (!(target instanceof Element && currentTarget instanceof Element)) return;
  const id = type === "pointerleave" ? null : target.closest(".graph-node")?.getAttribute("data-key");
  for (const edge of currentTarget.querySelectorAll(".graph-edge")) {
    edge.classList.toggle("lit", Boolean(id) && [edge.getAttribute("data-from"), edge.getAttribute("data-to")].includes(id ?? null));
  }
}

/**
 * What joins a box to those of a column, the closest first.
 * @param {Box[]} column @param {Box} to @param {Hive.GraphEdge[]} all @returns {Join[]}
 */
const joins = (column, to, all) =>
  column
    .map((from) => ({ from, to, edges: between(all, from.node, to.node) }))
    .filter(({ edges }) => edges.length)
    .sort((one, other) => Math.abs(one.from.y - to.y) - Math.abs(other.from.y - to.y));

/** @param {Box} from @param {Box} to */
function course(from, to) {
  const [start, bent] = [from.x + from.width, to.x - LABEL];
  if (from.x === to.x) return `M${start} ${from.y + 9}C${start + LOOP} ${from.y + 9} ${start + LOOP} ${to.y - 9} ${start} ${to.y - 9}`;
  const halfway = (start + bent) / 2;
  return `M${start} ${from.y}C${halfway} ${from.y} ${halfway} ${to.y} ${bent} ${to.y}H${to.x}m-6 -3.5l6 3.5l-6 3.5`;
}

/** @param {Join} join @param {boolean} isFaint Whether it is pale until one of its ends is pointed at. */
function line({ from, to, edges }, isFaint) {
  const kinds = edges.map(({ kind }) => kind);
  const look = kinds.includes("conflicts") ? "conflict" : kinds.every((kind) => kind === "mentions") && "guess";
  const classes = ["graph-edge", look, isFaint && "faint"].filter(Boolean).join(" ");
  return svg("path", { d: course(from, to), class: classes, "data-from": from.node.id, "data-to": to.node.id },
    svg("title", {}, `${nameOf(from.node)}\n${meanings(edges, from.node.id)}\n${nameOf(to.node)}`));
}

/**
 * What the edges that reach a box mean: the first above their line, and any others below it.
 * @param {Box} box @param {Join[]} arriving
 */
function labels({ node, x, y }, arriving) {
  const [first, ...others] = new Set(arriving.flatMap(({ from, edges }) => edges.map((edge) => meaning(edge, from.node.id))));
  const place = { x: x - LABEL, width: LABEL - 5, height: LABEL_HEIGHT, "data-key": node.id };
  return [first, others.join(", ")].map((words, at) => words &&
    svg("foreignObject", { ...place, y: at ? y + 1 : y - LABEL_HEIGHT - 1 },
      h("div.graph-label", { title: words }, words)));
}

/** @param {Box} box @param {boolean} isCentre @param {string} [project] */
function drawn({ node, x, y, width, height }, isCentre, project) {
  const [own, top, state] = [pageOf(node), y - height / 2, unusualState(node)];
  const hasOpener = Boolean(own) && !isCentre && !isLabel(node);
  const family = isLabel(node) ? "label" : node.kind === "note" || node.kind === "page" ? "document" : "memory";
  const caption = [state ? `${state} ${kindOf(node)}` : kindOf(node), !isCentre && sizeOf(node)].filter(Boolean).join(" · ");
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

/** @param {boolean} isCrowded */
const help = (isCrowded) =>
  h("p.quiet.graph-help", {},
    "Edges read from left to right. A dashed one is a name found in the text, and a loop joins two neighbours. ",
    isCrowded && "Most are pale because there are so many, so point at a box to bring out its own. ",
    "Click a box to centre on it, or its arrow to open it. The arrow keys move, Enter centres and O opens.");

/** @param {Hive.NeighbourPage} page @param {string} [project] */
export function picture(page, project) {
  const { height, middle, near, far } = layOut(page);
  const arrivals = [
    ...near.map((box) => ({ box, arriving: joins([middle], box, page.edges) })),
    ...far.map((box) => ({ box, arriving: joins(near, box, page.edges) })),
  ];
  // One edge is enough to show why a box is there.
  const needed = arrivals.flatMap(({ arriving }) => arriving.slice(0, 1));
  const further = [
    ...arrivals.flatMap(({ arriving }) => arriving.slice(1)),
    ...near.flatMap((box, at) => joins(near.slice(0, at), box, page.edges)),
  ];
  const isCrowded = further.length > FURTHER_EDGES;
  const listeners = { onpointerover: highlight, onpointerleave: highlight, onkeyup: highlight };
  return h("div.panel.graph-canvas", {},
    svg("svg", { class: "graph-picture", viewBox: `0 0 ${WIDTH} ${height}`, role: "group", "aria-label": "The graph", ...listeners },
      needed.map((join) => line(join, false)),
      further.map((join) => line(join, isCrowded)),
      arrivals.map(({ box, arriving }) => labels(box, arriving)),
      drawn(middle, true, project),
      arrivals.map(({ box }) => drawn(box, false, project))),
    help(isCrowded));
}
