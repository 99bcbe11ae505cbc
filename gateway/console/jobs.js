// The Jobs tab: the latest jobs, and the outcome of the chosen one.
import { ask, refusalOf, RUN_VALUES } from "./api.js";
import { byId, fieldById, fill, html, link, note, table } from "./dom.js";
import { nameOfPlace } from "./editor.js";
import { duration } from "./format.js";
import { outcomeOf, showOutcome } from "./outcome.js";

const JOBS_SHOWN = 50;
const LOOK_AGAIN_MS = 1000;

/** @type {Record<string, string>} */
const TONES = { succeeded: "good", failed: "bad", interrupted: "bad" };

const times = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

let timer = 0;
let listed = ""; // The list on the page, which is left alone while it is still true.
let chosen = { id: "", isFinished: true };

/** @type {(reply: import("./api.js").Reply) => import("./outcome.js").Outcome} */
function outcomeOfJob({ status, body }) {
  if (status !== 200) return outcomeOf({ status, body });
  if (body.result && body.outcome !== "cancelled") return outcomeOf({ status, body: body.result });
  return { tone: "plain", headline: `This job is ${body.outcome ?? body.status}` };
}

/** @param {string} id */
async function showJob(id) {
  const reply = await ask(`/jobs/${encodeURIComponent(id)}`, { verbatim: RUN_VALUES });
  if (id !== chosen.id) return;
  chosen.isFinished = reply.status !== 200 || reply.body.status === "done";
  const [headline, body] = [html("p"), html("div")];
  showOutcome(outcomeOfJob(reply), headline, body, nameOfPlace); // Its lines are not those in the editor.
  fill(byId("job"), html("h3", {}, `Job ${id}`), headline, body);
}

/** @param {string} id */
async function open(id) {
  chosen = { id, isFinished: true };
  await showJob(id);
  byId("job").focus();
}

/** @param {string} id */
async function cancel(id) {
  await ask(`/jobs/${encodeURIComponent(id)}/cancel`, { post: "" });
  await open(id);
  await refresh();
}

/** @param {any} job */
function cellsOf({ job_id: id, status, outcome = status, workflow, created_at, finished_at }) {
  const name = id.slice(0, 8);
  return [
    link(name, () => open(id), { id: `open-${id}`, "aria-label": `Open job ${name}` }),
    html("span", { class: TONES[outcome] ?? "" }, outcome),
    workflow,
    times.format(new Date(created_at)),
    finished_at
      ? duration(Date.parse(finished_at) - Date.parse(created_at))
      : link("Cancel", () => cancel(id), { id: `cancel-${id}`, "aria-label": `Cancel job ${name}` }),
  ];
}

/** @param {import("./api.js").Reply} reply */
function showList(reply) {
  const { jobs, next } = reply.body;
  const focused = byId("jobs").querySelector(":focus")?.id;
  fill(
    byId("jobs"),
    jobs?.length
      ? table("Jobs, newest first", ["Job", "Status", "Workflow", "Created", "Took"], jobs.map(cellsOf))
      : note(jobs ? "There are no such jobs." : refusalOf(reply)),
    next && note("Older jobs are not shown."),
  );
  if (focused) (byId(focused) ?? byId(focused.replace("cancel", "open")) ?? byId("refresh-jobs")).focus();
}

/** Looks again while a job is unfinished and the list is in view. */
async function refresh() {
  if (byId("jobs-panel").hidden || document.hidden) return;
  const status = fieldById("job-filter").value;
  const reply = await ask(`/jobs?limit=${JOBS_SHOWN}&status=${status}`);
  if (status !== fieldById("job-filter").value) return;
  if (listed !== JSON.stringify(reply)) showList(reply);
  listed = JSON.stringify(reply);
  if (!chosen.isFinished) await showJob(chosen.id);
  clearTimeout(timer);
  if (!chosen.isFinished || reply.body.jobs?.some((/** @type {any} */ job) => job.status !== "done"))
    timer = setTimeout(refresh, LOOK_AGAIN_MS);
}

export function forgetJobs() {
  clearTimeout(timer);
  listed = "";
  chosen = { id: "", isFinished: true };
  fill(byId("job"));
  fill(byId("jobs"));
}

export function startJobs() {
  byId("jobs-panel").addEventListener("shown", refresh);
  byId("job-filter").addEventListener("change", refresh);
  byId("refresh-jobs").addEventListener("click", refresh);
  document.addEventListener("visibilitychange", refresh);
}
