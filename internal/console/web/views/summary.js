// The counts of tickets, and the charts of the last minute.

import { feed } from "../follow.js";
import { lag, number } from "../format.js";
import { commands, lags, projections, serverSeconds, stats, WINDOW_SECONDS } from "../pulse.js";
import { html, svg } from "../screen.js";

const HEIGHT = 30;
/** A second is left this long to be complete. */
const SETTLE_SECONDS = 2;
/** @type {Api.TicketStatus[]} */
export const STATUSES = ["open", "offered", "assigned", "parked", "closed"];

const openedAt = performance.now();

/**
 * @param {string} title
 * @param {(number | undefined)[]} values One a second, oldest first. A second that wasn't seen has no bar.
 * @param {number} least The top of the scale while no value is higher.
 * @param {(value: number) => string} format
 * @param {number} [alarm] Values above this stand out.
 * @param {number} [latest] The figure to show, if the header shows it too.
 */
function chart(title, values, least, format, alarm = Number.POSITIVE_INFINITY, latest = undefined) {
  const seen = values.filter((value) => value !== undefined);
  const peak = Math.max(0, ...seen);
  const now = latest ?? values.slice(-3).findLast((value) => value !== undefined);
  const bars = values.map((value, x) => {
    const height = value === undefined ? 0 : Math.max(1, (value / Math.max(least, peak)) * HEIGHT);
    return svg`<rect x=${x} y=${HEIGHT - height} width="0.72" height=${height} class=${(value ?? 0) > alarm ? "alarm" : ""} />`;
  });
  return html`<figure class="card chart">
    <figcaption><span>${title}</span><b>${now === undefined ? "–" : format(now)}</b></figcaption>
    <div><small>last minute · peak ${format(peak)}</small>
      <svg viewBox="0 0 ${WINDOW_SECONDS} ${HEIGHT}" preserveAspectRatio="none" aria-hidden="true">${bars}</svg></div>
  </figure>`;
}

function lagNow() {
  const projection = projections.problem ? undefined : projections.value?.items[0].projection;
  return projection?.source === "read_model" ? projection.lag_seconds : undefined;
}

export function charts() {
  const now = Math.floor(serverSeconds());
  const since = now - (performance.now() - openedAt) / 1000;
  const seconds = Array.from({ length: WINDOW_SECONDS }, (_, i) => now - WINDOW_SECONDS + 1 + i);
  const rate = (/** @type {number} */ second) => commands.get(second) ?? (feed.live && second > since ? 0 : undefined);
  // Polls are a little more than a second apart, so now and then one stands for two.
  const lagAt = (/** @type {number} */ second) => lags.get(second) ?? lags.get(second - 1);
  const rates = seconds.map((second) => rate(second - SETTLE_SECONDS));
  return html`${chart("Commands/s", rates, 5, number)}${chart("Lag", seconds.map(lagAt), 0.5, lag, 1, lagNow())}`;
}

export function summary() {
  const counts = stats.problem ? undefined : stats.value?.tickets;
  return html`<section class="summary" aria-label="Summary">
    <dl class="card counts">
      ${STATUSES.map((status) => html`<div><dt>${status}</dt><dd>${counts ? number(counts[status] ?? 0) : "–"}</dd></div>`)}
    </dl>
    ${charts()}
  </section>`;
}
