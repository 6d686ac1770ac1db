// What the user does, and what they are told about it.

import { asProblem, path, request } from "./api.js";
import { nameByID, take } from "./desk.js";
import { dutyOf, loadOf, nameOf, sentence } from "./format.js";
import { redraw } from "./screen.js";
import { refreshAll } from "./watched.js";

const GOOD_NEWS_MS = 5000;

/** @typedef {{ tone: "good" | "warn" | "bad", text: string }} Notice */

export const outcome = {
  /** @type {Notice | undefined} */
  notice: undefined,
  /** @type {Set<string>} The actions under way. */
  pending: new Set(),
};

/** @param {Notice} [notice] Good news goes by itself. Anything else stays until it is dismissed. */
export function tell(notice) {
  outcome.notice = notice;
  if (notice?.tone === "good") setTimeout(() => outcome.notice === notice && tell(), GOOD_NEWS_MS);
  redraw();
}

/** @param {Api.Ticket} ticket */
const standing = ({ status, assignee_id }) => (assignee_id ? `${status} to ${nameByID(assignee_id)}` : status);

/** @param {Api.Refusal} refusal */
function conflictInWords({ code, detail, ticket, assignee }) {
  if (assignee) {
    const name = nameOf(assignee);
    if (code === "assignee_removed" || (code === "stale_update_id" && assignee.status === "removed")) {
      return `${name} has been removed from the desk.`;
    }
    if (code === "stale_update_id" && assignee.load + (ticket?.weight ?? 1) > assignee.capacity) {
      return `${name} is now full, with ${loadOf(assignee)}.`;
    }
    if (code === "stale_update_id") {
      return `${name} changed after you looked, and is now ${dutyOf(assignee)} with ${loadOf(assignee)}.`;
    }
    if (code === "at_capacity") {
      return ticket?.channel && assignee.load + ticket.weight <= assignee.capacity
        ? `${name} is at their limit for ${ticket.channel}.`
        : `${name} holds ${loadOf(assignee)}, so there is no room for this ticket.`;
    }
  }
  if (ticket) {
    if (code === "stale_version") return `${ticket.id} changed after you looked, and is now ${standing(ticket)}.`;
    if (code === "already_assigned" || code === "invalid_state") return `${ticket.id} is ${standing(ticket)}.`;
  }
  return sentence(detail);
}

/**
 * @param {import("./api.js").Problem} problem
 * @returns {Notice}
 */
export function explain({ status, refusal }) {
  if (status === 409) return { tone: "warn", text: `Nothing was changed. ${conflictInWords(refusal)}` };
  const unknown = refusal.code === "no_answer" || refusal.code === "outcome_unknown";
  const text = unknown ? "No answer came, so this may or may not have been done." : sentence(refusal.detail);
  return { tone: "bad", text };
}

/**
 * Runs an action unless it is already under way, and reports how it went.
 * @param {string} name
 * @param {() => Promise<Notice | string | undefined>} action A string is good news.
 * @returns {Promise<boolean>} Whether it succeeded.
 */
export async function act(name, action) {
  if (outcome.pending.has(name)) return false;
  outcome.pending.add(name);
  tell();
  try {
    const news = await action();
    tell(typeof news === "string" ? { tone: "good", text: news } : news);
    return true;
  } catch (error) {
    const problem = asProblem(error);
    take(problem.refusal);
    tell(explain(problem));
    return false;
  } finally {
    outcome.pending.delete(name);
    refreshAll();
  }
}

/**
 * @param {string} method
 * @param {string} route
 * @param {Api.JsonObject | undefined} body
 * @param {string | ((result: Api.Result) => Notice | string)} news
 */
export const command = (method, route, body, news) =>
  act(`${route} ${JSON.stringify(body)}`, async () => {
    /** @type {Api.Result} */
    const result = await request(method, route, { body });
    take(result);
    return typeof news === "string" ? news : news(result);
  });

// A status or a wrap-up doesn't rest on anyone's load, so these name no update_id.

/**
 * @param {Api.Assignee} assignee
 * @param {"available" | "away"} status
 * @param {string} [away_until]
 */
export const setStatus = (assignee, status, away_until) =>
  command(
    "PATCH",
    path`/v1/assignees/${assignee.id}`,
    { status, away_until },
    (result) => `${nameOf(assignee)} is ${dutyOf(result.assignee ?? assignee)}.`,
  );

/**
 * @param {Api.Assignee} assignee
 * @param {string | null} wrap_up_until
 */
export function setWrapUp(assignee, wrap_up_until) {
  const news = `${nameOf(assignee)} ${wrap_up_until ? "is" : "has finished"} wrapping up.`;
  return command("PATCH", path`/v1/assignees/${assignee.id}`, { wrap_up_until }, news);
}

/** @param {Api.Assignee} assignee */
export const takeNext = (assignee) =>
  command("POST", path`/v1/assignees/${assignee.id}/next`, {}, ({ ticket }) =>
    ticket
      ? `${ticket.id} is assigned to ${nameOf(assignee)}.`
      : { tone: "warn", text: `There is no waiting ticket that ${nameOf(assignee)} can take now.` },
  );

/**
 * @param {Api.Ticket} ticket
 * @param {"accept" | "decline"} verb
 */
export const reply = ({ id, assignee_id }, verb) =>
  command("POST", path`/v1/tickets/${id}/${verb}`, { assignee_id }, `${id} is ${PAST[verb]}.`);

// Each of these is given entities as they were drawn, so it applies only to what the user saw.

/**
 * @param {Api.Ticket} ticket
 * @param {Api.Assignee} assignee
 */
export function give({ id, version, assignee_id }, assignee) {
  const route = path`/v1/tickets/${id}/${assignee_id ? "transfer" : "assign"}`;
  const body = { assignee_id: assignee.id, update_id: assignee.update_id, version };
  return command("POST", route, body, `${id} is assigned to ${nameOf(assignee)}.`);
}

const PAST = {
  close: "closed",
  release: "released",
  park: "parked",
  reopen: "reopened",
  touch: "marked as in hand",
  accept: "accepted",
  decline: "declined",
};

/**
 * @param {Api.Ticket} ticket
 * @param {"close" | "release" | "park" | "reopen" | "touch"} verb
 */
export const change = ({ id, version }, verb) =>
  command("POST", path`/v1/tickets/${id}/${verb}`, { version }, `${id} is ${PAST[verb]}.`);
