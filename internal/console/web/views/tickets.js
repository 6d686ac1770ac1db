// Tickets by status, queue or holder, and finding one by its id.

import { nameByID, newest, readTickets } from "../desk.js";
import { duration } from "../format.js";
import { secondsSince } from "../pulse.js";
import { html, nothing, onValue, repeat } from "../screen.js";
import { Listing } from "../watched.js";
import { openTicket } from "./drawer.js";
import { blank, listed, tag } from "./parts.js";
import { STATUSES } from "./summary.js";

const ANY = { status: "", queue_id: "", assignee_id: "" };
let filter = { ...ANY, status: "open" };
const listing = new Listing((cursor) => readTickets({ ...filter, limit: 7, cursor }));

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
function row({ id, subject, priority, queue_id, assignee_id, status, created_at, overdue }) {
  const about = [id, filter.status ? "" : status, assignee_id ? nameByID(assignee_id) : queue_id].filter(Boolean);
  return html`<li data-id=${id}><button class="row" @click=${() => openTicket(id)}>
    <span><span class="clip">${subject || id}</span><small class="clip">${about.join(" · ")}</small></span>
    ${overdue ? tag("overdue", "urgent") : nothing}${priority === "normal" ? nothing : tag(priority)}
    <small class="age">${duration(secondsSince(created_at))}</small>
  </button></li>`;
}

/** @param {Api.Ticket[]} items */
function list(items) {
  const rows = items.map(newest).filter(matches);
  if (rows.length === 0) return blank(`No ${listing.trail.length > 0 ? "more " : ""}${filter.status} tickets`);
  return html`<ul class="rows">${repeat(rows, ({ id }) => id, row)}</ul>`;
}

/** @param {SubmitEvent & { target: HTMLFormElement }} event */
function find(event) {
  event.preventDefault();
  const id = event.target.querySelector("input")?.value.trim();
  if (id) openTicket(id);
}

function narrowing() {
  if (!filter.queue_id && !filter.assignee_id) return nothing;
  const text = filter.queue_id ? `In ${filter.queue_id}` : `Held by ${nameByID(filter.assignee_id)}`;
  return html`<p class="narrowing"><span class="clip">${text}</span>
    <button class="link" @click=${() => showTickets({ status: filter.status })}>Show all</button></p>`;
}

export const tickets = () => html`<section id="tickets" class="card">
  <header>
    <h2>Tickets</h2>
    <form @submit=${find}><input type="search" aria-label="Open a ticket by id" placeholder="Open by id"></form>
    <select aria-label="Status" @change=${onValue((status) => showTickets({ ...filter, status }))}>
      ${[...STATUSES, ""].map((s) => html`<option value=${s} .selected=${s === filter.status}>${s || "all"}</option>`)}
    </select>
  </header>
  ${narrowing()}${listed(listing, list)}
</section>`;
