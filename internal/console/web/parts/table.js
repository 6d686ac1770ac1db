// A table. On a narrow screen each row becomes a block, with its cells labelled.

import { number } from "../format.js";
import { drawNow, html, nothing, repeat } from "../screen.js";
import { pager } from "./basics.js";

/** @import { Html } from "../screen.js" */

/**
 * @template T
 * @typedef {{ title: string, cell: (item: T) => Html | string, look?: "number" | "actions" }} Column The first names its row.
 */

/**
 * @template T
 * @param {Column<T>[]} columns
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 */
export function table([first, ...rest], items, keyOf) {
  const heading = (/** @type {Column<T>} */ { title, look }) =>
    html`<th scope="col" class=${look ?? ""}><span class=${look === "actions" ? "unseen" : ""}>${title}</span></th>`;
  const row = (/** @type {T} */ item) => html`<tr data-id=${keyOf(item)}>
    <th scope="row">${first?.cell(item)}</th>
    ${rest.map(({ title, cell, look }) => html`<td class=${look ?? ""} data-title=${title}>${cell(item)}</td>`)}
  </tr>`;
  return html`<table class="plain">
    <thead><tr>${first ? heading(first) : nothing}${rest.map(heading)}</tr></thead>
    <tbody>${repeat(items, keyOf, row)}</tbody></table>`;
}

/** Pages through a list that the page holds whole. */
export class Pages {
  page = 0;

  /** @param {number} size */
  constructor(size) {
    this.size = size;
  }

  /**
   * @template T
   * @param {T[]} all
   * @param {(items: T[]) => Html} draw
   */
  draw(all, draw) {
    const last = Math.max(0, Math.ceil(all.length / this.size) - 1);
    const page = Math.min(this.page, last);
    const first = page * this.size;
    const items = all.slice(first, first + this.size);
    const turn = (/** @type {number} */ to) => () => {
      this.page = to;
      drawNow();
    };
    const where = `${number(first + 1)}–${number(first + items.length)} of ${number(all.length)}`;
    return html`${draw(items)}${pager(where, page > 0 && turn(page - 1), page < last && turn(page + 1))}`;
  }
}
