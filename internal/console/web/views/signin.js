// Asks for a key.

import { asProblem, caller, request } from "../api.js";
import { feed, reconnect } from "../follow.js";
import { sentence } from "../format.js";
import { drawNow, html, nothing } from "../screen.js";

const UNKNOWN = "That key is not known, or has been revoked.";
/** Proxies commonly refuse a longer header. */
const MAX_KEY_BYTES = 4096;

const form = { checking: false, refusal: "", tried: false };

/** @param {string} key */
async function refusalOf(key) {
  if (new Blob([key]).size > MAX_KEY_BYTES) return "That is too long to be a key.";
  if (/\p{Cc}/u.test(key)) return UNKNOWN;
  try {
    await request("GET", "/v1/me", { key });
    return "";
  } catch (error) {
    const { status, message } = asProblem(error);
    // A key for another workspace than the URL's is still a key, and the next page offers a way out.
    return status === 401 ? UNKNOWN : status === 403 || status === 404 ? "" : sentence(message);
  }
}

/**
 * Only a key that works is kept, so nothing that is typed here can lock the tab out.
 * @param {SubmitEvent & { target: HTMLFormElement }} event
 */
async function submit(event) {
  event.preventDefault();
  if (form.checking) return;
  // A key is often copied out of a header.
  const key = (event.target.querySelector("input")?.value ?? "").trim().replace(/^Bearer\s+/i, "");
  Object.assign(form, { checking: true, refusal: "", tried: true });
  drawNow();
  form.refusal = await refusalOf(key);
  form.checking = false;
  if (!form.refusal) {
    const another = feed.loaded;
    caller.key = key;
    // What the page holds was read with the last key, which may have reached more.
    if (another) return location.reload();
    Object.assign(caller, { me: undefined, needsKey: false });
    form.tried = false;
    reconnect();
  }
  drawNow();
}

export function signOut() {
  caller.key = "";
  location.reload();
}

/** The autofocus attribute works only once in a page's life. */
function focusInput() {
  if (document.activeElement === document.body) document.getElementById("key")?.focus();
}

// The input has no name, so not even a form that is sent without the script can put the key in a URL.
export function signIn() {
  queueMicrotask(focusInput);
  const refusal = form.tried ? form.refusal : caller.key && UNKNOWN;
  return html`
  <form class="card" @submit=${submit}>
    <label for="key">API key</label>
    <input id="key" type="password" autocomplete="off" required>
    ${refusal ? html`<p class="banner bad" role="alert">${refusal}</p>` : nothing}
    <button class="primary" aria-busy=${form.checking}>Sign in</button>
    <p class="muted">It is kept in this tab only. Make one with <code>allot keys create</code>.</p>
  </form>`;
}
