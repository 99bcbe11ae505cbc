// The Trace tab: each event of the last run, in order.
import { byId, fill, html, note, paged, table } from "./dom.js";
import { linkTo } from "./editor.js";
import { count, duration, shorten } from "./format.js";
import { valueOf } from "./path.js";
import { foldedValueView } from "./value.js";

export const TRACE_IS_CUT = "The trace reached its size limit, so the run's later steps are not shown.";

/** @type {(row: import("./flow.js").Row | undefined, event: any) => HTMLElement} */
function whatHappened(row, event) {
  const { retry_attempt: retry, err_routed, handler, fanout_call: call, signature_attempt } = event;
  if (retry) return html("span", { class: "bad" }, `failed; retry ${retry.attempt} of ${retry.count}`);
  if (err_routed) return html("span", { class: "bad" }, `failed; handled by ${shorten(handler, 80)}`);
  if (signature_attempt) return html("span", { class: "bad" }, `signature not met; attempt ${signature_attempt}`);
  if (call) {
    const text = `${shorten(`${call.adapter}.${call.verb}`, 80)} ${call.ok ? "succeeded" : "failed"}`;
    return html("span", { class: call.ok ? "muted" : "bad" }, text);
  }
  return foldedValueView(valueOf(row, event));
}

/**
 * @param {any} event
 * @param {number} number
 * @param {import("./flow.js").Flow} [flow]
 */
function cellsOf(event, number, flow) {
  const row = flow?.find(event.label, event.node_id ?? event.from_node);
  const { duration_ms } = event.fanout_call ?? event;
  return [
    count(number),
    linkTo(row?.place ?? event),
    html("code", {}, shorten(row?.caption ?? event.op, 80)),
    duration_ms !== undefined && duration(duration_ms),
    whatHappened(row, event),
  ];
}

/**
 * @param {any} reply The body of a run's reply.
 * @param {import("./flow.js").Flow} [flow]
 */
export function showTrace({ trace, trace_truncated }, flow) {
  /** @type {(events: any[], first: number) => Node} */
  const render = (events, first) =>
    table(
      "Steps, in the order in which they finished",
      ["#", "Place", "Step", "Time", "Value"],
      events.map((event, index) => cellsOf(event, first + index + 1, flow)),
    );
  fill(
    byId("trace-panel"),
    trace_truncated && note(TRACE_IS_CUT),
    trace?.length ? paged(trace, render) : note(trace ? "No step finished." : "Run the workflow to see its steps."),
  );
}
