// Dead letters and subscriptions.

import { act } from "../actions.js";
import { path, request } from "../api.js";
import { count, duration, number } from "../format.js";
import { secondsSince } from "../pulse.js";
import { html, nothing, repeat } from "../screen.js";
import { Listing } from "../watched.js";
import { blank, button, listed, tag } from "./parts.js";

/**
 * @template T
 * @param {string} route
 * @returns {Listing<T>}
 */
const poll = (route) =>
  new Listing((cursor) => request("GET", route, { query: { limit: 10, cursor } }), { polled: true });

/** @type {Listing<Api.DeadLetter>} */
const letters = poll("/v1/admin/dead-letters");
/** @type {Listing<Api.Subscription>} */
const receivers = poll("/v1/subscriptions");

/**
 * @param {Api.DeadLetter} letter
 * @param {"replay" | "skip"} verb
 */
const settle = ({ id, sequence }, verb) =>
  act(`dead letter ${id}`, async () => {
    /** @type {{ dead_letter: Api.DeadLetter }} */
    const { dead_letter } = await request("POST", path`/v1/admin/dead-letters/${id}/${verb}`, { signal: null });
    const event = `Event #${number(sequence)}`;
    if (dead_letter.state === "open") return { tone: "warn", text: `${event} failed again: ${dead_letter.reason}` };
    return `${event} was ${dead_letter.state}.`;
  });

/** @param {Api.DeadLetter} letter */
const letterRow = (letter) => html`<li>
  <div><b>#${number(letter.sequence)} ${letter.event_type} · <bdi>${letter.aggregate_id}</bdi></b><small>${letter.reason}</small></div>
  <div><bdi>${letter.consumer}</bdi>
    <small>${count(letter.attempts, "attempt")}, the last ${duration(secondsSince(letter.last_failed_at))} ago</small></div>
  <div class="buttons">${button("Replay", () => settle(letter, "replay"))}${button("Skip", () => settle(letter, "skip"))}</div>
</li>`;

/** @param {Api.Subscription} subscription */
function health({ paused, failing_since, last_error }) {
  const why = last_error ? html`<small>${last_error}</small>` : nothing;
  if (paused) return html`${tag("paused", "warn")} ${why}`;
  if (!failing_since) return tag("delivering", "good");
  return html`${tag(`failing for ${duration(secondsSince(failing_since))}`, "bad")} ${why}`;
}

/** @param {Api.Subscription} subscription */
const subscriptionRow = (subscription) => html`<li>
  <div><b>${subscription.id}</b><small>${subscription.url}</small></div>
  <div class="state">${health(subscription)}</div>
  <div class="number">${count(subscription.lag_events, "event")} behind<small>at #${number(subscription.position)}</small></div>
</li>`;

/**
 * @template {{ id: string }} T
 * @param {(item: T) => import("../screen.js").Html} row
 * @param {import("../screen.js").Html} none
 */
const rows = (row, none) => (/** @type {T[]} */ items) =>
  items.length > 0 ? html`<ul class="jobs">${repeat(items, ({ id }) => id, row)}</ul>` : none;

export const deadLetters = () => html`<section id="dead-letters" class="card">
  <header><h2>Dead letters</h2></header>
  ${listed(letters, rows(letterRow, blank("No dead letters", "An event that a consumer gives up on waits here.")))}
</section>`;

export const subscriptions = () => html`<section id="subscriptions" class="card">
  <header><h2>Subscriptions</h2></header>
  ${listed(receivers, rows(subscriptionRow, blank("No subscriptions", "POST /v1/subscriptions sends each event to a webhook.")))}
</section>`;
