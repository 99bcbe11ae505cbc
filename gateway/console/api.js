// Requests to the service. The token lives in this module's memory, and leaves it only in a header.
import { parseKeeping } from "./json.js";

/**
 * @typedef {object} Reply
 * @property {number} status 0 if there was no answer.
 * @property {any} body An object. When the service gave none, its `detail` says why.
 */

/** In a run's reply: the workflow's values, and the bulk of a trace, which need not be taken apart. */
export const RUN_VALUES = ["out", "output", "frame_keys"];

/** Sends "unauthorized" when the service asks for another token. */
export const service = new EventTarget();

let token = "";
let session = new AbortController();

/**
 * Requests that are under way reject with an AbortError, so one tenant's reply is never shown to the next.
 * @param {string} next
 */
export function useToken(next) {
  token = next;
  session.abort();
  session = new AbortController();
}

/**
 * Like a request, it rejects when the token changes.
 * @param {number} ms
 */
export function pause(ms) {
  const { signal } = session;
  return new Promise((resolve, reject) => {
    setTimeout(resolve, ms);
    signal.addEventListener("abort", () => reject(signal.reason));
  });
}

/**
 * @param {Response} response
 * @param {string[]} verbatim
 * @returns {Promise<Reply>}
 */
async function readReply(response, verbatim) {
  const { status } = response;
  if (!response.headers.get("Content-Type")?.startsWith("application/json"))
    return { status: response.ok ? 0 : status, body: { detail: "A proxy answered in place of the service." } };
  return { status, body: parseKeeping(await response.text(), verbatim) };
}

/**
 * @param {string} path
 * @param {{post?: string, verbatim?: string[]}} options A body to POST; the members to keep as JSON text.
 * @returns {Promise<Reply>}
 */
export async function ask(path, { post, verbatim = [] } = {}) {
  const { signal } = session;
  const reply = await fetch(path, {
    method: post === undefined ? "GET" : "POST",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: post,
    cache: "no-store",
    redirect: "error",
    signal,
  })
    .then((response) => readReply(response, verbatim))
    .catch(() => ({ status: 0, body: { detail: "The connection failed. The request may or may not have arrived." } }));
  signal.throwIfAborted();
  if (reply.status === 401) service.dispatchEvent(new Event("unauthorized"));
  return reply;
}

/**
 * Why a request was not served.
 * @param {Reply} reply
 * @returns {string}
 */
export function refusalOf({ status, body }) {
  if (status === 401) return "Sign in with your tenant's token first.";
  const detail = Array.isArray(body.detail) ? body.detail[0]?.msg : body.detail;
  return String(body.message ?? body.error ?? detail ?? `The service answered with status ${status}.`);
}
