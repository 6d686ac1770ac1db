// The server's clock, the state of the stores and the read model, and the last minute of lag and commands.

import { request, TIMEOUT_MS } from "./api.js";
import { clock, read, setClock } from "./desk.js";
import { span } from "./format.js";
import { Watched } from "./watched.js";

export const WINDOW_SECONDS = 60;

/** @type {Map<number, number>} By second on the server's clock. */
export const lags = new Map();
/** @type {Map<number, number>} By the second in which they were recorded. */
export const commands = new Map();

let lastCommand = "";

export const serverSeconds = () => (Date.now() + clock.skewMs) / 1000;

/** @param {string} time */
export const secondsSince = (time) => serverSeconds() - Date.parse(time) / 1000;

/** @param {string} time */
export function fromNow(time) {
  const since = secondsSince(time);
  return since < 0 ? `in ${span(-since)}` : `${span(since)} ago`;
}

/** @param {number} seconds */
export const inSeconds = (seconds) => new Date((serverSeconds() + seconds) * 1000).toISOString();

/** @param {Api.Assignee} assignee */
export const wrappingUp = ({ wrap_up_until }) => wrap_up_until !== null && secondsSince(wrap_up_until) < 0;

/**
 * @param {Map<number, number>} series
 * @param {number} second
 * @param {number} value
 */
function record(series, second, value) {
  series.set(second, value);
  for (const old of series.keys()) {
    if (old > second - 2 * WINDOW_SECONDS) break;
    series.delete(old);
  }
}

/**
 * A command's events are neighbours in the log, and share these fields.
 * @param {Api.Event} event
 */
export function countCommand(event) {
  const command = `${event.correlation_id} ${event.recorded_at} ${event.command}`;
  const second = Math.floor(Date.parse(event.recorded_at) / 1000);
  if (command !== lastCommand) record(commands, second, (commands.get(second) ?? 0) + 1);
  lastCommand = command;
}

export const projections = new Watched(
  async () => {
    /** @type {Api.Projections} */
    const state = await request("GET", "/v1/projections");
    const { source, lag_seconds } = state.items[0].projection;
    setClock(state.items[0]);
    if (source === "read_model") record(lags, Math.floor(serverSeconds()), lag_seconds);
    return state;
  },
  { polled: true },
);

/** @type {Watched<Api.Stats>} Polled, so that the page always has a recent answer to tell who is answering. */
export const stats = new Watched(() => read("/v1/stats"), { polled: true });

/** @type {Watched<Api.Readiness>} It needs no key, and its 503 has the same fields. */
const readiness = new Watched(
  async () => (await fetch("/readyz", { signal: AbortSignal.timeout(TIMEOUT_MS) })).json(),
  { polled: true },
);

/** Which stores the server says that it can't reach. */
export function down() {
  const state = readiness.watch();
  const known = readiness.problem ? undefined : state;
  return { postgres: known?.postgres === "down", redis: known?.redis === "down" };
}
