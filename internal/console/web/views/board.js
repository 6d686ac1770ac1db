// The board, and on a new desk what to do first.

import { may } from "../api.js";
import { linkButton } from "../parts/basics.js";
import { stats } from "../pulse.js";
import { href } from "../route.js";
import { html, nothing } from "../screen.js";
import { assignees } from "./assignees.js";
import { queues } from "./queues.js";
import { summary } from "./summary.js";
import { overdue, tickets } from "./tickets.js";

const FIRST_STEPS = [
  {
    event: "queue.created",
    title: "Create a queue",
    why: "Tickets wait in a queue for its members.",
    form: "new-queue",
  },
  {
    event: "assignee.created",
    title: "Add an assignee",
    why: "Give them a capacity, and the queue.",
    form: "new-assignee",
  },
  {
    event: "ticket.created",
    title: "Create a ticket",
    why: "In that queue, it goes to someone with room.",
    form: "new-ticket",
  },
];

function welcome() {
  const events = stats.value?.events;
  if (!events || (events["assignee.created"] && events["ticket.created"])) return nothing;
  const next = FIRST_STEPS.find(({ event }) => !events[event]);
  const step = (/** @type {typeof FIRST_STEPS[number]} */ one) => html`<li class=${events[one.event] ? "done" : ""}>
    ${may("writer") ? linkButton(one.title, href(one.form), one === next ? "primary" : "") : html`<b>${one.title}</b>`}
    <small>${events[one.event] ? "Done." : one.why}</small></li>`;
  return html`<section id="welcome" class="card">
    <header><h2>Set up this desk</h2></header>
    <ol>${FIRST_STEPS.map(step)}</ol>
    <p class="muted">${
      may("writer")
        ? html`Moving from a helpdesk? <a href=${href("setup", "import")}>Import its CSV export</a> instead.`
        : "These steps need a writer key."
    }</p>
  </section>`;
}

export const board = () =>
  html`${welcome()}${summary()}<div class="board">${assignees()}<div class="stack">${overdue()}${queues()}${tickets()}</div></div>`;
