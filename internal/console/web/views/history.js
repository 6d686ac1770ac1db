// A ticket's events, newest first.

import { asProblem, request } from "../api.js";
import { nameOf, number, spaced } from "../format.js";
import { html, nothing } from "../screen.js";
import { Watched } from "../watched.js";

const MAX_EVENTS = 200;
const times = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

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
  return new Watched(async () => {
    for (;;) {
      /** @type {Api.Events} */
      const page = await request("GET", "/v1/events", { query: { ticket_id: id, after, limit: 1000 } }).catch(restart);
      events = [...page.items.reverse(), ...events].slice(0, MAX_EVENTS);
      after = page.next_after;
      if (after >= page.head) return events;
    }
  });
}

/** @param {Api.Event} event */
function headline({ type, ticket, assignee, previous_assignee }) {
  const what = type === "ticket.overdue" ? "became overdue" : spaced(type.replace("ticket.", ""));
  if (!assignee) return what;
  if (type === "ticket.accepted") return `${what} by ${nameOf(assignee)}`;
  if (previous_assignee) return `${what} from ${nameOf(previous_assignee)} to ${nameOf(assignee)}`;
  return ticket?.assignee_id ? `${what} to ${nameOf(assignee)}` : `${what}, freeing ${nameOf(assignee)}`;
}

/** @param {Api.Event} event */
const entry = (event) => html`<li>
  <p>${headline(event)}</p>
  ${event.reason ? html`<q>${event.reason}</q>` : nothing}
  <small>#${number(event.sequence)} · ${times.format(Date.parse(event.occurred_at))} ·
    <bdi>${event.actor}</bdi>${event.on_behalf_of ? html` for <bdi>${event.on_behalf_of}</bdi>` : nothing}</small>
</li>`;

/** @param {Api.Event[]} events */
export const history = (events) => html`<ol class="timeline">${events.map(entry)}</ol>
  ${events.length === MAX_EVENTS ? html`<small>Only the latest ${MAX_EVENTS} events are shown.</small>` : nothing}`;
