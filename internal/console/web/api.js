// Requests, and the key that they carry.

import { redraw } from "./screen.js";

export const TIMEOUT_MS = 10_000;
const KEY_ITEM = "allot.key";
/** @type {Api.Role[]} */
const ROLES = ["reader", "writer", "admin"];

export const caller = {
  /** @type {Api.Me | undefined} */
  me: undefined,
  /** True from a 401 until another key is given. */
  needsKey: false,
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

/** @typedef {Record<string, string | number>} Query An empty string leaves its parameter out. */
/** @typedef {{ query?: Query, body?: Api.Command, signal?: AbortSignal | null, keepalive?: boolean }} Options */

/**
 * Resolves once a successful answer has begun.
 * @param {string} method
 * @param {string} route
 * @param {Options} options
 */
export async function open(method, route, { query = {}, body, signal = AbortSignal.timeout(TIMEOUT_MS), keepalive }) {
  const url = new URL(route, location.origin);
  for (const [name, value] of Object.entries(query)) {
    if (value !== "") url.searchParams.set(name, String(value));
  }
  const { key } = caller;
  // A header is bytes, and the server compares a key's UTF-8.
  const bytes = String.fromCharCode(...new TextEncoder().encode(key));
  const headers = key ? { Authorization: `Bearer ${bytes}` } : undefined;
  const response = await fetch(url, { method, headers, body: JSON.stringify(body), signal, keepalive });
  if (response.ok) return response;

  if (response.status === 401 && key === caller.key) {
    caller.needsKey = true;
    redraw();
  }
  if (response.headers.get("Content-Type")?.startsWith("application/problem+json")) {
    throw new Problem(response.status, await response.json());
  }
  throw new Problem(response.status, { code: "no_answer", detail: `a proxy answered ${response.status}` });
}

/**
 * @template T
 * @param {string} method
 * @param {string} route
 * @param {Options} [options]
 * @returns {Promise<T>}
 */
export const request = async (method, route, options = {}) => (await open(method, route, options)).json();
