// A form. It sends only what has changed, shows a refusal at the field that it names, and keeps what was typed.

import { explain, tell } from "../actions.js";
import { asProblem, randomID } from "../api.js";
import { take } from "../desk.js";
import { sentence } from "../format.js";
import { drawNow, html, nothing } from "../screen.js";
import { refreshAll } from "../watched.js";
import { button } from "./basics.js";

/** @import { Html } from "../screen.js" */
/** @import { Draft, Field } from "./fields.js" */

/** @typedef {{ news: string, next?: string } | { shown: Html }} Saved What to say and where to go, or what to show in the form's place. */

/**
 * @typedef {object} Plan
 * @property {string} verb
 * @property {Field[]} fields
 * @property {Field[]} [more] Those that are folded away at first.
 * @property {Api.JsonObject} [stored] What is being edited. With a version, the change applies only to that.
 * @property {Api.JsonObject} [suggested] What the fields of something new start with.
 * @property {(body: Api.JsonObject, once: string) => Promise<Saved>} save It is given an idempotency key.
 */

/**
 * Finds the field that a refusal is about.
 * @param {Api.Refusal} refusal
 * @param {Field[]} fields
 * @param {Api.JsonObject} body
 */
function culprit({ code, detail, resource }, fields, body) {
  const quoted = /"(?:[^"\\]|\\.)*"/g;
  if (code === "already_exists") return fields.find(({ name }) => name === "id");
  if (code === "not_found" || code === "assignee_removed") {
    const id = detail.match(quoted)?.[0] ?? "";
    const holds = (/** @type {Field} */ field) => JSON.stringify(body[field.name] ?? null).includes(id);
    return fields.find((field) => field.resource === (resource ?? "assignee") && holds(field));
  }
  if (code !== "invalid_request" && code !== "invalid_state") return undefined;
  for (const word of detail.replace(quoted, "").split(/\W+/)) {
    const named = fields.find(({ name }) => name === word);
    if (named) return named;
  }
  return undefined;
}

export class Form {
  /** @type {Draft} */
  #draft = new Map();
  /** @type {Map<string, string>} Each field's JSON before anything was typed. */
  #was = new Map();
  #error = { field: "", text: "" };
  #busy = false;
  #unfolded = false;
  /** It lasts until an answer comes, so that trying again can't make a thing twice. */
  #once = randomID();
  /** @type {Html | undefined} */
  #shown;
  #plan;
  #leave;
  #version;

  /**
   * @param {Plan} plan
   * @param {(next?: string) => void} leave
   */
  constructor(plan, leave) {
    this.#plan = plan;
    this.#leave = leave;
    this.#version = plan.stored?.version;
    for (const { name, fill, read } of this.#fields) {
      fill(this.#draft, name, (plan.stored ?? plan.suggested)?.[name]);
      this.#was.set(name, JSON.stringify(read(this.#draft, name)));
    }
    this.untouched = JSON.stringify([...this.#draft]);
  }

  get #fields() {
    return [...this.#plan.fields, ...(this.#plan.more ?? [])];
  }

  /** Whether it holds anything that would be a pity to lose. */
  get edited() {
    return !this.#shown && JSON.stringify([...this.#draft]) !== this.untouched;
  }

  #body() {
    /** @type {Api.JsonObject} */
    const body = { version: this.#version };
    for (const { name, read } of this.#fields) {
      const value = read(this.#draft, name);
      if (this.#plan.stored ? JSON.stringify(value) !== this.#was.get(name) : value !== null) body[name] = value;
    }
    return body;
  }

  /** @param {SubmitEvent} event */
  async #submit(event) {
    event.preventDefault();
    if (this.#busy) return;
    this.#busy = true;
    this.#error = { field: "", text: "" };
    drawNow();
    /** @type {Api.JsonObject} */
    let body = {};
    try {
      body = this.#body();
      const saved = await this.#plan.save(body, this.#once);
      if ("shown" in saved) {
        this.#shown = saved.shown;
      } else {
        this.#leave(saved.next);
        tell({ tone: "good", text: saved.news });
      }
    } catch (error) {
      this.#refuse(asProblem(error), body);
    }
    this.#busy = false;
    refreshAll();
    drawNow();
    document.getElementById(`field-${this.#error.field}`)?.focus();
  }

  /**
   * @param {import("../api.js").Problem} problem
   * @param {Api.JsonObject} body
   */
  #refuse(problem, body) {
    const { status, refusal } = problem;
    take(refusal);
    if (status >= 400 && status < 500) this.#once = randomID();
    const field = culprit(refusal, this.#fields, body);
    this.#error = { field: field?.name ?? "", text: field ? sentence(refusal.detail) : explain(problem).text };
    if (field && this.#plan.more?.includes(field)) this.#unfolded = true;
    const current = refusal.queue ?? refusal.schedule ?? refusal.settings;
    if (refusal.code === "stale_version" && current) {
      this.#version = current.version;
      this.#error.text =
        "Someone has changed this since you opened it. Save again to put your changes on top of theirs.";
    }
  }

  draw() {
    if (this.#shown)
      return html`<div class="form">${this.#shown}<div class="buttons">${button("Done", () => this.#leave(), "primary")}</div></div>`;
    const { field, text } = this.#error;
    const { verb, fields, more } = this.#plan;
    const drawn = (/** @type {Field} */ { name, draw }) =>
      draw({ draft: this.#draft, path: name, error: name === field ? text : "" });
    const toggled = (/** @type {{ target: HTMLDetailsElement }} */ { target }) => {
      this.#unfolded = target.open;
    };
    return html`<form class="form" novalidate @submit=${(/** @type {SubmitEvent} */ event) => this.#submit(event)}>
      ${fields.map(drawn)}
      ${more ? html`<details ?open=${this.#unfolded} @toggle=${toggled}><summary>More options</summary><div class="form">${more.map(drawn)}</div></details>` : nothing}
      ${text && !field ? html`<p class="banner bad" role="alert">${text}</p>` : nothing}
      <div class="buttons">
        <button class="primary" aria-busy=${this.#busy}>${verb}</button>${button("Cancel", () => this.#leave())}
      </div>
    </form>`;
  }
}
