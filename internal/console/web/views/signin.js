// Asks for a key.

import { caller } from "../api.js";
import { reconnect } from "../follow.js";
import { drawNow, html, nothing } from "../screen.js";

/** @param {SubmitEvent & { target: HTMLFormElement }} event */
function submit(event) {
  event.preventDefault();
  // A key is often copied out of a header.
  caller.key = (event.target.querySelector("input")?.value ?? "").trim().replace(/^Bearer\s+/i, "");
  caller.me = undefined;
  caller.needsKey = false;
  reconnect();
  drawNow();
}

export function signOut() {
  caller.key = "";
  location.reload();
}

/** The autofocus attribute works only once in a page's life, so not after a wrong key. */
function focusInput() {
  if (document.activeElement === document.body) document.getElementById("key")?.focus();
}

// The input has no name, so not even a form that is sent without the script can put the key in a URL.
export function signIn() {
  queueMicrotask(focusInput);
  return html`
  <form class="card" @submit=${submit}>
    <label for="key">API key</label>
    <input id="key" type="password" autocomplete="off" required>
    ${caller.key ? html`<p class="banner bad" role="alert">That key is not known, or has been revoked.</p>` : nothing}
    <button class="primary">Sign in</button>
    <p class="muted">It is kept in this tab only. Make one with <code>allot keys create</code>.</p>
  </form>`;
}
