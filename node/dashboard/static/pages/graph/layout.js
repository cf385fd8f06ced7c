// Places a page of the graph in three columns: the centre, its neighbours, and what they lead to.
//
// Each node has a row of its column to itself, and the label of its edges sits in that row, before it. So nothing can
// overlap, and the same graph is always drawn in the same way.

import { between } from "./meanings.js";

/** @typedef {{node: Hive.GraphNode, x: number, y: number, width: number, height: number}} Box Its `y` is its middle. */

export const WIDTH = 840;
// Between two columns, edges first bend towards their rows, and then run straight under their labels.
const [NEAR_BEND, FAR_BEND] = [32, 54];
export const LABEL = 98;
const CENTRE = { width: 130, height: 104 };
const [ROW, BOX_HEIGHT, MARGIN] = [54, 46, 4];

/** @param {number[]} values */
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / Math.max(values.length, 1);

/**
 * Moves heights, which are in order, as little as it takes to give each a row.
 * @param {number[]} wished @param {number} height
 */
function separated(wished, height) {
  let previous = -ROW / 2;
  const pushedDown = wished.map((y) => (previous = Math.max(y, previous + ROW)));
  return pushedDown.map((y, at) => Math.min(y, height - (wished.length - at - 0.5) * ROW));
}

/** @param {Hive.NeighbourPage} page */
export function layOut({ centre, neighbours, beyond, edges }) {
  const height = Math.max(neighbours.length, beyond.length, 2) * ROW + MARGIN;
  const [nearX, gap] = [MARGIN + CENTRE.width + NEAR_BEND + LABEL, FAR_BEND + LABEL];
  // With nothing beyond, there is still room for the edges that join two neighbours.
  const width = beyond.length ? (WIDTH - MARGIN - nearX - gap) / 2 : WIDTH - nearX - gap;
  const near = neighbours.map((node, at) =>
    ({ node, x: nearX, y: ((at + 0.5) * height) / neighbours.length, width, height: BOX_HEIGHT }));
  const wished = beyond
    .map((node) => ({ node, y: mean(near.filter((box) => between(edges, box.node, node).length).map((box) => box.y)) }))
    .sort((one, other) => one.y - other.y);
  const rows = separated(wished.map(({ y }) => y), height);
  const far = wished.map(({ node }, at) => ({ node, x: nearX + width + gap, y: rows[at] ?? 0, width, height: BOX_HEIGHT }));
  return { height, middle: { node: centre, x: MARGIN, y: height / 2, ...CENTRE }, near, far };
}
