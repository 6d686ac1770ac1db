// The read model's state, and the last minute of lag and commands.

import { request } from "./api.js";
import { read } from "./desk.js";
import { Watched } from "./watched.js";

export const WINDOW_SECONDS = 60;

/** @type {Map<number, number>} By second on the server's clock. */
export const lags = new Map();
/** @type {Map<number, number>} By the second in which they were recorded. */
export const commands = new Map();

/** The server's clock less the browser's. */
let skewMs = 0;
let lastCommand = "";

export const serverSeconds = () => (Date.now() + skewMs) / 1000;

/** @param {string} time */
export const secondsSince = (time) => serverSeconds() - Date.parse(time) / 1000;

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
    const { source, processed_at, lag_seconds } = state.items[0].projection;
    skewMs = Date.parse(processed_at) + lag_seconds * 1000 - Date.now();
    if (source === "read_model") record(lags, Math.floor(serverSeconds()), lag_seconds);
    return state;
  },
  { polled: true },
);

/** @type {Watched<Api.Stats>} Polled, so that the page always has a recent answer to tell who is answering. */
export const stats = new Watched(() => read("/v1/stats"), { polled: true });
