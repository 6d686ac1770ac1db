// Requests, and the key that they carry.

import { redraw } from "./screen.js";

export const TIMEOUT_MS = 10_000;
const KEY_ITEM = "allot.key";
/** @type {Api.Role[]} */
const ROLES = ["agent", "reader", "writer", "admin"];

export const caller = {
  /** @type {Api.Me | undefined} */
  me: undefined,
  /** True from a 401 until another key is given. */
  needsKey: false,
  /** It is in the URL, so that a link leads to the same desk. Empty means the key's own. */
  workspace: new URLSearchParams(location.search).get("workspace") ?? "",
  /** The key lasts as long as the tab, and travels only in a header. */
  get key() {
    return sessionStorage.getItem(KEY_ITEM) ?? "";
  },
  set key(key) {
    sessionStorage.setItem(KEY_ITEM, key);
  },
};

/** @param {Api.Role} role */
export const may = (role) => caller.me !== undefined && ROLES.indexOf(caller.me.role) >= ROLES.indexOf(role);

export const isAgent = () => caller.me?.role === "agent";

/**
 * Whether the caller may send the commands that an assignee sends for themselves.
 * @param {string | null} id
 */
export const mayActAs = (id) => may("writer") || (id !== null && caller.me?.assignee_id === id);

export const ofDeployment = () => caller.me?.workspace === null;

/** A refusal, or with status 0 a request that got no answer. */
export class Problem extends Error {
  /**
   * @param {number} status
   * @param {Api.Refusal} refusal
   */
  constructor(status, refusal) {
    super(refusal.detail);
    this.status = status;
    this.refusal = refusal;
  }
}

/** @param {unknown} error */
export function asProblem(error) {
  if (error instanceof Problem) return error;
  return new Problem(0, { code: "no_answer", detail: "Allot did not answer" });
}

/**
 * A template tag that keeps each id one path segment.
 * @param {TemplateStringsArray} parts
 * @param {string[]} ids
 */
export function path(parts, ...ids) {
  // A URL would resolve these two to another route, which is why nothing may have them as its id.
  if (ids.includes(".") || ids.includes(".."))
    throw new Problem(404, { code: "not_found", detail: "no id is . or .." });
  return String.raw(parts, ...ids.map(encodeURIComponent));
}

/** @typedef {Record<string, string | number | string[]>} Query An empty string leaves its parameter out. */
/**
 * @typedef {object} Options
 * @property {Query} [query]
 * @property {Api.JsonObject | Blob} [body]
 * @property {AbortSignal | null} [signal]
 * @property {boolean} [keepalive]
 * @property {string} [once] An idempotency key.
 * @property {string} [key] A key to try, in place of the caller's.
 */

/**
 * Resolves once a successful answer has begun.
 * @param {string} method
 * @param {string} route
 * @param {Options} options
 */
export async function open(method, route, options) {
  const { query = {}, body, signal = AbortSignal.timeout(TIMEOUT_MS), keepalive, once, key = caller.key } = options;
  const url = new URL(route, location.origin);
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values].flat()) if (value !== "") url.searchParams.append(name, String(value));
  }
  const headers = new Headers();
  // A header is bytes, and the server compares a key's UTF-8.
  if (key)
    headers.set(
      "Authorization",
      `Bearer ${Array.from(new TextEncoder().encode(key), (byte) => String.fromCharCode(byte)).join("")}`,
    );
  if (caller.workspace) headers.set("Allot-Workspace", encodeURIComponent(caller.workspace));
  if (once) headers.set("Idempotency-Key", once);
  const sent = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(url, { method, headers, body: sent, signal, keepalive });
  if (response.ok) return response;

  if (response.status === 401 && key === caller.key) {
    caller.needsKey = true;
    redraw();
  }
  if (response.headers.get("Content-Type")?.startsWith("application/problem+json")) {
    throw new Problem(response.status, await response.json());
  }
  throw new Problem(response.status, {
    code: "no_answer",
    detail: `the answer was ${response.status}, with no reason given`,
  });
}

/**
 * @template T
 * @param {string} method
 * @param {string} route
 * @param {Options} [options]
 * @returns {Promise<T>}
 */
export const request = async (method, route, options = {}) => (await open(method, route, options)).json();

/** An id that no other page will make. */
export const randomID = () => Array.from(crypto.getRandomValues(new Uint32Array(2)), (n) => n.toString(36)).join("");
