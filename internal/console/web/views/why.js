// Why a ticket waits, or why its holder has it.

import { nameByID } from "../desk.js";
import { queueName } from "../directory.js";
import { count, isolated, loadOf, nameOf, number, spaced } from "../format.js";
import { assigneeLink, tag } from "../parts/basics.js";
import { html, nothing } from "../screen.js";

const MAX_CANDIDATES = 5;

/** @type {Record<string, string>} */
const REASONS = {
  no_queue: "It is in no queue, so it waits until someone assigns it.",
  awaiting_pull: "Its queue is a pull queue, so it waits until a member asks for their next ticket.",
  no_members: "Its queue has no members.",
  none_available: "Every member of its queue is away, absent or off shift.",
  missing_skills: "No member who is on duty has every skill that it needs.",
  own_ticket: "It is a review, and the only members who could take it have the ticket under review.",
  too_heavy: "It weighs more than the whole capacity of everyone who could take it.",
  preferring: "Its present step prefers others to the members who could take it.",
  all_full: "Everyone who could take it is full, at their limit for its channel, or keeping room for another ticket.",
  resting: "Everyone who has room for it is wrapping up, or waiting out the queue's pace.",
  cooling_off: "Everyone who could take it has just passed on it.",
  routable: "Someone has room, so it is about to be routed.",
  not_waiting: "It has just stopped waiting.",
};

/** @type {Record<string, string>} */
const STRATEGIES = {
  least_loaded: "they were the least loaded of those who could take it",
  round_robin: "they had gone longest without a ticket, of those who could take it",
  rotation: "they had gone longest without one of this queue, of those who could take it",
};

/** @param {Api.Routing["unknown_skills"][number]} unknown */
const nearMatch = ({ skill, did_you_mean }) =>
  did_you_mean ? html`<p>No member has <bdi>${skill}</bdi>, but one has <bdi>${did_you_mean}</bdi>.</p>` : nothing;

/**
 * @param {Api.Ticket} ticket
 * @param {Api.Routing} routing
 */
export function whyItWaits({ queue_id }, { reason, position, step, candidates, candidates_total, unknown_skills }) {
  const place =
    position && `It is number ${number(position)} in ${queueName(queue_id)}${step ? `, at step ${step}` : ""}.`;
  const others = candidates_total - MAX_CANDIDATES;
  const candidate = (/** @type {Api.Routing["candidates"][number]} */ { assignee_id, blocked_by }) =>
    html`<li>${assigneeLink(assignee_id)}${blocked_by.map((blocker) => tag(blocker, "plain"))}</li>`;
  return html`<p>${REASONS[reason] ?? spaced(reason)} ${place ?? nothing}</p>
    ${unknown_skills.map(nearMatch)}
    <ul class="candidates">${candidates.slice(0, MAX_CANDIDATES).map(candidate)}</ul>
    ${others > 0 ? html`<small>And ${count(others, "more member")}.</small>` : nothing}`;
}

/**
 * Says why an event gave its ticket to its assignee.
 * @param {Api.Event} event
 */
export function whyChosen({ decision, command, actor, on_behalf_of, assignee, before, ticket }) {
  const name = assignee?.capacity === undefined ? nameByID(ticket?.assignee_id ?? "") : nameOf(assignee);
  if (command === "next") return `${name} asked for their next ticket.`;
  if (command === "reopen" || command === "deadline") return `It went back to ${name}, who had it last.`;
  if (command === "import") return `An import named ${name}.`;
  if (!decision) return `${isolated(on_behalf_of ?? actor)} chose ${name}.`;
  const had = assignee?.capacity === undefined ? "" : ` They held ${loadOf({ ...assignee, ...before.assignee })}.`;
  const step = decision.step ? ` at step ${decision.step}` : "";
  return `The router chose ${name}${step}: ${STRATEGIES[decision.strategy] ?? spaced(decision.strategy)}.${had}`;
}

/** @param {Api.Event} event */
export const gaveTicket = ({ type }) => ["ticket.assigned", "ticket.offered", "ticket.transferred"].includes(type);
