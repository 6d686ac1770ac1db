// Where the user is. The part of the URL after # names a view or a panel, and then an id.

import { drawNow } from "./screen.js";

/** @typedef {{ name: string, id: string }} Route */

/**
 * @param {string} name
 * @param {string} [id]
 */
export const href = (name, id) => (id ? `#${name}/${encodeURIComponent(id)}` : `#${name}`);

/** @param {string} id */
export const workspaceURL = (id) => `/?workspace=${encodeURIComponent(id)}`;

/** @returns {Route} */
export function route() {
  const [name = "", ...rest] = location.hash.slice(1).split("/");
  const typed = rest.join("/");
  try {
    return { name, id: decodeURIComponent(typed) };
  } catch {
    return { name, id: typed }; // Someone has typed an id with a % in it.
  }
}

/**
 * @param {string} hash
 * @param {{ replace?: boolean }} [options] Replace is for leaving a place that Back should not return to.
 */
export function go(hash, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", hash);
  drawNow();
}

addEventListener("hashchange", drawNow);
