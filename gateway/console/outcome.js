// What came of a run, a validation or a job.
import { refusalOf } from "./api.js";
import { fill, html } from "./dom.js";
import { causeOf, failuresOf } from "./failures.js";
import { counted, duration, shorten } from "./format.js";
import { ADAPTER_ERROR, fromDiagnostic, fromFailure, fromPolicyError, problemList } from "./problems.js";
import { valueView } from "./value.js";

/** @typedef {import("./problems.js").Problem} Problem */

/**
 * @typedef {object} Outcome
 * @property {"good" | "bad" | "plain"} tone
 * @property {string} headline
 * @property {string} [value] As JSON.
 * @property {Problem[]} [problems]
 * @property {(string | false | undefined)[]} [remarks]
 */

/** @type {(body: any) => Outcome} */
function ofDiagnostics(body) {
  /** @type {Problem[]} */
  const problems = body.diagnostics.map(fromDiagnostic);
  const errors = problems.filter(({ kind }) => kind === "error");
  const warnings = problems.filter(({ kind }) => kind !== "error");
  const valid = warnings.length ? `Valid, with ${counted(warnings.length, "warning")}` : "Valid";
  return {
    tone: body.ok ? "good" : "bad",
    headline: body.ok ? valid : `Does not compile: ${counted(errors.length, "error")}`,
    problems: [...errors, ...warnings],
    remarks: [body.diagnostics_truncated && "There are more problems than the service lists."],
  };
}

/** @type {(body: any) => Outcome} */
const ofPolicy = (body) => ({
  tone: "bad",
  headline: "Denied by policy: nothing ran",
  problems: body.policy_errors.map(fromPolicyError),
  remarks: ["Your grant forbids these steps, whether or not a run would reach them."],
});

/**
 * The calls that failed without ending the run, because an Err took over. Each is listed once.
 * @param {any} body
 * @param {string} [fatal] The message that did end it.
 * @returns {Problem[]}
 */
function survivedFailures(body, fatal) {
  const problems = new Map();
  for (const { message, place, isCall, denied } of failuresOf(body)) {
    if (!isCall || message === fatal) continue;
    const problem = fromFailure(message, ADAPTER_ERROR, place);
    const kind = denied ? "denied" : "warning";
    problems.set(`${place.lineno} ${message}`, { ...problem, kind, message: `${message}. An Err step handled this.` });
  }
  return [...problems.values()];
}

/** @type {(body: any) => Outcome["remarks"]} */
const remarksOnRun = ({ withheld, trace_id }) => [
  withheld && `The context firewall withheld ${shorten(withheld.join(", "), 2000)}.`,
  trace_id && `Trace id ${trace_id}`,
];

/** @type {(body: any) => Outcome} */
function ofFailure(body) {
  const { code, data } = body.error_structured ?? {};
  const problem = fromFailure(causeOf(body), code, data);
  return {
    tone: "bad",
    headline: problem.kind === "denied" ? "A call was denied" : "Failed",
    problems: [problem, ...survivedFailures(body, problem.message)],
    remarks: remarksOnRun(body),
  };
}

/** @type {(body: any) => Outcome} */
const ofSuccess = (body) => ({
  tone: "good",
  headline: `Succeeded in ${duration(body.duration_ms)}`,
  value: body.out,
  problems: survivedFailures(body),
  remarks: remarksOnRun(body),
});

/** @type {(reply: import("./api.js").Reply) => Outcome} */
export function outcomeOf(reply) {
  const body = reply.body.detail?.policy_errors ? reply.body.detail : reply.body;
  if (body.policy_errors) return ofPolicy(body);
  if (body.diagnostics) return ofDiagnostics(body);
  if (body.ok === true) return ofSuccess(body);
  if (body.ok === false) return ofFailure(body);
  const problems = [fromFailure(refusalOf(reply), body.code)];
  return { tone: "bad", headline: reply.status ? `Not served: status ${reply.status}` : "No answer", problems };
}

/**
 * @param {Outcome} outcome
 * @param {HTMLElement} headline
 * @param {HTMLElement} body
 * @param {import("./problems.js").Locator} locate
 */
export function showOutcome({ tone, headline: text, value, problems = [], remarks = [] }, headline, body, locate) {
  fill(headline, text).className = `headline ${tone}`;
  fill(
    body,
    problemList(problems, locate),
    value && valueView(value),
    ...remarks.map((remark) => remark && html("p", { class: "muted" }, remark)),
  );
  body.scrollTop = 0;
}
