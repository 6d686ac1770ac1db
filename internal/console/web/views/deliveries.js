// Dead letters.

import { act, outcome } from "../actions.js";
import { path, request } from "../api.js";
import { count, duration, number } from "../format.js";
import { blank, button, card, listed } from "../parts/basics.js";
import { confirm } from "../parts/confirm.js";
import { secondsSince } from "../pulse.js";
import { html, nothing, repeat } from "../screen.js";
import { polledList } from "../watched.js";

/** @type {import("../watched.js").Listing<Api.DeadLetter>} */
const letters = polledList("/v1/admin/dead-letters");

/**
 * @param {Api.DeadLetter} letter
 * @param {"replay" | "skip"} verb
 */
const settle = ({ id, sequence }, verb) =>
  act(`${verb} ${id}`, async () => {
    /** @type {{ dead_letter: Api.DeadLetter }} */
    const { dead_letter } = await request("POST", path`/v1/admin/dead-letters/${id}/${verb}`, { signal: null });
    const event = `Event #${number(sequence)}`;
    if (dead_letter.state === "open") return { tone: "warn", text: `${event} failed again: ${dead_letter.reason}` };
    return `${event} was ${dead_letter.state}.`;
  });

/** @param {Api.DeadLetter} letter */
async function skip(letter) {
  const body =
    letter.consumer === "replicator"
      ? "The read model is mended from the tables instead."
      : html`It will never be sent to <bdi>${letter.consumer}</bdi>.`;
  if (await confirm({ title: `Skip event #${number(letter.sequence)}?`, body, verb: "Skip it" }))
    await settle(letter, "skip");
}

/** @param {Api.DeadLetter} letter */
function row(letter) {
  const replaying = outcome.pending.has(`replay ${letter.id}`);
  const tries = `${count(letter.attempts, "attempt")}, the last ${duration(secondsSince(letter.last_failed_at))} ago`;
  return html`<li>
    <div><b>#${number(letter.sequence)} ${letter.event_type} · <bdi>${letter.aggregate_id}</bdi></b><small>${letter.reason}</small></div>
    <div><bdi>${letter.consumer}</bdi><small role="status">${replaying ? "Replaying: waiting for its answer…" : nothing}</small>
      ${replaying ? nothing : html`<small>${tries}</small>`}</div>
    <div class="buttons">${button("Replay", () => settle(letter, "replay"))}${button("Skip…", !replaying && (() => skip(letter)))}</div>
  </li>`;
}

/** @param {Api.DeadLetter[]} items */
const rows = (items) =>
  items.length > 0
    ? html`<ul class="jobs">${repeat(items, ({ id }) => id, row)}</ul>`
    : blank("No dead letters", "An event that a consumer gives up on waits here.");

export const deadLetters = () => card("dead-letters", "Dead letters", nothing, listed(letters, rows));
