// Each assignee's load, status and tickets. All of them are in memory, so search and paging ask the server nothing.

import { setStatus } from "../actions.js";
import { caller, may } from "../api.js";
import { heldBy, readTickets, search } from "../desk.js";
import { dutyOf, nameOf, number, onDuty } from "../format.js";
import { drawNow, html, nothing, onValue, repeat } from "../screen.js";
import { openTicket } from "./drawer.js";
import { blank, button, duty, load, pager } from "./parts.js";
import { showTickets } from "./tickets.js";

const PAGE_SIZE = 12;
const MAX_CHIPS = 4;
const ASK_AGAIN_MS = 2000;

/** @type {Record<string, (assignee: Api.Assignee) => boolean>} */
const FILTERS = {
  Everyone: () => true,
  "With room": (assignee) => onDuty(assignee) && assignee.load < assignee.capacity,
  Full: ({ load, capacity }) => load >= capacity,
  "Off duty": (assignee) => !onDuty(assignee),
};

const view = { text: "", filter: "Everyone", page: 0 };
/** @type {Set<string>} Those whose tickets have just been asked for. */
const asked = new Set();

/** @param {Partial<typeof view>} change */
function look(change) {
  Object.assign(view, { page: 0 }, change);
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
    html`<button class="chip ${ticket.status} ${ticket.priority}" @click=${() => openTicket(ticket.id)}
      title="${ticket.subject ?? ticket.id} (${ticket.status}, ${ticket.priority})">${ticket.id}</button>`;
  const all = html`<button class="chip" aria-label="All tickets of ${nameOf(assignee)}"
    @click=${() => showTickets({ assignee_id: id })}>…</button>`;
  return html`${repeat(shown, (ticket) => ticket.id, chip)}${more ? all : nothing}`;
}

/** @param {Api.Assignee} assignee */
function row(assignee) {
  const away = assignee.status === "away";
  const toggle = () => setStatus(assignee, away ? "available" : "away");
  return html`<tr class=${onDuty(assignee) ? "available" : "away"} data-id=${assignee.id}>
    <th scope="row">
      <div class="name" title="${nameOf(assignee)} is ${dutyOf(assignee)}"><bdi class="clip">${nameOf(assignee)}</bdi>${duty(assignee)}</div>
      <small class="clip"><bdi>${assignee.id}</bdi> · update_id ${assignee.update_id}</small>
    </th>
    <td>${load(assignee)}</td>
    <td><div class="chips">${chips(assignee)}</div></td>
    <td>${may("writer") ? button(away ? "Set available" : "Set away", toggle, "quiet") : nothing}</td>
  </tr>`;
}

function nobody() {
  if (view.text.trim() || view.filter !== "Everyone") {
    return blank("Nobody matches", "Search looks in names, ids, queues and skills.");
  }
  const header = caller.key ? '-H "Authorization: Bearer $KEY"' : "";
  return blank(
    "No assignees yet",
    html`Add one, and they appear here at once. For a desk with traffic, run <code>make demo</code>.
      <code class="block">curl ${location.origin}/v1/assignees ${header} -d '{"id": "ana", "name": "Ana"}'</code>`,
  );
}

export function assignees() {
  const found = search(view.text).filter((assignee) => FILTERS[view.filter]?.(assignee));
  const last = Math.max(0, Math.ceil(found.length / PAGE_SIZE) - 1);
  const page = Math.min(view.page, last);
  const first = page * PAGE_SIZE;
  const rows = found.slice(first, first + PAGE_SIZE);
  const table = html`<table>
    <thead><tr><th>Assignee</th><th>Load</th><th>Tickets
      <span class="legend" aria-hidden="true"><span class="chip urgent">urgent</span> <span class="chip offered">offered</span></span>
    </th><td></td></tr></thead>
    <tbody>${repeat(rows, ({ id }) => id, row)}</tbody></table>`;
  return html`<section id="assignees" class="card">
    <header>
      <h2>Assignees <span class="muted">${number(found.length)}</span></h2>
      <input type="search" aria-label="Search assignees" placeholder="Name, id, queue or skill" .value=${view.text}
        @input=${onValue((text) => look({ text }))}>
      <select aria-label="Show" @change=${onValue((filter) => look({ filter }))}>
        ${Object.keys(FILTERS).map((name) => html`<option .selected=${name === view.filter}>${name}</option>`)}
      </select>
    </header>
    ${rows.length > 0 ? table : nobody()}
    ${pager(
      `${number(first + 1)}–${number(first + rows.length)} of ${number(found.length)}`,
      page > 0 && (() => look({ page: page - 1 })),
      page < last && (() => look({ page: page + 1 })),
    )}
  </section>`;
}
