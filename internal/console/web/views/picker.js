// Chooses who gets a ticket.

import { give } from "../actions.js";
import { assigneeByID, closeness, search } from "../desk.js";
import { loadOf, nameOf, number, offDuty } from "../format.js";
import { button, load, tag } from "../parts/basics.js";
import { drawNow, html, nothing, onValue, repeat } from "../screen.js";

const FIRST_SHOWN = 5;
const MORE_SHOWN = 20;

/**
 * What can be seen to stand between an assignee and a ticket. The router knows more, but only of one that waits.
 * @param {Api.Assignee} assignee
 * @param {Api.Ticket} ticket
 */
function obstacles(assignee, { queue_id, skills, weight, channel }) {
  const held = (/** @type {string} */ skill) =>
    assignee.skills.includes(skill) || Object.hasOwn(assignee.skill_levels, skill);
  const limit = channel === null ? undefined : assignee.channel_limits[channel];
  return [
    queue_id !== null && !assignee.queues.includes(queue_id) && "not member",
    ...offDuty(assignee),
    !skills.every(held) && "missing skills",
    assignee.load + weight > assignee.capacity && "full",
    limit !== undefined && (assignee.channel_loads[channel ?? ""] ?? 0) >= limit && "channel full",
  ].filter((obstacle) => typeof obstacle === "string");
}

export class Picker {
  #text = "";
  #shown = FIRST_SHOWN;
  /** @type {{ ids: string[], holder: string | null } | undefined} Ranked once, so rows don't move under the pointer. */
  #ranking;
  /** @type {Api.Assignee | undefined} As they were when chosen: the decision rests on that state, so the command names it. */
  #chosen;

  /** @param {Api.Ticket} ticket */
  #rank(ticket) {
    const close = closeness(this.#text);
    const scored = search(this.#text)
      .filter(({ id }) => id !== ticket.assignee_id)
      .map((assignee) => {
        const found = obstacles(assignee, ticket);
        return { id: assignee.id, score: 100 * close(assignee) - 10 * Number(found.includes("full")) - found.length };
      });
    return { ids: scored.sort((a, b) => b.score - a.score).map(({ id }) => id), holder: ticket.assignee_id };
  }

  /**
   * @param {Api.Assignee} assignee
   * @param {string[]} blockers
   */
  #option(assignee, blockers) {
    const choose = () => {
      this.#chosen = assignee;
      drawNow();
    };
    return html`<li data-id=${assignee.id}>
      <button class="row" aria-pressed=${assignee.id === this.#chosen?.id} @click=${choose}>
        <span><span class="lines" dir="auto">${nameOf(assignee)}</span>
          <span class="tags"><small><bdi>${assignee.id}</bdi></small>
            ${blockers.length > 0 ? blockers.map((blocker) => tag(blocker, "warn")) : tag("eligible", "good")}</span></span>
        ${load(assignee)}
      </button></li>`;
  }

  /**
   * @param {Api.Ticket} ticket
   * @param {Api.Assignee} chosen
   */
  async #confirm(ticket, chosen) {
    // A refusal brings the fresh state, which is then what the user decides from.
    this.#chosen = (await give(ticket, chosen)) ? undefined : assigneeByID(chosen.id);
    drawNow();
  }

  /**
   * @param {Api.Ticket} ticket
   * @param {Api.Routing | undefined} routing
   */
  draw(ticket, routing) {
    // A click meant to assign must not transfer because someone else got there first.
    if (this.#ranking && this.#ranking.holder !== ticket.assignee_id) this.#chosen = undefined;
    if (this.#ranking?.holder !== ticket.assignee_id) this.#ranking = this.#rank(ticket);
    const { ids } = this.#ranking;
    const verb = ticket.assignee_id ? "Transfer" : "Assign";
    const chosen = this.#chosen;
    const options = ids.slice(0, this.#shown).flatMap((id) => assigneeByID(id) ?? []);
    const blockers = (/** @type {Api.Assignee} */ assignee) =>
      routing?.candidates.find(({ assignee_id }) => assignee_id === assignee.id)?.blocked_by ??
      obstacles(assignee, ticket);
    const more = () => {
      this.#shown += MORE_SHOWN;
      drawNow();
    };
    const type = onValue((text) => {
      this.#text = text;
      this.#shown = FIRST_SHOWN;
      this.#ranking = undefined;
    });
    const hint =
      ids.length === 0 ? "Nobody matches." : `Choose one of ${number(ids.length)}. Anyone with room can be given it.`;
    return html`<section id="picker">
      <h3>${verb} to</h3>
      <input type="search" aria-label="Search for who gets it" placeholder="Name, id, queue or skill" .value=${this.#text} @input=${type}>
      <ul class="rows">${repeat(
        options,
        ({ id }) => id,
        (assignee) => this.#option(assignee, blockers(assignee)),
      )}</ul>
      <div>${ids.length > this.#shown ? button("Show more", more, "link") : nothing}</div>
      <div class="confirm">
        <small>${chosen ? html`<bdi>${nameOf(chosen)}</bdi> as you saw them: ${loadOf(chosen)}, update_id ${chosen.update_id}` : hint}</small>
        ${button(verb, !!chosen && (() => this.#confirm(ticket, chosen)), "primary")}
      </div>
    </section>`;
  }
}
