// A ticket's events, newest first.

import { asProblem, caller, isAgent, request } from "../api.js";
import { nameByID } from "../desk.js";
import { queueName } from "../directory.js";
import { capital, isolated, moment, nameOf, number, spaced, span } from "../format.js";
import { href } from "../route.js";
import { html, nothing } from "../screen.js";
import { Watched } from "../watched.js";
import { gaveTicket, whyChosen } from "./why.js";

const MAX_EVENTS = 200;
const PAGE = 1000;

/** @param {string} id */
export function watchHistory(id) {
  /** @type {Api.Event[]} */
  let events = [];
  let after = 0;
  /** @param {unknown} error */
  const restart = (error) => {
    if (asProblem(error).refusal.code !== "pruned") throw error;
    events = [];
    return { items: [], next_after: 0, head: 1 };
  };
  const load = async () => {
    // A short history is read whole each time, as an erasure rewrites it with no new event.
    if (events.length < MAX_EVENTS) [events, after] = [[], 0];
    for (;;) {
      const query = { ticket_id: id, after, limit: PAGE, involving: caller.me?.assignee_id ?? "" };
      /** @type {Api.Events} */
      const page = await request("GET", "/v1/events", { query }).catch(restart);
      events = [...page.items.reverse(), ...events].slice(0, MAX_EVENTS);
      after = page.next_after;
      if (after >= page.head) return events;
    }
  };
  return new Watched(load, { polled: true });
}

/** @param {Api.Assignee | null} assignee An agent is shown only a colleague's id. */
const named = (assignee) => (assignee ? nameOf(assignee) : "nobody");

/** @param {unknown} value */
function shown(value) {
  if (value === null || (Array.isArray(value) && value.length === 0)) return "none";
  return isolated(Array.isArray(value) ? value.join(", ") : String(value));
}

/** @type {[field: keyof Api.Ticket, label: string, show?: (value: string) => string][]} */
const EDITS = [
  ["subject", "subject"],
  ["priority", "priority"],
  ["queue_id", "queue", queueName],
  ["skills", "skills"],
  ["due_at", "due time", moment],
  ["parked_until", "end of the snooze", moment],
  ["last_assignee_id", "last holder", nameByID],
];

/**
 * @param {Partial<Api.Ticket>} was
 * @param {Api.Ticket} is
 */
function edits(was, is) {
  const changes = EDITS.filter(([field]) => field in was).map(([field, label, show]) => {
    const [from, to] = [was[field], is[field]].map((value) =>
      show && typeof value === "string" ? show(value) : shown(value),
    );
    return `the ${label} from ${from} to ${to}`;
  });
  return [...changes, ...["attributes", "steps"].filter((field) => field in was).map((field) => `the ${field}`)];
}

/** @type {Record<string, string>} Why a ticket was released, by the command that did it. */
const RELEASES = {
  deadline: ", as they were off duty or had left it idle",
  remove_assignee: ", as they were removed",
};

/**
 * What changed, for whom and why.
 * @param {Api.Event} event
 * @param {Api.Ticket} ticket
 */
function headline({ type, command, recorded_at, assignee, previous_assignee, before }, ticket) {
  /** @type {Partial<Api.Ticket>} */
  const was = before.ticket ?? {};
  const { escalation, queue_id, offer_expires_at, parked_until, due_at } = ticket;
  const freeing = assignee ? `, freeing ${named(assignee)}` : "";
  const until = (/** @type {string} */ time) =>
    `${moment(time)} (${span((Date.parse(time) - Date.parse(recorded_at)) / 1000)})`;
  const review =
    escalation && (isAgent() ? "" : html`· <a href=${href("ticket", escalation.review_ticket_id)}>See the review</a>`);
  const moved = "queue_id" in was ? `, to ${queueName(queue_id)}` : "";
  switch (type) {
    case "ticket.created":
      return `Created${queue_id ? ` in ${queueName(queue_id)}` : ""}${ticket.review_of ? `, as the review of ${isolated(ticket.review_of)}` : ""}`;
    case "ticket.updated":
      return `Changed ${edits(was, ticket).join(", and ") || "its source's version"}`;
    case "ticket.assigned":
      return `Assigned to ${named(assignee)}`;
    case "ticket.offered":
      return `Offered to ${named(assignee)}${offer_expires_at ? ` until ${until(offer_expires_at)}` : ""}`;
    case "ticket.accepted":
      return `Accepted by ${assignee ? named(assignee) : nameByID(ticket.assignee_id ?? "")}`;
    case "ticket.declined":
      return `Declined by ${named(assignee)}`;
    case "ticket.offer_expired":
      return `The offer to ${named(assignee)} expired unanswered`;
    case "ticket.transferred":
      return `Transferred from ${named(previous_assignee)} to ${named(assignee)}`;
    case "ticket.released":
      return `Released from ${named(assignee)}${RELEASES[command] ?? ""}${moved}`;
    case "ticket.parked":
      return `${parked_until ? `Snoozed until ${until(parked_until)}` : "Parked"}${freeing}`;
    case "ticket.reopened":
      return command === "deadline" ? "Reopened, as its snooze ended" : `Reopened, having been ${was.status}`;
    case "ticket.overflowed":
      return `Overflowed from ${queueName(was.queue_id ?? null)} to ${queueName(queue_id)}, having waited too long`;
    case "ticket.overdue":
      return `Became overdue${due_at ? `, as it was due at ${moment(due_at)}` : ""}`;
    case "ticket.escalated":
      return html`Escalated, for a reviewer to take by ${escalation && until(escalation.deadline)} ${review}`;
    case "ticket.escalation_changed":
      return html`The review went from ${spaced(was.escalation?.state ?? "")} to ${spaced(escalation?.state ?? "")} ${review}`;
    case "ticket.touched":
      return `Marked as in hand, with ${nameByID(ticket.assignee_id ?? "")}`;
    case "ticket.erased":
      return "Its text was erased";
    default:
      return `${capital(spaced(type.replace("ticket.", "")))}${freeing}`;
  }
}

/** @param {Api.Event} event */
const entry = (event) => html`<li>
  <p>${event.ticket ? headline(event, event.ticket) : "An event that can't be read"}</p>
  ${event.ticket && gaveTicket(event) ? html`<p class="muted">${whyChosen(event)}</p>` : nothing}
  ${event.reason ? html`<q dir="auto">${event.reason}</q>` : nothing}
  <small>#${number(event.sequence)}${event.occurred_at ? ` · ${moment(event.occurred_at)}` : ""} ·
    <bdi>${event.actor}</bdi>${event.on_behalf_of ? html` for <bdi>${event.on_behalf_of}</bdi>` : nothing}</small>
</li>`;

/** @param {Api.Event[]} events */
export const history = (events) => html`<ol class="timeline">${events.map(entry)}</ol>
  ${events.length === MAX_EVENTS ? html`<small>Only the latest ${MAX_EVENTS} events are shown.</small>` : nothing}`;
