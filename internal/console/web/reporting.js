// Asks for the reports, and lays their rows out over time.

import { open, request } from "./api.js";
import { log } from "./desk.js";
import { serverSeconds } from "./pulse.js";

const QUARTER_MS = 15 * 60_000;
const HOUR_MS = 4 * QUARTER_MS;
/** Up to this many days are shown by the hour. */
const HOURLY_DAYS = 3;
export const MAX_DAYS = 1100;
export const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @typedef {{ from: Date, to: Date, queue_id: string, within_seconds: string }} Question */

/**
 * The start of a day on the browser's clock, some days after another time's.
 * @param {Date} at
 * @param {number} days
 */
export const midnight = (at, days) => new Date(at.getFullYear(), at.getMonth(), at.getDate() + days);

/**
 * The span that ends with the present hour or day.
 * @param {number} days
 */
export function lastDays(days) {
  const now = new Date(serverSeconds() * 1000);
  if (days > 1) return { from: midnight(now, 1 - days), to: midnight(now, 1) };
  const end = now.getTime() - (now.getMinutes() * 60_000 + now.getSeconds() * 1000 + now.getMilliseconds()) + HOUR_MS;
  return { from: new Date(end - 24 * HOUR_MS), to: new Date(end) };
}

/** @param {Question} question */
export const intervalOf = ({ from, to }) =>
  to.getTime() - from.getTime() <= HOURLY_DAYS * 25 * HOUR_MS ? "hour" : "day";

/**
 * The start of every period, in seconds, as a report has rows only for those with any activity.
 * @param {Question} question
 */
export function periods(question) {
  const starts = [];
  const next = (/** @type {Date} */ at) =>
    intervalOf(question) === "hour" ? new Date(at.getTime() + HOUR_MS) : midnight(at, 1);
  for (let at = question.from; at < question.to; at = next(at)) starts.push(at.getTime() / 1000);
  return starts;
}

/**
 * @param {Question} question
 * @param {string} interval
 */
const queryOf = ({ from, to, ...rest }, interval) => ({
  ...rest,
  from: from.toISOString(),
  to: to.toISOString(),
  zone,
  interval,
});

/**
 * @template T
 * @param {"queues" | "assignees"} kind
 * @param {Question} question
 * @param {string} interval
 * @returns {Promise<{ items: T[] } & Api.Fresh>}
 */
export async function report(kind, question, interval) {
  const ask = (/** @type {number} */ min_sequence) =>
    request("GET", `/v1/reports/${kind}`, {
      query: { ...queryOf(question, interval), min_sequence },
      signal: AbortSignal.timeout(60_000),
    });
  // Reports that can't catch up are still worth seeing, and say that they are stale.
  const fresh = await ask(log.floor);
  return fresh.items ? fresh : ask(0);
}

/**
 * @param {"queues" | "assignees"} kind
 * @param {Question} question
 */
export async function download(kind, question) {
  const query = { ...queryOf(question, intervalOf(question)), format: "csv" };
  const file = await (await open("GET", `/v1/reports/${kind}`, { query, signal: null })).blob();
  const link = Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(file),
    download: `${kind}-report.csv`,
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
