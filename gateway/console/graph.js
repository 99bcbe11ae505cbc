// The Graph tab: scrolling, choosing a row, and what is known of the chosen one.
import { byId, fill, html, setAttributes, svg } from "./dom.js";
import { draw, measure, stateOf } from "./drawing.js";
import { goTo, isInEditor, linkTo, nameOfPlace } from "./editor.js";
import { shorten } from "./format.js";
import { routeEdges } from "./lanes.js";
import { emptyPath } from "./path.js";
import { valueView } from "./value.js";

const ROWS_BEYOND_VIEW = 20;

const view = byId("graph");
const canvas = svg("svg", { role: "presentation" });

/** @type {import("./drawing.js").Scene} */
let scene = { rows: [], bundles: [], laneCount: 0, path: emptyPath(), chosen: 0 };

const measures = () => measure(scene, view.clientWidth);

function redraw() {
  if (!view.clientWidth) return;
  const sizes = measures();
  setAttributes(canvas, { width: sizes.viewWidth, height: sizes.fullHeight });
  const first = Math.max(Math.floor(view.scrollTop / sizes.pitch) - ROWS_BEYOND_VIEW, 0);
  const last = Math.ceil((view.scrollTop + view.clientHeight) / sizes.pitch) + ROWS_BEYOND_VIEW;
  fill(canvas, ...draw(scene, sizes, first, last));
}

/** @param {import("./flow.js").Row} row */
function showDetails(row) {
  const value = scene.path.reached.get(row)?.value;
  const reason = scene.path.stopped.get(row)?.reason;
  const ways = row.edges
    .filter(({ port }) => port !== "next")
    .map(({ port, to }) => `${port} → ${to.op ? nameOfPlace(to.place) : shorten(to.caption, 80)}`);
  const facts = [stateOf(row, scene.path), ...ways].map((fact) => fact && html("span", { class: "muted" }, fact));
  fill(
    byId("step"),
    html("p", { class: "bar" }, linkTo(row.place), html("code", {}, shorten(row.caption, 1000)), ...facts),
    reason && html("p", { class: "bad" }, shorten(reason, 1000)),
    value && valueView(value),
  );
}

function revealChosen() {
  const { pitch, fullHeight } = measures();
  setAttributes(canvas, { height: fullHeight });
  const top = scene.chosen * pitch;
  view.scrollTop = Math.min(Math.max(view.scrollTop, top + 1.5 * pitch - view.clientHeight), top);
  redraw();
}

/** @param {number} index */
function choose(index) {
  scene.chosen = Math.min(Math.max(index, 0), scene.rows.length - 1);
  showDetails(scene.rows[scene.chosen]);
  revealChosen();
  view.setAttribute("aria-activedescendant", `row-${scene.chosen}`);
}

function goToChosen() {
  const { place } = scene.rows[scene.chosen];
  if (isInEditor(place)) goTo(place);
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const page = Math.max(Math.floor(view.clientHeight / measures().pitch) - 1, 1);
  /** @type {Record<string, number>} */
  const moves = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity };
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter") goToChosen();
  else if (event.key in moves) choose(scene.chosen + moves[event.key]);
  else return;
  event.preventDefault();
}

/**
 * Starts at the step where the run last stopped, if it did.
 * @param {import("./flow.js").Row[]} rows
 * @param {import("./path.js").Path} path
 * @param {string} remark
 */
export function showGraph(rows, path, remark) {
  scene = { rows, ...routeEdges(rows), path, chosen: 0 };
  fill(byId("graph-note"), remark);
  view.hidden = byId("step").hidden = rows.length === 0;
  fill(canvas);
  fill(byId("step"));
  if (!rows.length) return;
  const index = [...path.stopped.keys()].at(-1)?.index ?? 1;
  const { pitch, fullHeight } = measures();
  setAttributes(canvas, { height: fullHeight });
  view.scrollTop = index * pitch - view.clientHeight / 2;
  choose(index);
}

/** @param {string} reason */
export const showNoGraph = (reason) => showGraph([], emptyPath(), reason);

export function startGraph() {
  view.append(canvas);
  view.addEventListener("scroll", redraw);
  view.addEventListener("keydown", onKey);
  view.addEventListener("click", (event) => {
    const row = /** @type {Element} */ (event.target).closest("[role=option]");
    if (row) choose(Number(row.getAttribute("aria-posinset")) - 1);
    if (row && event.detail === 2) goToChosen();
  });
  byId("graph-panel").addEventListener("shown", revealChosen);
  new ResizeObserver(redraw).observe(view);
}
