// Pieces that several views draw.

import { outcome, tell } from "../actions.js";
import { may } from "../api.js";
import { nameByID } from "../desk.js";
import { loadOf, offDuty, sentence, spaced } from "../format.js";
import { fromNow, secondsSince, wrappingUp } from "../pulse.js";
import { href } from "../route.js";
import { html, keyed, nothing } from "../screen.js";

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
  return wrappingUp(assignee) ? tag("wrapping up", "plain") : nothing;
}

/**
 * All that keeps the router from the assignee, each with its cause or its end.
 * @param {Api.Assignee} assignee
 */
export function dutyNotes(assignee) {
  const { status, away_until, on_shift, schedule_id, present, wrap_up_until } = assignee;
  return [
    status === "away" && (away_until ? `back ${fromNow(away_until)}` : "away until set available"),
    !on_shift && `outside the hours of ${schedule_id}`,
    !present && "sends no heartbeat",
    wrap_up_until && wrappingUp(assignee) && `wrap-up ends ${fromNow(wrap_up_until)}`,
  ].filter((note) => typeof note === "string");
}

/** @param {Api.Assignee} assignee */
export const channelLoads = ({ channel_loads, channel_limits }) =>
  Object.keys({ ...channel_limits, ...channel_loads })
    .map(
      (name) =>
        `${name} ${channel_loads[name] ?? 0}${Object.hasOwn(channel_limits, name) ? ` of ${channel_limits[name]}` : ""}`,
    )
    .join(" · ");

/**
 * What a ticket's clocks are counting to.
 * @param {Api.Ticket} ticket
 */
export function countdowns({ status, offer_expires_at, parked_until, due_at, overdue }) {
  const running = status !== "parked" && status !== "closed";
  const late = due_at && (overdue || secondsSince(due_at) > 0);
  return html`${offer_expires_at ? tag(`offer ends ${fromNow(offer_expires_at)}`, "info") : nothing}
    ${parked_until ? tag(`reopens ${fromNow(parked_until)}`, "plain") : nothing}
    ${due_at && running ? tag(`${late ? "overdue, due" : "due"} ${fromNow(due_at)}`, late ? "bad" : "plain") : nothing}`;
}

/** @param {string} id */
export const ticketLink = (id) => html`<a href=${href("ticket", id)}><bdi>${id}</bdi></a>`;

/** @param {string} id */
export const assigneeLink = (id) =>
  may("reader")
    ? html`<a href=${href("assignee", id)}><bdi>${nameByID(id)}</bdi></a>`
    : html`<bdi>${nameByID(id)}</bdi>`;

/**
 * A link that looks like a button.
 * @param {string} label
 * @param {string} hash
 * @param {string} [look]
 */
export const linkButton = (label, hash, look = "") => html`<a class="button ${look}" href=${hash}>${label}</a>`;

/** @param {[name: string, value: Html | string | null | false | undefined][]} rows Those without a value are left out. */
export const facts = (rows) =>
  html`<dl class="facts">${rows.map(([name, value]) => (value ? html`<div><dt>${name}</dt><dd>${value}</dd></div>` : nothing))}</dl>`;

/**
 * @param {string} id
 * @param {string} title
 * @param {Html} controls
 * @param {Html} content
 */
export const card = (id, title, controls, content) =>
  html`<section id=${id} class="card"><header><h2>${title}</h2>${controls}</header>${content}</section>`;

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
 * It is busy for as long as press takes. Another label makes another button, so none changes its meaning under focus.
 * @param {string} label
 * @param {(() => unknown) | false} press
 * @param {string} [look]
 */
export function button(label, press, look = "") {
  const click = async (/** @type {MouseEvent & { currentTarget: HTMLElement }} */ { detail, currentTarget }) => {
    // A first click often puts the opposite action in its place, which a double click would then take.
    if (!press || currentTarget.ariaBusy === "true" || (detail > 1 && look !== "turn")) return;
    currentTarget.ariaBusy = "true";
    try {
      await press();
    } finally {
      currentTarget.ariaBusy = null;
    }
  };
  return keyed(
    label,
    html`<button type="button" class=${look} aria-disabled=${!press} @click=${click}>${label}</button>`,
  );
}

/**
 * @param {string} where
 * @param {(() => void) | false} back
 * @param {(() => void) | false} on
 */
export function pager(where, back, on) {
  if (!back && !on) return nothing;
  return html`<div class="pager"><span>${where}</span>${button("Previous", back, "turn")}${button("Next", on, "turn")}</div>`;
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
  const page = listing.watch();
  const { trail } = listing;
  const next = page.value?.next_cursor;
  const back = trail.length > 0 && (() => listing.go(trail.slice(0, -1)));
  const on = !!next && (() => listing.go([...trail, next]));
  return html`${answer(page, ({ items }) => draw(items))}${pager(`Page ${trail.length + 1}`, back, on)}`;
}
