// One ticket: its state, why it waits, what can be done with it, and its history.

import { change, tell } from "../actions.js";
import { may, path, request } from "../api.js";
import { nameByID, newest, read, take } from "../desk.js";
import { duration, number, spaced } from "../format.js";
import { secondsSince } from "../pulse.js";
import { drawNow, html, nothing } from "../screen.js";
import { Watched } from "../watched.js";
import { freshness } from "./freshness.js";
import { history, watchHistory } from "./history.js";
import { answer, blank, button, notice, tag } from "./parts.js";
import { Picker } from "./picker.js";

const MAX_CANDIDATES = 5;

/** @type {Record<string, string>} */
const REASONS = {
  no_queue: "It is in no queue, so it waits until someone assigns it.",
  awaiting_pull: "Its queue is a pull queue, so it waits until a member asks for their next ticket.",
  no_members: "Its queue has no members.",
  none_available: "Every member of its queue is away, absent or off shift.",
  missing_skills: "No member who is on duty has every skill that it needs.",
  own_ticket: "It is a review, and the only members who could take it have the ticket under review.",
  too_heavy: "It weighs more than the whole capacity of everyone who could take it.",
  preferring: "Its present step prefers others to the members who could take it.",
  all_full: "Everyone who could take it is full, at their limit for its channel, or keeping room for another ticket.",
  resting: "Everyone who has room for it is wrapping up, or waiting out the queue's pace.",
  cooling_off: "Everyone who could take it has just passed on it.",
  routable: "Someone has room, so it is about to be routed.",
  not_waiting: "It has just stopped waiting.",
};

/** @type {Record<Api.TicketStatus, [string, Parameters<typeof change>[1]][]>} */
const CHANGES = {
  open: [
    ["Close ticket", "close"],
    ["Park", "park"],
  ],
  offered: [
    ["Close ticket", "close"],
    ["Park", "park"],
    ["Release", "release"],
  ],
  assigned: [
    ["Close ticket", "close"],
    ["Park", "park"],
    ["Release", "release"],
  ],
  parked: [
    ["Close ticket", "close"],
    ["Reopen", "reopen"],
  ],
  closed: [["Reopen", "reopen"]],
};

/** @param {string} id */
const watchTicket = (id) => ({
  id,
  ticket: new Watched(async () => {
    /** @type {{ ticket: Api.Ticket } & Api.Fresh} */
    const { ticket } = await read(path`/v1/tickets/${id}`);
    take({ ticket });
    return ticket;
  }),
  /** @type {Watched<Api.Routing>} Polled, as cooling off ends without an event. */
  routing: new Watched(() => request("GET", path`/v1/tickets/${id}/routing`), { polled: true }),
  history: watchHistory(id),
  picker: new Picker(),
});

/** @typedef {ReturnType<typeof watchTicket>} Shown */

/** @type {Shown | undefined} */
let shown;

const dialog = () => document.querySelector("dialog");

export const drawerIsOpen = () => dialog()?.open ?? false;

/** @param {string} id */
export function openTicket(id) {
  shown = watchTicket(id);
  tell();
  dialog()?.showModal();
  drawNow();
  dialog()?.querySelector("button")?.focus();
}

/** @param {string} time */
function fromNow(time) {
  const since = secondsSince(time);
  return since < 0 ? `in ${duration(-since)}` : `${duration(since)} ago`;
}

/** @param {Api.Ticket} ticket */
function facts(ticket) {
  const { escalation, offer_expires_at, due_at, parked_until } = ticket;
  const rows = [
    ["Holder", ticket.assignee_id && nameByID(ticket.assignee_id)],
    ["Offer ends in", offer_expires_at && duration(-secondsSince(offer_expires_at))],
    ["Reopens", parked_until && fromNow(parked_until)],
    ["Due", due_at && fromNow(due_at)],
    ["Queue", ticket.queue_id],
    ["Channel", ticket.channel],
    ["Skills", ticket.skills.join(", ")],
    ["Review", escalation && `${spaced(escalation.state)} (${escalation.review_ticket_id})`],
    ["Weight", number(ticket.weight)],
    ["Age", duration(secondsSince(ticket.created_at))],
    ["Version", number(ticket.version)],
  ].filter(([, value]) => value);
  return html`<dl class="facts">${rows.map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`;
}

/** @param {Api.Routing["unknown_skills"][number]} unknown */
const nearMatch = ({ skill, did_you_mean }) =>
  did_you_mean ? html`<p>No member has <bdi>${skill}</bdi>, but one has <bdi>${did_you_mean}</bdi>.</p>` : nothing;

/** @param {Api.Routing} routing */
const why = ({ reason, candidates, unknown_skills }) => html`
  <p>${REASONS[reason] ?? spaced(reason)}</p>
  ${unknown_skills.map(nearMatch)}
  <ul class="candidates">${candidates
    .slice(0, MAX_CANDIDATES)
    .map(
      ({ assignee_id, blocked_by }) =>
        html`<li><bdi class="clip">${nameByID(assignee_id)}</bdi>${blocked_by.map((blocker) => tag(blocker, "plain"))}</li>`,
    )}</ul>`;

/**
 * @param {Shown} parts
 * @param {Api.Ticket} ticket
 */
function details(parts, ticket) {
  const changes = CHANGES[ticket.status].map(([label, verb]) => button(label, () => change(ticket, verb)));
  return html`
    <section>
      <p class="subject">${ticket.subject || "No subject"}</p>
      <p class="state">${tag(ticket.status)} ${tag(`${ticket.priority} priority`, ticket.priority)}
        ${ticket.overdue ? tag("overdue", "urgent") : nothing}</p>
      ${facts(ticket)}
      ${may("writer") ? html`<div class="buttons">${changes}</div>` : nothing}
    </section>
    ${ticket.status === "open" ? html`<section id="why"><h3>Why it waits</h3>${answer(parts.routing, why)}</section>` : nothing}
    ${may("writer") && ticket.status !== "closed" ? parts.picker.draw(ticket) : nothing}
    <section id="history"><h3>History</h3>${answer(parts.history, history)}</section>`;
}

/** @param {Shown} parts */
function contents(parts) {
  const found = answer(parts.ticket, (ticket) => details(parts, newest(ticket)));
  const missing = parts.ticket.problem?.status === 404;
  return html`
    <header><h2 id="ticket-title" class="clip">${parts.id}</h2>
      <button class="quiet" aria-label="Back to the board" @click=${() => dialog()?.close()}>✕</button></header>
    <div class="scroll">${missing ? blank("There is no such ticket", "An id must match exactly, capitals included.") : found}</div>
    <div role="status">${notice()}</div>
    <footer>${freshness()}</footer>`;
}

export const drawer = () =>
  html`<dialog aria-labelledby="ticket-title" closedby="any" @close=${drawNow}>${shown && drawerIsOpen() ? contents(shown) : nothing}</dialog>`;
