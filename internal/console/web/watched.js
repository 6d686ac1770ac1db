// Answers that are kept current for as long as they are on screen.

import { asProblem, request } from "./api.js";
import { log } from "./desk.js";
import { drawNow, redraw } from "./screen.js";

/** All answers are read again on the same beat, so figures that are shown side by side are of one moment. */
const REFRESH_MS = 1000;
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
  #every;
  #loading = false;
  #asked = { epoch: -1, floor: 0, at: 0 };

  /**
   * @param {() => Promise<T>} load
   * @param {{ polled?: boolean, every?: number }} [options] Polled is for what changes without an event.
   */
  constructor(load, { polled = false, every = REFRESH_MS } = {}) {
    this.#every = every;
    this.#load = load;
    this.#polled = polled;
  }

  watch() {
    const mayHaveChanged = this.#polled || this.problem || this.#asked.floor < log.floor;
    const beat = this.problem ? REFRESH_MS : this.#every;
    const rested = Math.floor(performance.now() / beat) > Math.floor(this.#asked.at / beat);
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

  /** A page that has been emptied gives way to the one before, or the list would seem to be empty. */
  watch() {
    if (this.page.value?.items.length === 0 && !this.page.value.next_cursor && this.trail.length > 0) {
      this.#turn(this.trail.slice(0, -1));
    }
    return this.page;
  }

  /** @param {string[]} trail */
  go(trail) {
    this.#turn(trail);
    drawNow();
  }

  /** @param {string[]} trail */
  #turn(trail) {
    this.trail = trail;
    this.page = this.#watch(trail.at(-1) ?? "");
  }
}

/**
 * A list that only Postgres has, and that changes without events.
 * @template T
 * @param {string} route
 * @returns {Listing<T>}
 */
export const polledList = (route) =>
  new Listing((cursor) => request("GET", route, { query: { limit: 10, cursor } }), { polled: true });

/**
 * Keeps what was made for the last id, so that a view has its state for as long as it shows the same thing.
 * @template T
 * @param {(id: string) => T} make
 * @returns {(id: string) => T}
 */
export function forLast(make) {
  /** @type {{ id: string, made: T } | undefined} */
  let last;
  return (id) => {
    if (last?.id !== id) last = { id, made: make(id) };
    return last.made;
  };
}
