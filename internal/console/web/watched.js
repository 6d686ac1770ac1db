// Answers that are kept current for as long as they are on screen.

import { asProblem } from "./api.js";
import { log } from "./desk.js";
import { drawNow, redraw } from "./screen.js";

const REFRESH_MS = 900;
let epoch = 0;

/** Has everything on screen read again at once, as is due after an action. */
export function refreshAll() {
  epoch++;
  redraw();
}

/**
 * Drawing it is what keeps it current, so a view that isn't shown costs no requests.
 * @template T
 */
export class Watched {
  /** @type {T | undefined} */
  value;
  /** @type {import("./api.js").Problem | undefined} */
  problem;
  /** When the value was asked for, which it is at least as new as. */
  asOf = 0;
  #load;
  #polled;
  #loading = false;
  #asked = { epoch: -1, floor: 0, at: 0 };

  /**
   * @param {() => Promise<T>} load
   * @param {{ polled?: boolean }} [options] Polled is for what changes without an event.
   */
  constructor(load, { polled = false } = {}) {
    this.#load = load;
    this.#polled = polled;
  }

  watch() {
    const mayHaveChanged = this.#polled || this.problem || this.#asked.floor < log.floor;
    const rested = performance.now() - this.#asked.at >= REFRESH_MS;
    if (!this.#loading && (this.#asked.epoch < epoch || (mayHaveChanged && rested))) this.#refresh();
    return this.value;
  }

  async #refresh() {
    this.#loading = true;
    this.#asked = { epoch, floor: log.floor, at: performance.now() };
    try {
      this.value = await this.#load();
      this.asOf = this.#asked.at;
      this.problem = undefined;
    } catch (error) {
      this.problem = asProblem(error);
    }
    this.#loading = false;
    redraw();
  }
}

/**
 * One page at a time of a list that the server pages by cursor.
 * @template T
 */
export class Listing {
  /** @type {string[]} The cursors that led to this page. */
  trail = [];
  #watch;

  /**
   * @param {(cursor: string) => Promise<Api.Page<T>>} load
   * @param {{ polled?: boolean }} [options]
   */
  constructor(load, options) {
    this.#watch = (/** @type {string} */ cursor) => new Watched(() => load(cursor), options);
    this.page = this.#watch("");
  }

  /** @param {string[]} trail */
  go(trail) {
    this.trail = trail;
    this.page = this.#watch(trail.at(-1) ?? "");
    drawNow();
  }
}
