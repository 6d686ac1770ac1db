// The replicator, and the long work that mends or checks the read model.

import { act, outcome } from "../actions.js";
import { may, request } from "../api.js";
import { log } from "../desk.js";
import { count, duration, number, sentence } from "../format.js";
import { answer, blank, button, tag } from "../parts/basics.js";
import { down, projections, secondsSince } from "../pulse.js";
import { html, nothing } from "../screen.js";
import { subscriptions } from "./access.js";
import { deadLetters } from "./deliveries.js";
import { jobs, progressOf } from "./jobs.js";
import { charts } from "./summary.js";

/** @import { Notice } from "../actions.js" */

/** @param {"pause" | "resume"} verb */
const steer = (verb) =>
  act("replicator", async () => {
    await request("POST", `/v1/admin/replicator/${verb}`);
    return verb === "pause" ? "The replicator is paused on every node." : "The replicator is running.";
  });

/** @type {Partial<Record<string, Notice & { lines?: string[] }>>} What each kind of work last found when it was run from this page. */
const findings = {};

// Reconcile and verify answer when they are done, however long that takes: hence no signal.
/** @type {{ name: "rebuild" | "reconcile" | "verify", title: string, about: string, run: () => Promise<Notice | string> }[]} */
const JOBS = [
  {
    name: "rebuild",
    title: "Rebuild",
    about: "Fills a new read model from Postgres, and switches to it. Reads go on meanwhile.",
    async run() {
      await request("POST", "/v1/admin/rebuild");
      return "A rebuild has been requested.";
    },
  },
  {
    name: "reconcile",
    title: "Reconcile",
    about: "Compares the read model with Postgres, and repairs what differs.",
    async run() {
      /** @type {Api.Reconciliation} */
      const { checked, diverged, repaired } = await request("POST", "/v1/admin/reconcile", { signal: null });
      const text = `Checked ${number(checked)}: ${number(diverged)} diverged, ${number(repaired)} repaired.`;
      findings.reconcile = { tone: diverged > 0 ? "warn" : "good", text };
      return findings.reconcile;
    },
  },
  {
    name: "verify",
    title: "Verify",
    about: "Folds the whole log, checks the guarantees on it, and compares it with the tables.",
    async run() {
      /** @type {Api.Verification} */
      const { events, violations } = await request("POST", "/v1/admin/verify", { signal: null });
      const text = `Verified ${count(events, "event")}: ${count(violations.length, "violation")}.`;
      const lines = violations.map(({ sequence, detail }) => `#${number(sequence)} ${detail}`);
      findings.verify = { tone: lines.length > 0 ? "bad" : "good", text, lines };
      return findings.verify;
    },
  },
];

/**
 * @param {Api.Run} job
 * @param {boolean} paused
 */
function progress({ state, done, total, finished_at, error }, paused) {
  const ago = finished_at ? `${duration(secondsSince(finished_at))} ago` : "";
  switch (state) {
    case "requested":
      return html`<small>${paused ? "Waits for the replicator to resume" : "Starting…"}</small>`;
    case "running":
      return progressOf({ done, total });
    case "done":
      if (error) return html`${tag("failed", "bad")}<small>${sentence(error)} ${ago}</small>`;
      return html`${tag("done", "good")}<small>${number(done)} read, ${ago}</small>`;
    case "failed":
      return html`${tag("failed", "bad")}<small>${sentence(error ?? "its node went quiet")}</small>`;
    default:
      return html`<small>Never run</small>`;
  }
}

/** @param {Api.Projections} state */
function replicator({ paused, items: [{ projection }] }) {
  const { postgres, redis } = down();
  if (postgres || redis) return html`${tag("stopped", "bad")}<small>${postgres ? "Postgres" : "Redis"} is down</small>`;
  if (projections.problem) return tag("unknown", "plain");
  if (paused) return tag("paused", "warn");
  if (projection.source === "owner")
    return html`${tag("waiting", "warn")}<small>The read model is being refilled</small>`;
  return projection.stale ? tag("behind", "warn") : tag("running", "good");
}

/** @param {string} name */
function found(name) {
  const finding = findings[name];
  if (!finding) return nothing;
  const lines = finding.lines?.length
    ? html`<ol tabindex="0" aria-label="Violations">${finding.lines.map((line) => html`<li>${line}</li>`)}</ol>`
    : nothing;
  return html`<div class="finding banner ${finding.tone}"><b>${finding.text}</b>${lines}</div>`;
}

/** @param {Api.Projections} state */
function work(state) {
  const { paused } = state;
  const control = (/** @type {string} */ label, /** @type {(() => unknown) | false} */ press) =>
    may("admin") ? button(label, press) : nothing;
  return html`<ul class="jobs">
    <li id="replicator">
      <div><b>Replicator</b><small>Copies the log into the read model. While it is paused, commands still commit.</small></div>
      <div class="state">${replicator(state)}</div>
      ${control(paused ? "Resume" : "Pause", () => steer(paused ? "resume" : "pause"))}
    </li>
    ${JOBS.map(({ name, title, about, run }) => {
      const busy = !outcome.pending.has(name) && ["requested", "running"].includes(state[name].state);
      return html`<li id=${name}>
        <div><b>${title}</b><small>${about}</small></div>
        <div class="state">${progress(state[name], paused)}</div>
        ${control(title, !busy && (() => act(name, run)))}${found(name)}
      </li>`;
    })}
  </ul>`;
}

export function operate() {
  const state = projections.problem ? undefined : projections.value;
  // The stream may be ahead of the last poll, and the header shows where that is.
  const head = state && Math.max(state.head, log.position);
  const figure = (/** @type {string} */ name, /** @type {number | undefined} */ value) =>
    html`<div><dt>${name}</dt><dd>${value === undefined ? "–" : number(value)}</dd></div>`;
  const model = state?.items[0].projection.source === "read_model" ? state.items[0].projection.sequence : undefined;
  return html`
    <section class="summary" aria-label="Summary">
      <dl class="card counts">
        ${figure("Head of the log", head)}${figure("Read model", model)}
        ${figure("Events behind", head === undefined || model === undefined ? undefined : Math.max(0, head - model))}
      </dl>
      ${charts()}
    </section>
    <section class="card"><header><h2>Read model</h2></header>${answer(projections, work)}</section>
    ${
      may("admin")
        ? html`${deadLetters()}${subscriptions()}${jobs()}`
        : html`<section class="card">${blank("The rest needs an admin key", "That is the controls above, dead letters, subscriptions and jobs.")}</section>`
    }`;
}
