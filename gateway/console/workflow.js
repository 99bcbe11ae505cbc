// Validating, running and enqueueing what is in the editor.
import { ask, pause, RUN_VALUES } from "./api.js";
import { byId, fieldById } from "./dom.js";
import { linkTo } from "./editor.js";
import { flowOf } from "./flow.js";
import { showGraph, showNoGraph } from "./graph.js";
import { stringifyWith } from "./json.js";
import { outcomeOf, showOutcome } from "./outcome.js";
import { pathOf } from "./path.js";
import { fromDiagnostic, problemList } from "./problems.js";
import { chooseTab } from "./tabs.js";
import { showTrace, TRACE_IS_CUT } from "./trace.js";

/** @typedef {(more?: object) => string} Request The inputs as they were at one moment, as a request's body. */

/** @param {import("./outcome.js").Outcome} outcome */
const show = (outcome) => showOutcome(outcome, byId("headline"), byId("outcome-body"), linkTo);

/**
 * Parsing only checks the frame. Its own text is sent, so no number in it changes.
 * @param {string} frame
 */
function problemWithFrame(frame) {
  try {
    JSON.parse(frame);
    return frame.startsWith("{") ? "" : 'Write it like {"name": "value"}.';
  } catch (error) {
    return /** @type {SyntaxError} */ (error).message;
  }
}

/** @returns {Request | undefined} */
function readInputs() {
  const frame = fieldById("frame").value.trim() || "{}";
  const message = problemWithFrame(frame);
  byId("frame").setAttribute("aria-invalid", String(Boolean(message)));
  if (message) {
    show({
      tone: "bad",
      headline: "The frame is not a JSON object",
      problems: [{ kind: "error", message, place: {} }],
    });
    byId("frame").focus();
    return undefined;
  }
  const fields = {
    code: fieldById("code").value,
    strict: fieldById("strict").checked,
    label: fieldById("label").value.trim() || undefined,
  };
  return (more) => stringifyWith({ ...fields, ...more }, "frame", frame);
}

/**
 * A rate quota that the run has just used up is full again in a second.
 * @param {Request} request
 */
async function compile(request) {
  const reply = await ask("/compile", { post: request() });
  if (reply.status !== 429) return reply;
  await pause(1000);
  return ask("/compile", { post: request() });
}

/**
 * Draws the workflow, with what a reply says of its steps.
 * @param {Request} request
 * @param {any} body
 * @returns {Promise<any[]>} The compiler's warnings.
 */
async function showSteps(request, body) {
  const compiled = await compile(request);
  const flow = compiled.body.ir && flowOf(compiled.body.ir);
  showTrace(body, flow);
  if (!flow) {
    showNoGraph(`There is no graph. ${outcomeOf(compiled).headline}.`);
    return [];
  }
  const remark = body.trace_truncated ? TRACE_IS_CUT : flow.rows.length ? "" : "The workflow has no steps.";
  showGraph(flow.rows, pathOf(flow, body), remark);
  return compiled.body.diagnostics;
}

/**
 * The run goes first, so that drawing never takes the last of a rate quota from it.
 * @param {Request} request
 */
async function run(request) {
  const reply = await ask("/run", { post: request({ trace: true, trajectory: true }), verbatim: RUN_VALUES });
  show(outcomeOf(reply));
  const warnings = await showSteps(request, reply.body);
  const list = reply.status === 200 && problemList(warnings.map(fromDiagnostic), linkTo);
  if (list) byId("outcome-body").append(list);
}

/** @param {Request} request */
async function validate(request) {
  show(outcomeOf(await ask("/validate", { post: request() })));
  await showSteps(request, {});
}

/** @param {Request} request */
async function enqueue(request) {
  const reply = await ask("/enqueue", { post: request() });
  const { job_id } = reply.body;
  show(job_id ? { tone: "good", headline: "Enqueued", remarks: [`Job id ${job_id}`] } : outcomeOf(reply));
  if (job_id) chooseTab(byId("jobs-tab"));
}

const ACTIONS = {
  run: { perform: run, headline: "Running…" },
  validate: { perform: validate, headline: "Validating…" },
  enqueue: { perform: enqueue, headline: "Enqueueing…" },
};

let isBusy = false;

/**
 * One thing at a time: a second press must not repeat a run's effects. The buttons keep their focus meanwhile.
 * @param {boolean} busy
 */
function setBusy(busy) {
  isBusy = busy;
  for (const id of Object.keys(ACTIONS)) byId(id).setAttribute("aria-disabled", String(busy));
}

/** @param {{perform: (request: Request) => Promise<unknown>, headline: string}} action */
async function act({ perform, headline }) {
  const request = !isBusy && readInputs();
  if (!request) return;
  setBusy(true);
  show({ tone: "plain", headline });
  await perform(request).finally(() => setBusy(false));
}

export function forgetRuns() {
  show({ tone: "plain", headline: "Not run yet" });
  showNoGraph("Validate or run the workflow to see its graph.");
  showTrace({});
}

export const drawWorkflow = () => act({ perform: (request) => showSteps(request, {}), headline: "Not run yet" });

export function startWorkflow() {
  for (const [id, action] of Object.entries(ACTIONS)) byId(id).addEventListener("click", () => act(action));
  addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (!event.repeat) act(event.shiftKey ? ACTIONS.validate : ACTIONS.run);
  });
}
