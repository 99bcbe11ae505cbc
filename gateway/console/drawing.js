// The graph as SVG. Only the rows near the view are drawn, so a long workflow costs no more than a short one.
import { svg } from "./dom.js";
import { nameOfPlace } from "./editor.js";
import { count, counted, duration, shorten } from "./format.js";
import { isStraight } from "./lanes.js";

/** @typedef {import("./flow.js").Row} Row */
/** @typedef {import("./flow.js").Edge} Edge */

/**
 * @typedef {object} Scene
 * @property {Row[]} rows
 * @property {import("./lanes.js").Bundle[]} bundles
 * @property {number} laneCount
 * @property {import("./path.js").Path} path
 * @property {number} chosen A row's index.
 */

/** @typedef {ReturnType<typeof measure>} Measures In pixels. */

const MARGIN = 12;
const GAP = 14; // Between boxes.
const LINE = 16;
const PADDING = 8;
const CHARACTER = 7.3; // The width of one, in graph.css's font.
const STUB = 46; // Between the boxes and the first lane, with room for a port's name.

/** @param {string} text */
const widthOf = (text) => Math.ceil(text.length * CHARACTER) + 1;

/**
 * In a narrow view, a step's value and time go on a second line.
 * @param {Scene} scene
 * @param {number} viewWidth
 */
export function measure({ laneCount, rows }, viewWidth) {
  const laneWidth = viewWidth < 500 ? 6 : 10;
  const left = MARGIN + (laneCount && STUB + (laneCount - 1) * laneWidth);
  const width = Math.max(viewWidth - left - MARGIN, 0);
  const isStacked = width < 500;
  const height = PADDING + LINE * (isStacked ? 2 : 1);
  const pitch = height + GAP;
  return { left, width, height, pitch, laneWidth, isStacked, viewWidth, fullHeight: GAP + rows.length * pitch };
}

/** @type {(row: Row, measures: Measures) => number} */
const topOf = (row, { pitch }) => GAP + row.index * pitch;

/**
 * What happened at a row, in words.
 * @type {(row: Row, path: Scene["path"]) => string}
 */
export function stateOf(row, { reached, stopped, isWhole }) {
  const visits = reached.get(row);
  const ran = visits?.count && `ran ${counted(visits.count, "time")} in ${duration(visits.ms)}`;
  const other = visits ? "reached" : isWhole ? "not reached" : "";
  return [ran, stopped.get(row)?.kind].filter(Boolean).join(", ") || other;
}

/**
 * The inner svg clips characters that are wider than most.
 * @type {(text: string, kind: string, x: number, y: number, width: number) => SVGElement}
 */
const textAt = (text, kind, x, y, width) =>
  svg(
    "svg",
    { x, y, width: Math.max(width, 0), height: LINE },
    svg("text", { class: kind, y: 12 }, shorten(text, Math.floor(width / CHARACTER))),
  );

/** @type {(row: Row, path: Scene["path"]) => string} */
function timeOf(row, { reached, stopped }) {
  const { count: times = 0, ms = 0 } = reached.get(row) ?? {};
  return stopped.get(row)?.kind ?? (times > 1 ? `${count(times)} times, ${duration(ms)}` : times ? duration(ms) : "");
}

/**
 * Values line up, unless a long caption needs the room.
 * @type {(row: Row, path: Scene["path"], measures: Measures) => SVGElement[]}
 */
function drawStep(row, path, { width, height, isStacked }) {
  const [value, time] = [path.reached.get(row)?.value ?? "", timeOf(row, path)];
  const timeLeft = width - widthOf(time) - PADDING;
  const wanted = Math.max(widthOf(row.caption) + 2 * PADDING, width * 0.5);
  const valueLeft = isStacked ? PADDING : Math.min(wanted, timeLeft - Math.min(widthOf(value), width * 0.2) - PADDING);
  const [top, bottom] = [PADDING / 2, height - LINE - PADDING / 2];
  return [
    svg("rect", { width, height, rx: 4 }),
    textAt(row.caption, "caption", PADDING, top, (isStacked ? width : valueLeft) - 2 * PADDING),
    textAt(value, "result", valueLeft, bottom, timeLeft - valueLeft - PADDING),
    textAt(time, "time", timeLeft, bottom, widthOf(time)),
  ];
}

/** @type {(row: Row, measures: Measures) => SVGElement[]} */
function drawLabel(row, measures) {
  const { height } = measures;
  const width = Math.min(widthOf(row.caption) + 4 * PADDING, measures.width);
  return [
    svg("rect", { width, height, rx: 12 }),
    textAt(row.caption, "caption", 2 * PADDING, (height - LINE) / 2, width - 4 * PADDING),
  ];
}

/** @type {(row: Row, scene: Scene, measures: Measures) => SVGElement} */
function drawRow(row, { path, chosen, rows }, measures) {
  const state = path.stopped.get(row)?.kind ?? (path.reached.has(row) ? "reached" : path.isWhole ? "missed" : "");
  const value = path.reached.get(row)?.value;
  const words = [row.op ? nameOfPlace(row.place) : "label", row.caption, stateOf(row, path), value && `value ${value}`];
  const attributes = {
    id: `row-${row.index}`,
    class: `${row.op ? "step" : "label"} ${state}`,
    transform: `translate(${measures.left} ${topOf(row, measures)})`,
    role: "option",
    "aria-label": words.flatMap((word) => (word ? shorten(word, 200) : [])).join(", "),
    "aria-selected": row.index === chosen,
    "aria-posinset": row.index + 1,
    "aria-setsize": rows.length,
  };
  return svg("g", attributes, ...(row.op ? drawStep(row, path, measures) : drawLabel(row, measures)));
}

/** @type {(edge: Edge, scene: Scene, line: string, head: string, name: SVGElement | false) => SVGElement} */
function drawArrow(edge, { path, chosen }, line, head, name) {
  const marks = `${path.taken.has(edge) ? "taken" : ""} ${edge.from.index === chosen ? "chosen" : ""}`;
  const attributes = { class: `edge ${marks}`, "data-port": edge.port };
  return svg("g", attributes, svg("path", { d: line }), svg("path", { class: "head", d: head }), name);
}

/** @type {(edge: Edge, scene: Scene, measures: Measures) => SVGElement} */
function drawStraight(edge, scene, measures) {
  const [x, y] = [measures.left + 22, topOf(edge.to, measures)];
  const name = edge.port !== "next" && svg("text", { x: x + 8, y: y - 4 }, edge.port);
  return drawArrow(edge, scene, `M${x} ${y - GAP}V${y - 5}`, `M${x} ${y}l-4 -6h8z`, name);
}

/**
 * An edge leaves low on its row, and arrives higher on the other.
 * @type {(edge: Edge, lane: number, isNamed: boolean, scene: Scene, measures: Measures) => SVGElement}
 */
function drawDetour(edge, lane, isNamed, scene, measures) {
  const { left, height, laneWidth } = measures;
  const x = left - STUB - lane * laneWidth;
  const from = topOf(edge.from, measures) + height - 5;
  const to = topOf(edge.to, measures) + (edge.to.op ? 8 : height / 2);
  const bend = to > from ? 4 : -4;
  const line = `M${left} ${from}H${x + 4}q-4 0 -4 ${bend}V${to - bend}q0 ${bend} 4 ${bend}H${left - 5}`;
  const name = isNamed && svg("text", { x: left - STUB + 3, y: to - 5 }, edge.port);
  return drawArrow(edge, scene, line, `M${left} ${to}l-6 -4v8z`, name);
}

/**
 * Where many edges overlap, one stands for each look that they have, and the path is drawn last.
 * @type {(scene: Scene, measures: Measures, first: number, last: number) => SVGElement[]}
 */
function drawDetours(scene, measures, first, last) {
  /** @param {Row} row */
  const side = ({ index }) => (index < first ? "above" : index > last ? "below" : index);
  /** @param {Edge} edge */
  const weight = (edge) => 2 * Number(edge.from.index === scene.chosen) + Number(scene.path.taken.has(edge));
  const distinct = new Map();
  for (const { edges, top, bottom, lane } of scene.bundles) {
    if (bottom < first || top > last) continue;
    const isNamed = edges.every(({ port }) => port === edges[0].port && port !== "next");
    for (const edge of edges)
      distinct.set(`${lane} ${side(edge.from)} ${side(edge.to)} ${weight(edge)}`, { edge, lane, isNamed });
  }
  return [...distinct.values()]
    .sort((a, b) => weight(a.edge) - weight(b.edge))
    .map(({ edge, lane, isNamed }) => drawDetour(edge, lane, isNamed, scene, measures));
}

/**
 * Draws the rows from `first` to `last`, and the chosen one, which a screen reader may ask for at any time.
 * @type {(scene: Scene, measures: Measures, first: number, last: number) => SVGElement[]}
 */
export function draw(scene, measures, first, last) {
  const rows = scene.rows.slice(first, last + 1);
  const straight = rows.flatMap(({ edges }) =>
    edges.filter(isStraight).map((edge) => drawStraight(edge, scene, measures)),
  );
  const shown = new Set([...rows, ...scene.rows.slice(scene.chosen, scene.chosen + 1)]);
  return [
    svg("g", { "aria-hidden": true }, ...straight, ...drawDetours(scene, measures, first, last)),
    ...Array.from(shown, (row) => drawRow(row, scene, measures)),
  ];
}
