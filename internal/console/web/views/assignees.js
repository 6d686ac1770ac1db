// Each assignee's load, status and tickets. All of them are in memory, so search and paging ask the server nothing.

import { may } from "../api.js";
import { heldBy, readTickets, search } from "../desk.js";
import { nameOf, number, onDuty } from "../format.js";
import { blank, channelLoads, duty, dutyNotes, linkButton, load } from "../parts/basics.js";
import { Pages } from "../parts/table.js";
import { href } from "../route.js";
import { drawNow, html, nothing, onValue, repeat } from "../screen.js";
import { statusButton } from "./assignee.js";
import { showTickets } from "./tickets.js";

const MAX_CHIPS = 4;
const ASK_AGAIN_MS = 2000;

/** @type {Record<string, (assignee: Api.Assignee) => boolean>} */
const FILTERS = {
  Everyone: () => true,
  "On duty": onDuty,
  "With room": (assignee) => onDuty(assignee) && assignee.load < assignee.capacity,
  Full: ({ load, capacity }) => load >= capacity,
  "Off duty": (assignee) => !onDuty(assignee),
};

const view = { text: "", filter: "Everyone" };
const pages = new Pages(12);
/** @type {Set<string>} Those whose tickets have just been asked for. */
const asked = new Set();

/** @param {Partial<typeof view>} change */
function look(change) {
  Object.assign(view, change);
  pages.page = 0;
  drawNow();
}

/**
 * Tickets are fetched only for the rows on screen, and only while those known don't add up to the load.
 * @param {Api.Assignee} assignee
 */
function chips(assignee) {
  const { id } = assignee;
  const shown = heldBy(assignee).slice(0, MAX_CHIPS);
  const more = shown.reduce((sum, { weight }) => sum + weight, 0) < assignee.load;
  if (more && shown.length < MAX_CHIPS && !asked.has(id)) {
    asked.add(id);
    const again = () => setTimeout(() => asked.delete(id), ASK_AGAIN_MS);
    readTickets({ assignee_id: id, limit: 2 * MAX_CHIPS }).then(again, again);
  }
  const chip = (/** @type {Api.Ticket} */ ticket) =>
    html`<a class="chip ${ticket.status} ${ticket.overdue ? "urgent" : ticket.priority}" href=${href("ticket", ticket.id)}
      title="${ticket.subject ?? ticket.id} (${ticket.status}, ${ticket.overdue ? "overdue" : ticket.priority})">${ticket.id}</a>`;
  const all = html`<button class="chip" aria-label="All tickets of ${nameOf(assignee)}"
    @click=${() => showTickets({ assignee_id: id })}>…</button>`;
  return html`${repeat(shown, (ticket) => ticket.id, chip)}${more ? all : nothing}`;
}

/** @param {Api.Assignee} assignee */
function row(assignee) {
  const notes = dutyNotes(assignee).join(" · ");
  return html`<tr class=${onDuty(assignee) ? "available" : "away"} data-id=${assignee.id}>
    <th scope="row">
      <div class="name"><a class="lines" dir="auto" href=${href("assignee", assignee.id)}>${nameOf(assignee)}</a>${duty(assignee)}</div>
      <small class="lines"><bdi>${assignee.id}</bdi> · ${notes || `update_id ${assignee.update_id}`}</small>
    </th>
    <td>${load(assignee)}<small class="lines">${channelLoads(assignee)}</small></td>
    <td><div class="chips">${chips(assignee)}</div></td>
    <td>${may("writer") ? statusButton(assignee, "quiet") : nothing}</td>
  </tr>`;
}

/** @param {Api.Assignee[]} rows */
function table(rows) {
  if (rows.length === 0 && (view.text.trim() || view.filter !== "Everyone")) {
    return blank("Nobody matches", "Search looks in names, ids, queues and skills.");
  }
  if (rows.length === 0) return blank("No assignees yet", "They appear here as soon as they are added.");
  return html`<table>
    <thead><tr><th>Assignee</th><th>Load</th><th>Tickets
      <span class="legend" aria-hidden="true"><span class="chip urgent">urgent or overdue</span> <span class="chip offered">offered</span></span>
    </th><th><span class="unseen">Status</span></th></tr></thead>
    <tbody>${repeat(rows, ({ id }) => id, row)}</tbody></table>`;
}

export function assignees() {
  const found = search(view.text).filter((assignee) => FILTERS[view.filter]?.(assignee));
  return html`<section id="assignees" class="card">
    <header>
      <h2>Assignees <span class="muted">${number(found.length)}</span></h2>
      <input type="search" aria-label="Search assignees" placeholder="Name, id, queue or skill" .value=${view.text}
        @input=${onValue((text) => look({ text }))}>
      <select aria-label="Show" @change=${onValue((filter) => look({ filter }))}>
        ${Object.keys(FILTERS).map((name) => html`<option .selected=${name === view.filter}>${name}</option>`)}
      </select>
      ${may("writer") ? linkButton("Add", href("new-assignee")) : nothing}
    </header>
    ${pages.draw(found, table)}
  </section>`;
}
