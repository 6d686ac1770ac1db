// Each queue's depth and oldest wait.

import { read } from "../desk.js";
import { duration, nameOf, number } from "../format.js";
import { html, repeat } from "../screen.js";
import { Listing } from "../watched.js";
import { blank, listed } from "./parts.js";
import { showTickets } from "./tickets.js";

/** @type {(cursor: string) => Promise<Api.Page<Api.Queue> & Api.Fresh>} */
const readQueues = (cursor) => read("/v1/queues", { limit: 6, cursor });
const listing = new Listing(readQueues, { polled: true });

/** @param {Api.Queue} queue */
const row = (queue) => html`<tr data-id=${queue.id}>
  <th scope="row"><button class="link clip" @click=${() => showTickets({ status: "open", queue_id: queue.id })}>${nameOf(queue)}</button></th>
  <td class="number">${number(queue.waiting)}</td>
  <td class="number">${queue.oldest_waiting_seconds === null ? "–" : duration(queue.oldest_waiting_seconds)}</td>
</tr>`;

/** @param {Api.Queue[]} items */
function table(items) {
  if (items.length === 0) return blank("No queues", "A ticket in a queue is routed to its members by itself.");
  return html`<table>
    <thead><tr><th>Queue</th><th class="number">Waiting</th><th class="number">Oldest</th></tr></thead>
    <tbody>${repeat(items, ({ id }) => id, row)}</tbody></table>`;
}

export const queues = () =>
  html`<section id="queues" class="card"><header><h2>Queues</h2></header>${listed(listing, table)}</section>`;
