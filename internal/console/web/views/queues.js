// Each queue's depth and oldest wait.

import { may } from "../api.js";
import { read } from "../desk.js";
import { duration, nameOf, number } from "../format.js";
import { blank, card, linkButton, listed } from "../parts/basics.js";
import { href } from "../route.js";
import { html, nothing, repeat } from "../screen.js";
import { Listing } from "../watched.js";
import { showTickets } from "./tickets.js";

/** @type {(cursor: string) => Promise<Api.Page<Api.Queue> & Api.Fresh>} */
const readQueues = (cursor) => read("/v1/queues", { limit: 6, cursor });
const listing = new Listing(readQueues, { polled: true });

/** @param {Api.Queue} queue */
const row = (queue) => html`<tr data-id=${queue.id}>
  <th scope="row"><button class="link lines" dir="auto" @click=${() => showTickets({ status: "open", queue_id: queue.id })}>${nameOf(queue)}</button></th>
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
  card("queues", "Queues", may("writer") ? linkButton("Add", href("new-queue")) : nothing, listed(listing, table));
