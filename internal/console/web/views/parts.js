// Pieces that several views draw.

import { outcome, tell } from "../actions.js";
import { loadOf, offDuty, sentence, spaced } from "../format.js";
import { secondsSince } from "../pulse.js";
import { html, nothing } from "../screen.js";

/** @import { Html } from "../screen.js" */
/** @import { Listing, Watched } from "../watched.js" */

/** Beyond this many slots, a load is drawn as a bar. */
const MAX_PIPS = 8;

/**
 * @param {string} title
 * @param {Html | string} [help]
 */
export const blank = (title, help = nothing) => html`<div class="blank"><strong>${title}</strong><p>${help}</p></div>`;

/**
 * @param {string} text
 * @param {string} [tone]
 */
export const tag = (text, tone = text) => html`<span class="tag ${tone}">${spaced(text)}</span>`;

/**
 * The first thing that keeps the router from the assignee, whatever their load. More would crowd out their name.
 * @param {Api.Assignee} assignee
 */
export function duty(assignee) {
  const [why] = offDuty(assignee);
  if (why) return tag(why, "away");
  const resting = assignee.wrap_up_until && secondsSince(assignee.wrap_up_until) < 0;
  return resting ? tag("wrapping up", "plain") : nothing;
}

/** @param {Api.Assignee} assignee */
export function load(assignee) {
  const { load, capacity } = assignee;
  const slots = Math.max(load, capacity);
  const pip = (/** @type {number} */ i) => html`<i class=${i >= capacity ? "over" : i < load ? "on" : ""}></i>`;
  const gauge =
    slots <= MAX_PIPS
      ? Array.from({ length: slots }, (_, i) => pip(i))
      : html`<progress max=${slots} value=${load}></progress>`;
  return html`<span class="load ${load >= capacity ? "full" : ""}">
    <span class="gauge" aria-hidden="true">${gauge}</span><span>${loadOf(assignee)}</span></span>`;
}

export function notice() {
  if (!outcome.notice) return nothing;
  return html`<p class="banner ${outcome.notice.tone}"><span>${outcome.notice.text}</span>
    <button class="quiet" aria-label="Dismiss" @click=${() => tell()}>✕</button></p>`;
}

/**
 * A button that can't be used just now keeps the keyboard's focus, which a disabled one would drop.
 * @param {string} label
 * @param {(() => unknown) | false} press
 * @param {string} [look]
 */
export function button(label, press, look = "") {
  // A first click often puts the opposite action in its place, which a double click would then take.
  const click = (/** @type {MouseEvent} */ { detail }) => press && (detail < 2 || look === "turn") && press();
  return html`<button class=${look} aria-disabled=${!press} @click=${click}>${label}</button>`;
}

/**
 * @param {string} where
 * @param {(() => void) | false} back
 * @param {(() => void) | false} on
 */
export function pager(where, back, on) {
  if (!back && !on) return nothing;
  return html`<footer class="pager"><span>${where}</span>${button("Previous", back, "turn")}${button("Next", on, "turn")}</footer>`;
}

/**
 * Draws an answer, or that it is loading, or why it failed.
 * @template T
 * @param {Watched<T>} watched
 * @param {(value: T) => Html} draw
 */
export function answer(watched, draw) {
  const value = watched.watch();
  const failure = watched.problem && sentence(watched.problem.message);
  if (value === undefined) return failure ? blank("This can't be loaded", failure) : blank("Loading…");
  return html`${failure ? html`<p class="outdated">Not up to date. ${failure}</p>` : nothing}${draw(value)}`;
}

/**
 * @template T
 * @param {Listing<T>} listing
 * @param {(items: T[]) => Html} draw
 */
export function listed(listing, draw) {
  const { page, trail } = listing;
  const next = page.value?.next_cursor;
  const back = trail.length > 0 && (() => listing.go(trail.slice(0, -1)));
  const on = !!next && (() => listing.go([...trail, next]));
  return html`${answer(page, ({ items }) => draw(items))}${pager(`Page ${trail.length + 1}`, back, on)}`;
}
