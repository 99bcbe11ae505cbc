// Diagnostics, policy errors and failures, in one form: what is wrong, where, and what to do about it.
import { html, paged } from "./dom.js";
import { shorten } from "./format.js";

/** @typedef {import("./editor.js").Place & {source?: string, source_offset?: number}} Excerpt */
/** @typedef {(place: Excerpt) => import("./dom.js").Child} Locator Names a place, perhaps as a link. */

/**
 * @typedef {object} Problem
 * @property {"error" | "warning" | "denied"} kind
 * @property {string} message
 * @property {string} [code]
 * @property {string} [advice]
 * @property {Excerpt} place
 */

export const ADAPTER_ERROR = "RUNTIME_ADAPTER_ERROR";

const MESSAGE_MAX = 2000;

/**
 * What would let a call through, by how its message starts.
 * @type {[string, string][]}
 */
const ADVICE = [
  ["adapter blocked", "Your grant does not have this adapter. The Usage tab lists those that it has."],
  ["adapter not registered", "This adapter is not available to you. The Usage tab lists those that are."],
  ["http host blocked by allowlist", "The operator can add this host and port to your allow_hosts."],
  ["http host blocked", "Calls go only to public addresses, and to the networks that the operator has listed."],
  ["http redirect refused", "Call the final address directly."],
  ["http response withheld", "A response that repeats a secret is never passed to a workflow."],
  ["bridge has no endpoint", "The operator can add the endpoint."],
  ["storage quota exceeded", "Delete data or finished jobs, or ask the operator for a larger storage_bytes."],
  ["subagent_budget exceeded", "Make fewer tool calls, or raise the budget as far as your grant allows."],
];

/**
 * @param {string} message
 * @param {string} code
 * @param {Excerpt & {denied?: boolean}} data As in a reply's `error_structured`.
 * @returns {Problem}
 */
export function fromFailure(message, code, data = {}) {
  const advice = code === ADAPTER_ERROR ? ADVICE.find(([start]) => message.startsWith(start))?.[1] : undefined;
  return { kind: data.denied ? "denied" : "error", message, code, advice, place: data };
}

/** @type {(diagnostic: any) => Problem} */
export const fromDiagnostic = (diagnostic) => ({
  kind: diagnostic.severity,
  message: diagnostic.message,
  code: diagnostic.code,
  advice: diagnostic.suggestion,
  place: { ...diagnostic, ...diagnostic.span },
});

/** @type {(error: any) => Problem} */
export const fromPolicyError = ({ message, code, data }) => ({ kind: "denied", message, code, place: data });

/** @param {Excerpt} place */
function excerptView({ source = "", source_offset = 0, col_start = 0, col_end = 0 }) {
  const points = Array.from(source);
  const [from, to] = [col_start, col_end].map((column) => Math.max(column - source_offset, 0));
  const [before, marked, after] = [points.slice(0, from), points.slice(from, to), points.slice(to)].map((part) =>
    part.join(""),
  );
  return html("pre", {}, before.trimStart(), marked && html("mark", {}, marked), after);
}

/** @type {(problem: Problem, locate: Locator) => HTMLElement} */
const problemView = ({ kind, message, code, advice, place }, locate) =>
  html(
    "li",
    { class: kind },
    html("p", { class: "bar" }, html("strong", {}, kind), locate(place), html("code", { class: "muted" }, code)),
    html("p", {}, shorten(message, MESSAGE_MAX)),
    place.source && excerptView(place),
    advice && html("p", { class: "muted" }, advice),
  );

/** @type {(problems: Problem[], locate: Locator) => import("./dom.js").Child} */
export const problemList = (problems, locate) =>
  problems.length > 0 &&
  paged(problems, (page) => html("ul", { class: "problems" }, ...page.map((problem) => problemView(problem, locate))));
