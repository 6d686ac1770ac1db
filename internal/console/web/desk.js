// What the page knows of the desk. Queries, events, answers and refusals all
// bring entities, in any order. One is taken only if it is newer than the one
// held, which is why the page never moves backwards.

import { path, request, TIMEOUT_MS } from "./api.js";
import { fold, isolated, nameOf } from "./format.js";
import { redraw } from "./screen.js";

/** Outlasts any request, so no answer that is still on its way can be older than a forgotten ticket. */
const FORGET_AFTER_MS = 2 * TIMEOUT_MS;

export const log = {
  /** Every event up to this has been applied. */
  position: 0,
  /** The newest sequence that the page has seen anywhere. No query may be answered from before it. */
  floor: 0,
  /** When Postgres last answered a query in place of the read model. */
  ownerAnsweredAt: Number.NEGATIVE_INFINITY,
};

/** The server's clock less the browser's. */
export const clock = { skewMs: 0 };

/** @param {Api.Fresh} answer */
export function setClock({ projection: { processed_at, lag_seconds } }) {
  clock.skewMs = Date.parse(processed_at) + lag_seconds * 1000 - Date.now();
}

/** @typedef {{ assignee: Api.Assignee, words: string, labels: string[] }} Member Its labels are its id and name, folded. */

/** @type {Map<string, Member>} */
const members = new Map();
/** @type {Member[]} */
const roster = [];
let rosterSorted = true;
const collator = new Intl.Collator(undefined, { numeric: true });

/** @type {Map<string, { ticket: Api.Ticket, sequence: number, usedAt: number }>} */
const tickets = new Map();
/** @type {Map<string | null, Set<string>>} Ticket ids by holder. */
const holdings = new Map();

/** @param {Api.Assignee} assignee */
export function takeAssignee(assignee) {
  const member = members.get(assignee.id);
  // An agent is shown only the id of a colleague.
  if (assignee.update_id === undefined || (member && member.assignee.update_id >= assignee.update_id)) return;
  const { id, name, queues, skills, skill_levels } = assignee;
  const words = fold([id, name, ...queues, ...skills, ...Object.keys(skill_levels)].join(" "));
  const taken = { assignee, words, labels: [fold(id), fold(name ?? id).trim()] };
  if (member?.assignee.name !== assignee.name) rosterSorted = false;
  if (member) {
    Object.assign(member, taken);
  } else {
    members.set(assignee.id, taken);
    roster.push(taken);
  }
}

/** @param {Api.Ticket} ticket */
function takeTicket(ticket) {
  const known = tickets.get(ticket.id)?.ticket;
  // The id of a pruned ticket may come again, at version 1.
  if (known && known.version >= ticket.version && Date.parse(known.updated_at) >= Date.parse(ticket.updated_at)) return;
  if (known) holdings.get(known.assignee_id)?.delete(known.id);
  tickets.set(ticket.id, { ticket, sequence: log.floor, usedAt: performance.now() });
  if (ticket.assignee_id) {
    holdings.set(ticket.assignee_id, (holdings.get(ticket.assignee_id) ?? new Set()).add(ticket.id));
  }
}

/** @param {Api.Entities & { sequence?: number }} news */
export function take({ ticket, assignee, previous_assignee, sequence = 0 }) {
  log.floor = Math.max(log.floor, sequence);
  if (ticket) takeTicket(ticket);
  if (assignee) takeAssignee(assignee);
  if (previous_assignee) takeAssignee(previous_assignee);
  redraw();
}

/**
 * Starts again from a full listing, when the events in between are to be skipped.
 * @param {Api.Assignee[]} listed
 */
export function restart(listed) {
  const ids = new Set(listed.map(({ id }) => id));
  // Whoever is missing has been removed, and perhaps erased.
  const kept = roster.filter(({ assignee }) => ids.has(assignee.id));
  roster.length = 0;
  members.clear();
  for (const { assignee } of kept) takeAssignee(assignee);
  listed.forEach(takeAssignee);
  tickets.clear();
  holdings.clear();
}

/** Drops the tickets that are off screen, once the stream can't bring an older version of them. */
export function forget() {
  const before = performance.now() - FORGET_AFTER_MS;
  for (const [id, { ticket, sequence, usedAt }] of tickets) {
    if (usedAt < before && sequence <= log.position) {
      tickets.delete(id);
      holdings.get(ticket.assignee_id)?.delete(id);
    }
  }
}

/**
 * A query whose answer holds everything that the page has seen, the user's own writes included.
 * @template {Api.Fresh} T
 * @param {string} route
 * @param {import("./api.js").Query} [query]
 * @returns {Promise<T>}
 */
export async function read(route, query) {
  /** @type {T} */
  const answer = await request("GET", route, { query: { ...query, min_sequence: log.floor, wait_ms: 150 } });
  log.floor = Math.max(log.floor, answer.projection.sequence);
  // Some queries are always the owner's, which says nothing of the read model.
  const always = query?.order || query?.overdue;
  if (answer.projection.source === "owner" && !always) log.ownerAnsweredAt = performance.now();
  return answer;
}

/** @param {import("./api.js").Query} query */
export async function readTickets(query) {
  /** @type {Api.Page<Api.Ticket> & Api.Fresh & Api.Entities} */
  const page = await read("/v1/tickets", query);
  page.items.forEach(takeTicket);
  take(page);
  return page;
}

/** @param {string} id */
export function ticketByID(id) {
  const entry = tickets.get(id);
  if (entry) entry.usedAt = performance.now();
  return entry?.ticket;
}

/** @param {Api.Ticket} ticket */
export function newest(ticket) {
  const known = ticketByID(ticket.id);
  return known && known.version > ticket.version ? known : ticket;
}

/** @param {string} id */
export const assigneeByID = (id) => members.get(id)?.assignee;

/** @param {string} id */
export const nameByID = (id) => isolated(assigneeByID(id)?.name || id);

/**
 * The assignee's tickets that the page has met, which may not be all of them.
 * @param {Api.Assignee} assignee
 */
export const heldBy = ({ id }) =>
  [...(holdings.get(id) ?? [])].sort(collator.compare).flatMap((held) => ticketByID(held) ?? []);

/**
 * How well an assignee's id or name answers a search: 3 as typed, 2 but for accents, 1 as a start, and otherwise 0.
 * @param {string} text
 */
export function closeness(text) {
  const typed = text.trim();
  const folded = fold(typed).replace(/\s+/g, " ");
  return (/** @type {Api.Assignee} */ { id, name }) => {
    const labels = (typed && members.get(id)?.labels) || [];
    if (labels.includes(folded)) return id === typed || name === typed ? 3 : 2;
    return labels.some((label) => label.startsWith(`${folded} `)) ? 1 : 0;
  };
}

/**
 * The assignees whose id, name, queues or skills hold every word of the text: the closest first, and then by name.
 * @param {string} text
 */
export function search(text) {
  if (!rosterSorted) roster.sort((a, b) => collator.compare(nameOf(a.assignee), nameOf(b.assignee)));
  rosterSorted = true;
  const wanted = fold(text).split(/\s+/);
  const rank = closeness(text);
  /** @type {Api.Assignee[][]} */
  const ranks = [[], [], [], []];
  for (const { assignee, words } of roster) {
    if (assignee.status !== "removed" && wanted.every((word) => words.includes(word)))
      ranks[rank(assignee)]?.push(assignee);
  }
  return ranks.reverse().flat();
}

/** @param {string} id */
export async function readAssignee(id) {
  /** @type {{ assignee: Api.Assignee } & Api.Fresh} */
  const answer = await read(path`/v1/assignees/${id}`);
  take(answer);
  setClock(answer);
  return answer;
}
