// Chooses who gets a ticket.

import { give } from "../actions.js";
import { assigneeByID, search } from "../desk.js";
import { loadOf, nameOf, number, onDuty } from "../format.js";
import { drawNow, html, onValue, repeat } from "../screen.js";
import { button, duty, load } from "./parts.js";

const MAX_SHOWN = 5;

export class Picker {
  #text = "";
  /** @type {{ ids: string[], total: number, holder: string | null } | undefined} Ranked once, so rows don't move under the pointer. */
  #ranking;
  /** @type {Api.Assignee | undefined} As they were when chosen: the decision rests on that state, so the command names it. */
  #chosen;

  /** @param {Api.Ticket} ticket */
  #rank({ assignee_id, queue_id, weight }) {
    const score = (/** @type {Api.Assignee} */ assignee) =>
      4 * Number(assignee.load + weight <= assignee.capacity) +
      2 * Number(onDuty(assignee)) +
      Number(assignee.queues.includes(queue_id ?? ""));
    const found = search(this.#text).filter(({ id }) => id !== assignee_id);
    const best = found.sort((a, b) => score(b) - score(a)).slice(0, MAX_SHOWN);
    return { ids: best.map(({ id }) => id), total: found.length, holder: assignee_id };
  }

  /** @param {Api.Assignee} assignee */
  #option(assignee) {
    const choose = () => {
      this.#chosen = assignee;
      drawNow();
    };
    return html`<li data-id=${assignee.id}>
      <button class="row" aria-pressed=${assignee.id === this.#chosen?.id} @click=${choose}>
        <bdi class="clip">${nameOf(assignee)}</bdi>
        ${duty(assignee)}${load(assignee)}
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

  /** @param {Api.Ticket} ticket */
  draw(ticket) {
    // A click meant to assign must not transfer because someone else got there first.
    if (this.#ranking && this.#ranking.holder !== ticket.assignee_id) this.#chosen = undefined;
    if (this.#ranking?.holder !== ticket.assignee_id) this.#ranking = this.#rank(ticket);
    const { ids, total } = this.#ranking;
    const verb = ticket.assignee_id ? "Transfer" : "Assign";
    const chosen = this.#chosen;
    const options = ids.flatMap((id) => assigneeByID(id) ?? []);
    const type = onValue((text) => {
      this.#text = text;
      this.#ranking = undefined;
    });
    const hint = total === 0 ? "Nobody matches." : `Choose one of ${number(total)}.`;
    return html`<section id="picker">
      <h3>${verb} to</h3>
      <input type="search" aria-label="Search for who gets it" placeholder="Name, id, queue or skill" .value=${this.#text} @input=${type}>
      <ul class="rows">${repeat(
        options,
        ({ id }) => id,
        (assignee) => this.#option(assignee),
      )}</ul>
      <div class="confirm">
        <small>${chosen ? html`<bdi>${nameOf(chosen)}</bdi> as you saw them: ${loadOf(chosen)}, update_id ${chosen.update_id}` : hint}</small>
        ${button(verb, !!chosen && (() => this.#confirm(ticket, chosen)), "primary")}
      </div>
    </section>`;
  }
}
