// Tickets by status, queue or holder, those that are overdue, and finding one by its id.

import { may } from "../api.js";
import { nameByID, newest, readTickets } from "../desk.js";
import { queueName } from "../directory.js";
import { duration, isolated } from "../format.js";
import { blank, card, countdowns, linkButton, listed, tag } from "../parts/basics.js";
import { secondsSince } from "../pulse.js";
import { go, href } from "../route.js";
import { html, nothing, onValue, repeat } from "../screen.js";
import { Listing } from "../watched.js";
import { STATUSES } from "./summary.js";

const ANY = { status: "", queue_id: "", assignee_id: "" };
let filter = { ...ANY, status: "open" };
const inRoutingOrder = () => filter.status === "open" && !filter.assignee_id;
const listing = new Listing((cursor) =>
  readTickets({ ...filter, order: inRoutingOrder() ? "routing" : "", limit: 7, cursor }),
);
const late = new Listing((cursor) => readTickets({ overdue: "true", limit: 4, cursor }));

/** @param {Partial<typeof ANY>} wanted */
export function showTickets(wanted) {
  filter = { ...ANY, ...wanted };
  listing.go([]);
  document.getElementById("tickets")?.scrollIntoView({ block: "nearest" });
}

/** @param {Api.Ticket} ticket */
const matches = (ticket) =>
  /** @type {const} */ (["status", "queue_id", "assignee_id"]).every((f) => !filter[f] || filter[f] === ticket[f]);

/** @param {Api.Ticket} ticket */
function row(ticket) {
  const { id, subject, priority, queue_id, assignee_id, status, created_at } = ticket;
  const where = assignee_id
    ? `${status} to ${nameByID(assignee_id)}`
    : `${status}${queue_id ? ` in ${queueName(queue_id)}` : ""}`;
  return html`<li data-id=${id}><a class="row" href=${href("ticket", id)}>
    <span><span class="clip" dir="auto">${subject || id}</span><small class="clip">${isolated(id)} · ${where}</small>
      <span class="tags">${countdowns(ticket)}</span></span>
    ${priority === "normal" ? nothing : tag(priority)}
    <small class="age">${duration(secondsSince(created_at))}</small>
  </a></li>`;
}

/** @param {Api.Ticket[]} rows */
export const ticketRows = (rows) => html`<ul class="rows">${repeat(rows, ({ id }) => id, row)}</ul>`;

/** @param {Api.Ticket[]} items */
function list(items) {
  const rows = items.map(newest).filter(matches);
  if (rows.length > 0) return ticketRows(rows);
  // Those of this page have just moved on, and the next read brings the rest.
  return items.length > 0 ? blank("Loading…") : blank(`No ${filter.status} tickets`);
}

/** @param {SubmitEvent & { target: HTMLFormElement }} event */
function find(event) {
  event.preventDefault();
  const id = event.target.querySelector("input")?.value.trim();
  if (id) go(href("ticket", id));
}

function narrowing() {
  const narrowed = filter.queue_id
    ? `In ${queueName(filter.queue_id)}`
    : filter.assignee_id && `Held by ${nameByID(filter.assignee_id)}`;
  const text = [narrowed, inRoutingOrder() ? "In the order that they will be served" : "In order of id"]
    .filter(Boolean)
    .join(" · ");
  return html`<p class="narrowing"><small>${text}</small>
    ${narrowed ? html`<button class="link" @click=${() => showTickets({ status: filter.status })}>Show all</button>` : nothing}</p>`;
}

export const tickets = () =>
  card(
    "tickets",
    "Tickets",
    html`<form @submit=${find}><input type="search" aria-label="Open a ticket by id" placeholder="Open id"></form>
      <select aria-label="Status" @change=${onValue((status) => showTickets({ ...filter, status }))}>
        ${[...STATUSES, ""].map((s) => html`<option value=${s} .selected=${s === filter.status}>${s || "all"}</option>`)}
      </select>
      ${may("writer") ? linkButton("Add", href("new-ticket")) : nothing}`,
    html`${narrowing()}${listed(listing, list)}`,
  );

export function overdue() {
  const any = (late.watch().watch()?.items.length ?? 0) > 0 || late.trail.length > 0;
  return any
    ? card(
        "overdue",
        "Overdue",
        nothing,
        listed(late, (items) => ticketRows(items.map(newest))),
      )
    : nothing;
}
