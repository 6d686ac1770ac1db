// One assignee's work: for their own key, or for a supervisor looking on.

import { change, reply, setStatus, setWrapUp, takeNext } from "../actions.js";
import { caller, isAgent, mayActAs } from "../api.js";
import { assigneeByID, heldBy, search } from "../desk.js";
import { queueName } from "../directory.js";
import { isolated, nameOf, number } from "../format.js";
import { beatingFor, heartbeat } from "../heartbeat.js";
import { answer, blank, button, card, countdowns, duty, linkButton, load, tag } from "../parts/basics.js";
import { Pages } from "../parts/table.js";
import { inSeconds, wrappingUp } from "../pulse.js";
import { href } from "../route.js";
import { drawNow, html, nothing, onValue, repeat } from "../screen.js";
import { forLast } from "../watched.js";
import { dutyLine, statusButton, watchAssignee } from "./assignee.js";

const BREAK_MINUTES = 15;
const WRAP_UP_MINUTES = 2;

const watched = forLast(watchAssignee);

/** @param {Api.Ticket} ticket */
function controls(ticket) {
  if (!mayActAs(ticket.assignee_id)) return nothing;
  if (ticket.status === "offered") {
    return html`${button("Accept", () => reply(ticket, "accept"), "primary")}${button("Decline", () => reply(ticket, "decline"))}`;
  }
  return html`${button("Close ticket", () => change(ticket, "close"))}${linkButton("Snooze…", href("snooze", ticket.id))}
    ${button("Release", () => change(ticket, "release"))}`;
}

/** @param {Api.Ticket} ticket */
function row(ticket) {
  const { id, subject, priority, queue_id, channel } = ticket;
  return html`<li data-id=${id}>
    <div><a class="lines" dir="auto" href=${href("ticket", id)}>${subject || id}</a>
      <span class="tags"><small>${[isolated(id), queue_id && queueName(queue_id), channel].filter(Boolean).join(" · ")}</small>
        ${priority === "normal" ? nothing : tag(priority)}${countdowns(ticket)}</span></div>
    <div class="buttons">${controls(ticket)}</div>
  </li>`;
}

/** @param {Api.Ticket[]} tickets */
const rows = (tickets) => html`<ul class="work">${repeat(tickets, ({ id }) => id, row)}</ul>`;

/** @param {Api.Assignee} assignee */
function presence({ id, presence_timeout_seconds }) {
  const beating = beatingFor() === id;
  if (beating && heartbeat.failing)
    return html`<p class="banner warn">Heartbeats are not getting through. Trying again…</p>`;
  if (presence_timeout_seconds === null || !mayActAs(id)) return nothing;
  if (isAgent()) return html`<small>This tab keeps you present, in the background too.</small>`;
  const toggle = () => {
    heartbeat.chosen = beating ? "" : id;
    drawNow();
  };
  return html`<label class="check"><input type="checkbox" .checked=${beating} @change=${toggle}>Send their heartbeats from this tab</label>`;
}

/** @param {Api.Assignee} assignee */
const dutyControls = (assignee) => html`<div class="buttons">
  ${button("Next ticket", () => takeNext(assignee), "primary")}${statusButton(assignee)}
  ${assignee.status === "away" ? nothing : button(`Away for ${BREAK_MINUTES} min`, () => setStatus(assignee, "away", inSeconds(60 * BREAK_MINUTES)))}
  ${
    wrappingUp(assignee)
      ? button("End wrap-up", () => setWrapUp(assignee, null))
      : button(`Wrap up for ${WRAP_UP_MINUTES} min`, () => setWrapUp(assignee, inSeconds(60 * WRAP_UP_MINUTES)))
  }</div>`;

/**
 * @param {Api.Assignee} assignee
 * @param {boolean} more
 */
function work(assignee, more) {
  if (assignee.status === "removed")
    return html`<section class="card">${blank(`${nameOf(assignee)} has been removed`)}</section>`;
  const held = heldBy(assignee);
  const offers = held.filter(({ status }) => status === "offered");
  const assigned = held.filter(({ status }) => status === "assigned");
  return html`
    <section id="duty" class="card">
      <h2><bdi>${nameOf(assignee)}</bdi></h2>
      ${dutyLine(assignee)}${mayActAs(assignee.id) ? dutyControls(assignee) : nothing}${presence(assignee)}
    </section>
    <p class="unseen" role="status">${offers.length > 0 ? `Offers waiting: ${number(offers.length)}` : ""}</p>
    ${offers.length > 0 ? card("offers", "Offers", nothing, rows(offers)) : nothing}
    ${card(
      "assigned",
      "Tickets",
      more ? html`<small>More appear as these are finished.</small>` : nothing,
      assigned.length > 0 ? rows(assigned) : blank("Nothing in hand", "New tickets appear here at once."),
    )}`;
}

let wanted = "";
const pages = new Pages(12);

/** @param {Api.Assignee} assignee */
const choice = (assignee) => html`<li><a class="row" href=${href("inbox", assignee.id)}>
  <span><span class="lines" dir="auto">${nameOf(assignee)}</span><small><bdi>${assignee.id}</bdi></small></span>${duty(assignee)}${load(assignee)}</a></li>`;

function chooser() {
  const type = onValue((text) => {
    wanted = text;
    pages.page = 0;
  });
  return card(
    "inboxes",
    "Whose inbox?",
    html`<input type="search" aria-label="Search assignees" placeholder="Name, id, queue or skill" .value=${wanted} @input=${type}>`,
    pages.draw(search(wanted), (found) =>
      found.length > 0
        ? html`<ul class="rows">${repeat(found, ({ id }) => id, choice)}</ul>`
        : blank(wanted.trim() ? "Nobody matches" : "No assignees yet"),
    ),
  );
}

/** @param {string} named */
export function inbox(named) {
  const id = caller.me?.assignee_id ?? named;
  if (!id) return html`<div id="inbox">${chooser()}</div>`;
  const found = answer(watched(id), ({ assignee, more }) => work(assigneeByID(id) ?? assignee, more));
  return html`<div id="inbox">${watched(id).problem?.status === 404 ? blank("There is no such assignee") : found}</div>`;
}
