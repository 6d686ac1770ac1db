// Asks before something that can't be undone.

import { afterDrawing, drawNow, html, nothing, onValue } from "../screen.js";
import { button } from "./basics.js";

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {import("../screen.js").Html | string} body What will happen.
 * @property {string} verb
 * @property {string} [type] What must be typed first.
 */

/** @type {(Question & { typed: string, answer: (yes: boolean) => void }) | undefined} */
let asked;

/**
 * @param {Question} question
 * @returns {Promise<boolean>}
 */
export const confirm = (question) =>
  new Promise((answer) => {
    asked?.answer(false);
    asked = { ...question, typed: "", answer };
    drawNow();
  });

/** @param {boolean} yes */
function settle(yes) {
  asked?.answer(yes);
  asked = undefined;
  dialog()?.close();
  drawNow();
}

const dialog = () => /** @type {HTMLDialogElement | null} */ (document.getElementById("confirm"));

// It opens with the focus on its first control, which is never the one that goes ahead.
afterDrawing(() => asked && dialog()?.open === false && dialog()?.showModal());

/** @param {NonNullable<typeof asked>} question */
function contents(question) {
  const { title, body, verb, type } = question;
  const input = onValue((typed) => {
    question.typed = typed;
  });
  return html`<h2 id="confirm-title">${title}</h2>
    <div id="confirm-body">${body}</div>
    ${type ? html`<label>Type <b>${type}</b> to go on <input autocomplete="off" @input=${input}></label>` : nothing}
    <div class="buttons">
      ${button("Cancel", () => settle(false))}
      ${button(verb, (!type || question.typed.trim() === type) && (() => settle(true)), "danger")}
    </div>`;
}

export const confirmation = () =>
  html`<dialog id="confirm" role="alertdialog" aria-labelledby="confirm-title" aria-describedby="confirm-body"
    @cancel=${() => settle(false)}>${asked ? contents(asked) : nothing}</dialog>`;
