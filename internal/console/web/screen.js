// The page is one function of its state. Whatever changes the state calls redraw.

import { repeat } from "./vendor/lit-html/directives/repeat.js";
import { html, nothing, render, svg } from "./vendor/lit-html/lit-html.js";

export { html, nothing, repeat, svg };

/**
 * Draws new elements whenever the key changes, where lit would reuse the old ones.
 * @param {string} key
 * @param {Html} content
 */
export const keyed = (key, content) =>
  html`${repeat(
    [key],
    (same) => same,
    () => content,
  )}`;

/** @typedef {import("./vendor/lit-html/lit-html.js").TemplateResult | typeof nothing} Html */

/** However fast events come, the page is drawn at most this often. */
const FRAME_MS = 80;
/** Ages count up, and what is watched is read again, on this beat. */
const BEAT_MS = 500;

/** @type {() => Html} */
let page = () => nothing;
let drawnAt = 0;
let due = false;

/** @type {(() => void)[]} */
const afterwards = [];

/** @param {() => void} work It runs after every drawing. */
export const afterDrawing = (work) => afterwards.push(work);

export function drawNow() {
  drawnAt = performance.now();
  /** @type {HTMLElement[]} */
  const focused = [];
  for (let at = document.activeElement; at instanceof HTMLElement && at !== document.body; at = at.parentElement) {
    focused.push(at);
  }
  render(page(), document.body);
  if (document.activeElement === document.body) keepFocus(focused);
  for (const work of afterwards) work();
}

/**
 * Focus goes back to a control that has moved. If it has gone, focus goes to what held it, and so never to another control.
 * @param {HTMLElement[]} focused The control, and then its ancestors.
 */
function keepFocus(focused) {
  const heir = focused.find((element) => element.isConnected);
  if (heir && heir !== focused[0] && heir.tabIndex < 0) heir.tabIndex = -1;
  heir?.focus({ preventScroll: true });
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
