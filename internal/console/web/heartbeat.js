// Sends an assignee's heartbeats, for as long as the tab is open.

import { asProblem, caller, path, request } from "./api.js";
import { assigneeByID, take } from "./desk.js";
import { redraw } from "./screen.js";

/** Two heartbeats in a row can be lost before they turn absent. */
const BEATS_IN_A_TIMEOUT = 4;
/** One is sent this often even with no timeout, as a hidden tab would not hear that one has been set. */
const LONGEST_MS = 30_000;

export const heartbeat = {
  /** Whom a supervisor has chosen to work as. Merely looking on must not keep anyone present. */
  chosen: "",
  failing: false,
};

export const beatingFor = () => (caller.needsKey ? "" : (caller.me?.assignee_id ?? heartbeat.chosen));

export function startHeartbeats() {
  let last = { id: "", at: 0 };
  let sending = false;
  // A browser doesn't freeze a tab that holds a lock. Only secure pages have locks.
  const stayAwake = () => navigator.locks?.request("allot.heartbeats", { mode: "shared" }, () => new Promise(() => {}));
  new Worker("/console/ticker.js").onmessage = async () => {
    const id = beatingFor();
    const timeout = assigneeByID(id)?.presence_timeout_seconds ?? Number.POSITIVE_INFINITY;
    const every = Math.min(LONGEST_MS, (timeout * 1000) / BEATS_IN_A_TIMEOUT);
    if (!id || sending || (id === last.id && performance.now() - last.at < every)) return;
    if (!last.id) stayAwake();
    last = { id, at: performance.now() };
    sending = true;
    try {
      const signal = AbortSignal.timeout(Math.max(every, 2000));
      take(await request("POST", path`/v1/assignees/${id}/heartbeat`, { signal }));
      heartbeat.failing = false;
    } catch (error) {
      heartbeat.failing = true;
      if ([404, 409].includes(asProblem(error).status)) heartbeat.chosen = "";
    }
    sending = false;
    redraw();
  };
}
