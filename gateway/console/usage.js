// The Usage tab: what the tenant has used, and what it may use.
import { ask, refusalOf } from "./api.js";
import { byId, fill, html, note } from "./dom.js";
import { count, duration, size } from "./format.js";

/** @type {[string, string][]} */
const FIGURES = [
  ["runs", "Runs"],
  ["cpu_ms", "CPU time"],
  ["calls", "Adapter calls"],
  ["call_bytes", "Data in calls"],
  ["storage_bytes", "Storage"],
  ["unfinished_jobs", "Unfinished jobs"],
  ["running", "Runs in progress"],
  ["waiting", "Runs waiting"],
];

/**
 * The API's names end in their units.
 * @param {string} name
 * @param {number} amount
 */
function withUnit(name, amount) {
  if (name.endsWith("_bytes")) return size(amount);
  if (name.endsWith("_ms")) return amount ? duration(amount) : "0 ms";
  return name.endsWith("_s") ? `${count(amount)} s` : count(amount);
}

/** @type {(title: string, entries: string[][]) => HTMLElement} */
function group(title, entries) {
  const items = entries.map(([term, text]) => html("div", {}, html("dt", {}, term), html("dd", {}, text)));
  return html("section", {}, html("h3", {}, title), items.length ? html("dl", {}, ...items) : note("None."));
}

/** @type {(title: string, amounts: Record<string, number>) => HTMLElement} */
const settings = (title, amounts) =>
  group(
    title,
    Object.entries(amounts).map(([name, amount]) => [name, withUnit(name, amount)]),
  );

/** @type {(body: any) => HTMLElement[]} */
const usageView = (body) => [
  group(
    "Used",
    FIGURES.map(([name, title]) => [title, withUnit(name, body[name])]),
  ),
  settings("Quotas", body.quota),
];

/** @type {(body: any) => HTMLElement[]} */
const grantView = ({ limits, adapters }) => [
  settings("Limits of each run", limits),
  group(
    "Adapters that you may call",
    Object.entries(adapters).map(([name, { privilege_tier }]) => [name, privilege_tier]),
  ),
];

async function refresh() {
  const [usage, grant] = await Promise.all([ask("/usage"), ask("/capabilities")]);
  const refusals = new Set([usage, grant].filter(({ status }) => status !== 200).map(refusalOf));
  fill(
    byId("usage-panel"),
    ...Array.from(refusals, note),
    ...(usage.status === 200 ? usageView(usage.body) : []),
    ...(grant.status === 200 ? grantView(grant.body) : []),
  );
}

export const forgetUsage = () => fill(byId("usage-panel"));

export const startUsage = () => byId("usage-panel").addEventListener("shown", refresh);
