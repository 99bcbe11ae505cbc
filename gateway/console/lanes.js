// Routes for the edges that do not just lead to the row below. They run beside the column, in lanes.

/** @typedef {import("./flow.js").Edge} Edge */

/**
 * The edges to one row, which merge.
 * @typedef {{edges: Edge[], top: number, bottom: number, lane: number}} Bundle
 */

/** Past this, bundles share the outermost lane. */
const LANES_MAX = 10;

/** @param {Edge} edge */
export const isStraight = ({ from, to, port }) =>
  to.index === from.index + 1 && to.op !== "" && port !== "err" && port !== "retry";

/** @param {Edge[]} edges */
function bundle(edges) {
  /** @type {Map<number, Bundle>} */
  const bundles = new Map();
  for (const edge of edges) {
    const to = edge.to.index;
    const merged = bundles.get(to) ?? { edges: [], top: to, bottom: to, lane: 0 };
    merged.edges.push(edge);
    merged.top = Math.min(merged.top, edge.from.index);
    merged.bottom = Math.max(merged.bottom, edge.from.index);
    bundles.set(to, merged);
  }
  return [...bundles.values()];
}

/**
 * Those that end first choose first, so a short one lies inside a long one and they do not cross.
 * @param {import("./flow.js").Row[]} rows
 * @returns {{bundles: Bundle[], laneCount: number}}
 */
export function routeEdges(rows) {
  const bundles = bundle(rows.flatMap((row) => row.edges.filter((edge) => !isStraight(edge))));
  /** @type {number[]} */
  const busyUntil = [];
  for (const each of bundles.sort((a, b) => a.bottom - b.bottom || b.top - a.top)) {
    const free = busyUntil.findIndex((bottom) => bottom <= each.top);
    each.lane = free >= 0 ? free : Math.min(busyUntil.length, LANES_MAX - 1);
    busyUntil[each.lane] = each.bottom;
  }
  return { bundles, laneCount: busyUntil.length };
}
