// The race, step by step.

import { may } from "../api.js";
import { loadOf } from "../format.js";
import { button, load, tag } from "../parts/basics.js";
import { play, race, STEPS } from "../race.js";
import { html, nothing } from "../screen.js";

/** @param {import("../race.js").Exchange} exchange */
const exchange = ({ who, request, status, answer }) => html`<li>
  <b>${who}</b><code>${request}</code>
  <span>${tag(`${status}`, status < 300 ? "good" : "bad")} ${answer}</span>
</li>`;

/**
 * @param {typeof STEPS[number]} step
 * @param {number} i
 */
function step({ title, why }, i) {
  const said = race.run?.steps[i];
  const state = race.run?.failedStep === i ? "failed" : said ? "reached" : "";
  const heading =
    state === "failed" ? `Failed: ${title.toLowerCase().replace("ana", "Ana")}` : (race.run?.results[i] ?? title);
  return html`<li class=${state}><h3>${heading}</h3><p class="muted">${why}</p>
    <ul class="exchanges">${said?.map(exchange)}</ul></li>`;
}

/**
 * @param {string} store
 * @param {Api.Assignee | undefined} ana
 * @param {boolean} behind
 */
const belief = (store, ana, behind) => html`<div class="belief">
  <b>${store}</b>
  ${ana ? html`${load(ana)}<small>update_id ${ana.update_id} ${behind ? tag("behind", "warn") : nothing}</small>` : html`<small>Nothing yet</small>`}
</div>`;

function verdict() {
  const { run } = race;
  if (run?.state === "failed") {
    return html`<p class="banner bad">The race stopped. ${run.failure}</p>`;
  }
  if (run?.state !== "done" || !run.truth) return nothing;
  return html`<p class="banner good">Ana ended with ${loadOf(run.truth)}. She and her tickets have been cleared away.</p>`;
}

export function raceView() {
  const { run } = race;
  const behind = !!run?.copy && !!run.truth && run.copy.update_id < run.truth.update_id;
  return html`<div id="race">
    <section class="card intro">
      <h2>Two clients, one free slot</h2>
      <p>Two clients read a lagging copy, both see room, and both assign. Unchecked, Ana ends up with 5&nbsp;of&nbsp;4.
        So a command carries the <code>update_id</code> that was read, and applies only if it still matches.</p>
      <p class="muted">These are real requests to this server. The replicator is paused for ten seconds at most.</p>
      ${may("admin") ? button("Play the race", play, "primary") : html`<p>Playing it needs an admin key.</p>`}
      <div class="beliefs">${belief("Postgres", run?.truth, false)}${belief("Read model", run?.copy, behind)}</div>
      <div role="status">${verdict()}</div>
    </section>
    <ol class="card steps">${STEPS.map(step)}</ol>
  </div>`;
}
