// One ticket: its state, why it is where it is, what can be done with it, and its history.

import { change, reply } from "../actions.js";
import { isAgent, may, mayActAs, path, request } from "../api.js";
import { newest, read, take } from "../desk.js";
import { queueName } from "../directory.js";
import { duration, moment, number, spaced } from "../format.js";
import {
  answer,
  assigneeLink,
  blank,
  button,
  countdowns,
  facts,
  linkButton,
  tag,
  ticketLink,
} from "../parts/basics.js";
import { fromNow, secondsSince } from "../pulse.js";
import { href } from "../route.js";
import { html, nothing, repeat } from "../screen.js";
import { Watched } from "../watched.js";
import { eraseTicket } from "./erase.js";
import { history, watchHistory } from "./history.js";
import { Picker } from "./picker.js";
import { gaveTicket, whyChosen, whyItWaits } from "./why.js";

/** @import { Html } from "../screen.js" */

/** @param {Api.Ticket} ticket */
function controls(ticket) {
  const { id, status, assignee_id } = ticket;
  const theirs = mayActAs(assignee_id);
  const working = theirs && status !== "closed" && status !== "parked";
  /** @type {[label: string, shown: boolean, press: string | (() => unknown), look?: string][]} */
  const all = [
    ["Accept", theirs && status === "offered", () => reply(ticket, "accept"), "primary"],
    ["Decline", theirs && status === "offered", () => reply(ticket, "decline")],
    ["Close ticket", theirs && status !== "closed", () => change(ticket, "close")],
    ["Park", working, () => change(ticket, "park")],
    ["Snooze…", working, href("snooze", id)],
    ["Release", theirs && assignee_id !== null, () => change(ticket, "release")],
    ["Still on it", theirs && status === "assigned", () => change(ticket, "touch")],
    ["Escalate…", theirs && status !== "closed", href("escalate", id)],
    ["Reopen", may("writer") && !working, () => change(ticket, "reopen")],
    ["Edit…", may("writer"), href("edit-ticket", id)],
    ["Erase…", may("admin") && status === "closed", () => eraseTicket(ticket), "danger"],
  ];
  return repeat(
    all.filter(([, shown]) => shown),
    ([label]) => label,
    ([label, , press, look]) => (typeof press === "string" ? linkButton(label, press) : button(label, press, look)),
  );
}

/** @param {Api.Ticket} ticket */
function about(ticket) {
  const { escalation, due_at, review_of, assignee_id, queue_id } = ticket;
  const awaited = escalation?.state === "awaiting_reviewer" ? `, due ${fromNow(escalation.deadline)}` : "";
  const link = (/** @type {string} */ id) => (isAgent() ? html`<bdi>${id}</bdi>` : ticketLink(id));
  return facts([
    ["Holder", assignee_id && assigneeLink(assignee_id)],
    ["Due", due_at && moment(due_at)],
    ["Queue", queue_id && queueName(queue_id)],
    ["Channel", ticket.channel],
    ["Skills", ticket.skills.join(", ")],
    ["Review", escalation && html`${spaced(escalation.state)}${awaited}: ${link(escalation.review_ticket_id)}`],
    ["Review of", review_of && link(review_of)],
    ["Weight", number(ticket.weight)],
    ["Age", duration(secondsSince(ticket.created_at))],
    ["Version", number(ticket.version)],
  ]);
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Html} content
 */
const part = (id, title, content) => html`<section id=${id}><h3>${title}</h3>${content}</section>`;

/** @param {string} id */
export function ticketPanel(id) {
  const stored = new Watched(async () => {
    /** @type {{ ticket: Api.Ticket } & Api.Fresh} */
    const { ticket } = await read(path`/v1/tickets/${id}`);
    take({ ticket });
    return ticket;
  });
  /** @type {Watched<Api.Routing>} Polled, as cooling off ends without an event. */
  const routing = new Watched(() => request("GET", path`/v1/tickets/${id}/routing`), { polled: true });
  const events = watchHistory(id);
  const picker = new Picker();

  /** @param {Api.Ticket} ticket */
  function details(ticket) {
    const waits = ticket.status === "open" && may("reader");
    const given = events.value?.find(gaveTicket);
    const chosen = ticket.assignee_id && given?.ticket?.assignee_id === ticket.assignee_id && whyChosen(given);
    return html`
      <section>
        <p class="subject" dir="auto">${ticket.subject || "No subject"}</p>
        <p class="tags">${tag(ticket.status)} ${tag(`${ticket.priority} priority`, ticket.priority)} ${countdowns(ticket)}</p>
        ${about(ticket)}
        <div class="buttons">${controls(ticket)}</div>
      </section>
      ${
        waits
          ? part(
              "why",
              "Why it waits",
              answer(routing, (found) => whyItWaits(ticket, found)),
            )
          : nothing
      }
      ${chosen ? part("chosen", "Why they have it", html`<p>${chosen}</p>`) : nothing}
      ${may("writer") && ticket.status !== "closed" ? picker.draw(ticket, waits ? routing.value : undefined) : nothing}
      ${part("history", "History", answer(events, history))}`;
  }

  return () => {
    const found = answer(stored, (ticket) => details(newest(ticket)));
    const status = stored.problem?.status;
    if (status === 404) return blank("There is no such ticket", "An id must match exactly, capitals included.");
    return status === 403 ? blank("You don't hold this ticket", "An agent's key reaches only their own.") : found;
  };
}
