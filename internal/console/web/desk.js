// What the page knows of the desk. Queries, events, answers and refusals all
// bring entities, in any order. One is taken only if it is newer than the one
// held, which is why the page never moves backwards.

import { request, TIMEOUT_MS } from "./api.js";
import { fold, nameOf } from "./format.js";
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

/** @typedef {{ assignee: Api.Assignee, words: string }} Member */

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
  if (member && member.assignee.update_id >= assignee.update_id) return;
  const { id, name, queues, skills, skill_levels } = assignee;
  const words = fold([id, name, ...queues, ...skills, ...Object.keys(skill_levels)].join(" "));
  if (member?.assignee.name !== assignee.name) rosterSorted = false;
  if (member) {
    Object.assign(member, { assignee, words });
  } else {
    const added = { assignee, words };
    members.set(assignee.id, added);
    roster.push(added);
  }
}

/** @param {Api.Ticket} ticket */
function takeTicket(ticket) {
  const known = tickets.get(ticket.id)?.ticket;
  if (known && known.version >= ticket.version) return;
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
  for (const member of roster) {
    if (!ids.has(member.assignee.id)) member.assignee = { ...member.assignee, status: "removed" };
  }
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
  if (answer.projection.source === "owner") log.ownerAnsweredAt = performance.now();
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
export const nameByID = (id) => assigneeByID(id)?.name || id;

/**
 * The assignee's tickets that the page has met, which may not be all of them.
 * @param {Api.Assignee} assignee
 */
export const heldBy = ({ id }) =>
  [...(holdings.get(id) ?? [])].sort(collator.compare).flatMap((held) => ticketByID(held) ?? []);

/**
 * The assignees, in order of name, whose id, name, queues or skills hold every word of the text.
 * @param {string} text
 */
export function search(text) {
  if (!rosterSorted) roster.sort((a, b) => collator.compare(nameOf(a.assignee), nameOf(b.assignee)));
  rosterSorted = true;
  const wanted = fold(text).split(/\s+/);
  return roster
    .filter(({ assignee, words }) => assignee.status !== "removed" && wanted.every((word) => words.includes(word)))
    .map(({ assignee }) => assignee);
}
