// Loads the assignees, and then follows the event stream.

import { asProblem, caller, isAgent, open, request } from "./api.js";
import { forget, log, read, readAssignee, restart, take } from "./desk.js";
import { countCommand, projections } from "./pulse.js";
import { redraw } from "./screen.js";
import { createParser } from "./vendor/eventsource-parser/dist/index.js";
import { refreshAll } from "./watched.js";

const RETRY_MS = 1000;
/** Three of the server's heartbeats. */
const SILENCE_MS = 15_000;
/** Further behind than this, loading again is quicker than catching up. */
const MAX_REPLAY = 50_000;

export const feed = {
  loaded: false,
  live: false,
  /** @type {import("./api.js").Problem | undefined} */
  problem: undefined,
};

/** The id of the event at log.position, once it has been seen. */
let lastEventID = "";

/** The last event that is known to have been pruned. */
let pruned = 0;

/** True from an assignee's erasure, which changes entities without their versions, until the page has loaded them again. */
let erased = false;

/** @param {number} head */
async function load(head) {
  log.floor = Math.max(log.floor, head);
  /** @type {Api.Assignee[]} */
  const listed = [];
  let cursor = "";
  do {
    /** @type {Api.Page<Api.Assignee> & Api.Fresh} */
    const page = await read("/v1/assignees", { limit: 1000, cursor });
    listed.push(...page.items);
    cursor = page.next_cursor ?? "";
  } while (cursor);
  begin(listed, head);
}

/**
 * @param {Api.Assignee[]} assignees
 * @param {number} position
 */
function begin(assignees, position) {
  restart(assignees);
  log.position = position;
  lastEventID = "";
  erased = false;
  feed.loaded = true;
  refreshAll();
}

/** @param {Api.Event} event */
function apply(event) {
  if (event.sequence > log.position) {
    take(event);
    countCommand(event);
    log.position = event.sequence;
    erased ||= event.type === "assignee.erased";
  } else if (lastEventID && event.id !== lastEventID) {
    // Postgres was restored or replaced, so the versions that the page holds mean nothing.
    location.reload();
  }
  lastEventID = event.id;
}

/** EventSource can't send a key, hence fetch. */
async function stream() {
  const stop = new AbortController();
  const { signal } = stop;
  let silence = setTimeout(() => stop.abort(), SILENCE_MS);
  // A browser has six connections to a host, so a hidden tab gives its own up.
  document.addEventListener("visibilitychange", () => stop.abort(), { signal });
  try {
    // The last event comes again, to show that this is still the same log.
    const response = await open("GET", "/v1/events/stream", {
      query: isAgent()
        ? { after: log.position, involving: caller.me?.assignee_id ?? "" }
        : { after: Math.max(pruned, log.position - 1) },
      signal,
    });
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    const parser = createParser({ onEvent: ({ data }) => apply(JSON.parse(data)) });
    feed.live = true;
    feed.problem = undefined;
    redraw();
    for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
      clearTimeout(silence);
      silence = setTimeout(() => stop.abort(), SILENCE_MS);
      parser.feed(chunk.value);
      if (erased) return wakeSoon();
      if ((projections.value?.head ?? 0) - log.position > MAX_REPLAY) return wakeSoon();
    }
  } finally {
    feed.live = false;
    clearTimeout(silence);
    stop.abort();
  }
}

async function connect() {
  caller.me = await request("GET", "/v1/me");
  redraw();
  const self = caller.me?.assignee_id;
  if (self) {
    // An agent has little to load, so every connection starts afresh.
    const { assignee, projection } = await readAssignee(self).catch((error) => {
      if (asProblem(error).refusal.code === "unknown_sequence") location.reload();
      throw error;
    });
    begin([assignee], projection.sequence);
    return stream();
  }
  const seen = log.floor;
  /** @type {Api.Projections} */
  const { head } = await request("GET", "/v1/projections");
  if (head < seen) location.reload();
  /** @type {Api.Events} */
  const { floor } = await request("GET", "/v1/events", { query: { limit: 1 } });
  pruned = floor;
  if (!feed.loaded || erased || log.position < pruned || head - log.position > MAX_REPLAY)
    await load(Math.max(head, pruned));
  if (!document.hidden) await stream();
}

let wake = () => {};

const wakeSoon = () => void setTimeout(() => wake());

/** Tries again without waiting, as is due when there is a new key. */
export const reconnect = () => wake();

export async function follow() {
  setInterval(forget, 5000);
  document.addEventListener("visibilitychange", reconnect);
  for (;;) {
    if (!document.hidden && !caller.needsKey) {
      try {
        await connect();
      } catch (error) {
        // Being asked for a key is no failure of the desk's.
        if (!document.hidden && !caller.needsKey) feed.problem = asProblem(error);
      }
      redraw();
    }
    await new Promise((resolve) => {
      wake = () => resolve(undefined);
      setTimeout(wake, RETRY_MS);
    });
  }
}
