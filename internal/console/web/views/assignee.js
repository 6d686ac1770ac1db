// One assignee: their duty, load and tickets, and what can be done with them.

import { setStatus } from "../actions.js";
import { may } from "../api.js";
import { assigneeByID, heldBy, readAssignee, readTickets } from "../desk.js";
import { queueName } from "../directory.js";
import { capital, number } from "../format.js";
import { answer, blank, button, channelLoads, duty, dutyNotes, facts, linkButton, load, tag } from "../parts/basics.js";
import { href } from "../route.js";
import { html, nothing } from "../screen.js";
import { Watched } from "../watched.js";
import { eraseAssignee, removeAssignee } from "./erase.js";
import { ticketRows } from "./tickets.js";

const MAX_HELD = 100;

/** @param {Api.Assignee} assignee */
export const statusButton = (assignee, look = "") =>
  assignee.status === "away"
    ? button("Set available", () => setStatus(assignee, "available"), look)
    : button("Set away", () => setStatus(assignee, "away"), look);

/**
 * Keeps an assignee and what they hold current.
 * @param {string} id
 */
export const watchAssignee = (id) =>
  new Watched(async () => {
    const [{ assignee }, page] = await Promise.all([
      readAssignee(id),
      readTickets({ assignee_id: id, limit: MAX_HELD }),
    ]);
    return { assignee, more: page.next_cursor !== null };
  });

/** @param {Api.Assignee} assignee */
export const dutyLine = (assignee) =>
  html`<p class="tags">${duty(assignee) === nothing ? tag("on duty", "good") : duty(assignee)}${load(assignee)}
    <span class="muted">${capital([...dutyNotes(assignee), channelLoads(assignee)].filter(Boolean).join(" · "))}</span></p>`;

/** @param {Api.Assignee} assignee */
function controls(assignee) {
  const { id, status } = assignee;
  if (status === "removed") return may("admin") ? button("Erase…", () => eraseAssignee(assignee), "danger") : nothing;
  return html`${linkButton("Inbox", href("inbox", id))}
    ${may("writer") ? html`${statusButton(assignee)}${linkButton("Edit…", href("edit-assignee", id))}` : nothing}
    ${may("admin") ? linkButton("New key…", href("new-key", id)) : nothing}
    ${may("writer") ? button("Remove…", () => removeAssignee(assignee), "danger") : nothing}`;
}

/**
 * @param {Api.Assignee} assignee
 * @param {boolean} more
 */
function details(assignee, more) {
  const { skills, skill_levels, presence_timeout_seconds } = assignee;
  const levels = Object.entries(skill_levels).map(([skill, level]) => `${skill} (${level})`);
  const held = heldBy(assignee);
  return html`<section>
      ${dutyLine(assignee)}
      ${facts([
        ["Id", html`<bdi>${assignee.id}</bdi>`],
        ["Queues", assignee.queues.map(queueName).join(", ")],
        ["Skills", [...skills.filter((skill) => !Object.hasOwn(skill_levels, skill)), ...levels].join(", ")],
        ["Schedule", assignee.schedule_id],
        [
          "Absent after",
          presence_timeout_seconds !== null && `${number(presence_timeout_seconds)} s without a heartbeat`,
        ],
        ["Missed offers", assignee.missed_offers > 0 && number(assignee.missed_offers)],
        ["update_id", `${assignee.update_id}`],
      ])}
      <div class="buttons">${controls(assignee)}</div>
    </section>
    <section id="held"><h3>Tickets</h3>
      ${held.length > 0 ? ticketRows(held.slice(0, MAX_HELD)) : html`<p class="muted">They hold none.</p>`}
      ${more ? html`<small>Only ${MAX_HELD} are shown.</small>` : nothing}
    </section>`;
}

/** @param {string} id */
export function assigneePanel(id) {
  const stored = watchAssignee(id);
  return () => {
    const found = answer(stored, ({ assignee, more }) => details(assigneeByID(id) ?? assignee, more));
    return stored.problem?.status === 404
      ? blank("There is no such assignee", "An id must match exactly, capitals included.")
      : found;
  };
}
