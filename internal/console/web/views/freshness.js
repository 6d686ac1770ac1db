// How far the page and the read model have come.

import { isAgent } from "../api.js";
import { log } from "../desk.js";
import { feed } from "../follow.js";
import { count, lag, number } from "../format.js";
import { down, projections, stats } from "../pulse.js";
import { html, nothing } from "../screen.js";

/** Longer than the time between two polls, so the mark doesn't blink. */
const OWNER_MARK_MS = 2500;
/** A watermark that is older than this would understate the lag. */
const TRUST_MS = 4000;

/**
 * @param {boolean} shown
 * @param {string} tone
 * @param {string} text
 * @param {string} meaning
 */
const mark = (shown, tone, text, meaning) =>
  shown ? html`<span class="tag ${tone}" title=${meaning}>${text}</span>` : nothing;

/** @param {Api.Projections} state */
function watermark({ items: [{ projection }], paused, lag_events }) {
  const { source, sequence, lag_seconds, stale, incomplete_after } = projection;
  const unusable = source === "owner";
  const byOwner = unusable || performance.now() - log.ownerAnsweredAt < OWNER_MARK_MS;
  const hole = `Incomplete after #${number(incomplete_after ?? 0)}`;
  return html`
    <span class="watermark">Read model
      ${unusable ? html`<b>unavailable</b>` : html`<b>#${number(sequence)}</b> · ${lag(lag_seconds)} lag`}</span>
    <span class="marks" role="status">
      ${mark(stale, "warn", "Syncing", `The read model is ${count(lag_events, "event")} behind the log.`)}
      ${mark(paused, "warn", "Paused", "The replicator is paused, so the read model stands still.")}
      ${mark(incomplete_after !== null, "bad", hole, "A dead letter has left a hole in the read model.")}
      ${mark(byOwner, "info", "Answered by Postgres", "The read model lacks something that this page has seen, so the owner of the data answers.")}
    </span>`;
}

export function freshness() {
  // The stream stays open while Postgres is down, but nothing can come.
  const stalled = down().postgres;
  const live = feed.live && !stalled;
  const word = live ? "Live" : stalled ? "Stalled" : feed.problem ? "Offline" : "Connecting";
  if (isAgent()) return html`<div class="freshness"><span class="feed ${live ? "live" : ""}">${word}</span></div>`;
  const state = projections.watch();
  if (feed.loaded) stats.watch();
  const known = state && !projections.problem && performance.now() - projections.asOf < TRUST_MS;
  return html`<div class="freshness">
    <span class="feed ${live ? "live" : ""}" title="The page holds every event of the log up to this one.">
      ${word} <b>#${number(log.position)}</b></span>
    ${known ? watermark(state) : html`<span class="watermark">Read model <b>unknown</b></span>`}
  </div>`;
}
