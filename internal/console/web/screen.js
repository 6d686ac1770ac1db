// The page is one function of its state. Whatever changes the state calls redraw.

import { html, nothing, render, svg } from "./vendor/lit-html/lit-html.js";

export { repeat } from "./vendor/lit-html/directives/repeat.js";
export { html, nothing, svg };

/** @typedef {import("./vendor/lit-html/lit-html.js").TemplateResult | typeof nothing} Html */

/** However fast events come, the page is drawn at most this often. */
const FRAME_MS = 80;
/** Ages count up, and what is watched is read again, on this beat. */
const BEAT_MS = 500;

/** @type {() => Html} */
let page = () => nothing;
let drawnAt = 0;
let due = false;

export function drawNow() {
  drawnAt = performance.now();
  render(page(), document.body);
}

export function redraw() {
  if (due || document.hidden) return;
  due = true;
  setTimeout(
    () => {
      due = false;
      drawNow();
    },
    drawnAt + FRAME_MS - performance.now(),
  );
}

/** @param {() => Html} view */
export function show(view) {
  page = view;
  setInterval(redraw, BEAT_MS);
  addEventListener("hashchange", drawNow);
  drawNow();
}

/**
 * Makes the listener of an input or a select.
 * @param {(value: string) => void} change
 */
export const onValue = (change) => (/** @type {{ target: HTMLInputElement }} */ event) => {
  change(event.target.value);
  drawNow();
};

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
