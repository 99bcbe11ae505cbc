// The path that a run took through a flow. A trace has no event for a step that failed, for an Err, or for most
// loops, so those are worked out from the events around them.
import { causeOf, failuresOf } from "./failures.js";

/** @typedef {import("./flow.js").Row} Row */
/** @typedef {import("./flow.js").Edge} Edge */
/** @typedef {import("./flow.js").Flow} Flow */

/**
 * @typedef {object} Visits
 * @property {number} count How often the step succeeded.
 * @property {number} ms In all, with the labels that it entered.
 * @property {string} [value] The last one, as JSON.
 */

/**
 * @typedef {object} Path
 * @property {Map<Row, Visits>} reached
 * @property {Set<Edge>} taken
 * @property {boolean} isWhole Whether a row that is not in `reached` is known to have been missed.
 * @property {Map<Row, {kind: "failed" | "denied", reason: string}>} stopped
 */

/** @returns {Path} */
export const emptyPath = () => ({ reached: new Map(), taken: new Set(), stopped: new Map(), isWhole: false });

/**
 * A compact `if` has no result, so its condition stands in.
 * @type {(row: Row | undefined, event: any) => string}
 */
export const valueOf = (row, event) => (row?.isInline ? String(event.branch.condition) : event.out);

/** @type {(path: Path, row: Row) => Visits} */
function reach(path, row) {
  const visits = path.reached.get(row) ?? { count: 0, ms: 0 };
  path.reached.set(row, visits);
  return visits;
}

/** @type {(path: Path, row: Row, port: string) => Row | undefined} */
function take(path, row, port) {
  const edge = row.edges.find((candidate) => candidate.port === port);
  if (!edge) return undefined;
  path.taken.add(edge);
  reach(path, edge.to);
  return edge.to;
}

/** @type {(path: Path, flow: Flow, row: Row, event: any) => void} */
function followHandler(path, flow, row, event) {
  const handler = flow.find(event.handler);
  let err = take(path, row, "err"); // Otherwise it is one that the label has passed.
  for (let before = row; !err && before.op; before = flow.rows[before.index - 1])
    if (before.op === "Err" && before.edges.some(({ to }) => to === handler)) err = before;
  if (err) take(path, err, "handler");
}

/** @type {(path: Path, flow: Flow, event: any) => void} */
function followEvent(path, flow, event) {
  const row = flow.find(event.label, event.node_id ?? event.from_node);
  if (!row) return;
  const visits = reach(path, row);
  if (event.err_routed) {
    followHandler(path, flow, row, event);
  } else if (event.retry_attempt) {
    take(path, row, "retry");
  } else if (!event.fanout_call && !event.signature_attempt) {
    Object.assign(visits, { count: visits.count + 1, ms: visits.ms + event.duration_ms, value: valueOf(row, event) });
    take(path, row, event.branch?.port ?? event.port_taken);
  }
}

/**
 * An Err that was reached by a `next` edge was passed, and a Call enters its label. A loop, or an If that never
 * finished, is taken to have entered those of its labels that ran.
 * @type {(path: Path, row: Row, passed: Set<Row>) => void}
 */
function followUnrecorded(path, row, passed) {
  const isRecorded = row.op === "If" && path.reached.get(row)?.count;
  if (!row.op || (row.op === "Err" && passed.has(row))) take(path, row, "next");
  for (const edge of row.edges) {
    const entersLabel = !edge.to.op && edge.port !== "handler";
    if (entersLabel && !isRecorded && path.reached.has(edge.to)) path.taken.add(edge);
    if (path.taken.has(edge) && edge.port !== "err") passed.add(edge.to);
  }
}

/**
 * The last failure names its label, line and op. Of several such steps, it is the last that was reached.
 * @type {(path: Path, flow: Flow, failure: any) => Row | undefined}
 */
function findLastFailure(path, flow, { label, op, data }) {
  const steps = flow.rows.filter((row) => row.label === label && row.op === op && row.place.lineno === data?.lineno);
  return steps.findLast((step) => path.reached.has(step)) ?? steps[0];
}

/**
 * The last failure is looked for apart from the others, since a trajectory may end before the run does.
 * @type {(path: Path, flow: Flow, body: any) => void}
 */
function markStops(path, flow, body) {
  /** @type {(row: Row | undefined, reason: string, isDenial: unknown) => void} */
  const stop = (row, reason, isDenial) => {
    if (row) path.stopped.set(row, { kind: isDenial ? "denied" : "failed", reason });
  };
  for (const { data, message } of body.detail?.policy_errors ?? [])
    stop(flow.find(data.label_id, data.node_id), message, true);
  for (const { label, node, message, denied } of failuresOf(body)) stop(flow.find(label, node), message, denied);
  const last = findLastFailure(path, flow, body.error_structured ?? {});
  if (last && !path.stopped.has(last)) stop(last, causeOf(body), body.error_structured.data?.denied);
}

/**
 * @param {Flow} flow
 * @param {any} body Of a run's reply.
 */
export function pathOf(flow, body) {
  const path = { ...emptyPath(), isWhole: Boolean(body.trace) && !body.trace_truncated };
  const { stack = [], op } = body.error_structured ?? {};
  // The op CALL means that the innermost label could not be entered.
  const entered = new Set([body.label, ...(op === "CALL" ? stack.slice(0, -1) : stack)]);
  for (const { label } of [...(body.trace ?? []), ...failuresOf(body)]) entered.add(label);
  for (const row of flow.rows) if (!row.op && entered.has(row.label)) reach(path, row);
  for (const event of body.trace ?? []) followEvent(path, flow, event);
  const passed = new Set();
  for (const row of flow.rows) if (path.reached.has(row)) followUnrecorded(path, row, passed);
  markStops(path, flow, body);
  return path;
}
