// The steps that failed, from a run's trajectory. It is the only account of a failure that an Err then handled.

/**
 * @typedef {object} Failure
 * @property {string} label
 * @property {string} node
 * @property {import("./editor.js").Place} place
 * @property {string} message
 * @property {boolean} isCall
 * @property {boolean} [denied]
 */

/**
 * Why a run failed. Its `error` ends with the place and the stack, which are shown in other ways.
 * @type {(body: any) => string}
 */
export const causeOf = (body) =>
  body.error_structured?.data?.cause_message ?? body.error.replace(/ \[(line|label)=.*\]$/s, "");

/**
 * A failure has a row in each label that it passes through. The first is where it began.
 * @param {any} body
 * @returns {Failure[]}
 */
export function failuresOf({ trajectory = [] }) {
  /** @type {(row: any, index: number) => boolean} */
  const isOrigin = ({ outcome, output }, index) => outcome === "fail" && trajectory[index - 1]?.output !== output;
  return trajectory.filter(isOrigin).map((/** @type {any} */ { label, inputs, output }) => {
    const { error: message, type, denied } = JSON.parse(output);
    return { label, node: inputs.node_id, place: inputs.step, message, isCall: type === "AdapterError", denied };
  });
}
