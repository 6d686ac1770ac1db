// A list of things that can be added, edited and deleted.

import { act } from "../actions.js";
import { may, request } from "../api.js";
import { nameOf } from "../format.js";
import { href } from "../route.js";
import { html, nothing } from "../screen.js";
import { blank, card, linkButton, listed } from "./basics.js";
import { confirm } from "./confirm.js";
import { table } from "./table.js";

/** @import { Html } from "../screen.js" */

/** @param {{ id: string, name: string | null }} item */
export const nameAndID = (item) =>
  html`<span class="lines" dir="auto">${nameOf(item)}</span>${item.name ? html`<small><bdi>${item.id}</bdi></small>` : nothing}`;

/**
 * @template {{ id: string }} T
 * @param {object} list
 * @param {string} list.noun Its form is new-NOUN.
 * @param {string} list.title
 * @param {string} list.about What they are for, said while there are none.
 * @param {Api.Role} list.role That which may change them.
 * @param {import("../watched.js").Listing<T>} list.listing
 * @param {import("./table.js").Column<T>[]} list.columns
 * @param {(item: T) => Html} list.actions
 */
export const managed =
  ({ noun, title, about, role, listing, columns, actions }) =>
  () => {
    /** @type {typeof columns} */
    const last = [
      { title: "Actions", look: "actions", cell: (item) => html`<div class="buttons">${actions(item)}</div>` },
    ];
    const draw = (/** @type {T[]} */ items) =>
      items.length > 0
        ? table(may(role) ? [...columns, ...last] : columns, items, ({ id }) => id)
        : blank(`No ${noun}s`, about);
    const add = may(role) ? linkButton(`New ${noun}`, href(`new-${noun}`), "primary") : nothing;
    return card(`${noun}-list`, title, add, listed(listing, draw));
  };

/**
 * Deletes something, once that has been confirmed.
 * @param {string} route
 * @param {import("./confirm.js").Question} question
 * @param {string} news
 */
export async function deleteAfterAsking(route, question, news) {
  if (await confirm(question)) await act(route, () => request("DELETE", route).then(() => news));
}
