// Erasures, prunings and deletions of workspaces.

import { capital, number, sentence, spaced } from "../format.js";
import { blank, card, listed, tag } from "../parts/basics.js";
import { table } from "../parts/table.js";
import { fromNow } from "../pulse.js";
import { html, nothing } from "../screen.js";
import { polledList } from "../watched.js";

/** @type {import("../watched.js").Listing<Api.Job>} */
const listing = polledList("/v1/admin/jobs");

/** @param {{ done: number, total: number }} work */
export const progressOf = ({ done, total }) =>
  html`<progress aria-label="Progress" max=${Math.max(1, total)} value=${done}></progress><small>${number(done)} of ${number(total)}</small>`;

/** @param {Api.Job} job */
function stateOf(job) {
  const { state, error, held_back_by } = job;
  const why = error ? sentence(error) : held_back_by.length > 0 && `Held back by ${held_back_by.join(", ")}.`;
  const shown = state === "running" ? progressOf(job) : tag(state, state === "failed" ? "bad" : why ? "warn" : "good");
  return html`${shown}${why ? html`<small class="lines">${why}</small>` : nothing}`;
}

/** @type {import("../parts/table.js").Column<Api.Job>[]} */
const COLUMNS = [
  { title: "Job", cell: ({ kind, target }) => html`${capital(spaced(kind))} <small><bdi>${target}</bdi></small>` },
  { title: "State", cell: stateOf },
  { title: "Started", cell: ({ created_at }) => fromNow(created_at) },
];

/** @param {Api.Job[]} items */
const rows = (items) =>
  items.length > 0
    ? table(COLUMNS, items, ({ id }) => id)
    : blank("No jobs", "Erasures and prunings show their progress here.");

export const jobs = () => card("jobs", "Jobs", nothing, listed(listing, rows));
