// The kinds of field that a form can have. Each turns an API value into text to edit, and back.

import { Problem } from "../api.js";
import { drawNow, html, nothing, onValue, repeat } from "../screen.js";
import { button } from "./basics.js";

/** @import { Html } from "../screen.js" */
/** @import { Options } from "../directory.js" */

/** @typedef {Map<string, string>} Draft What has been typed, by path. */
/** @typedef {{ draft: Draft, path: string, error: string }} Place */
/** @typedef {{ help?: string, resource?: string }} Extras A resource is the sort of thing whose ids it holds. */
/**
 * @typedef {Extras & {
 *   name: string,
 *   fill: (draft: Draft, path: string, value: Api.Json) => void,
 *   read: (draft: Draft, path: string) => Api.Json,
 *   draw: (place: Place) => Html,
 * }} Field An empty one reads as null.
 */
/** @typedef {{ id: string, text: string, invalid: boolean, set: (text: string) => void }} Control */

/**
 * @param {string} id
 * @param {Extras} extras
 * @param {string} error
 */
const notes = (id, { help }, error) =>
  html`<div id="${id}-notes">${help ? html`<small>${help}</small>` : nothing}${error ? html`<p class="error">${error}</p>` : nothing}</div>`;

/**
 * @param {string} label
 * @param {Extras} extras
 * @param {Place} place
 * @param {Html} content
 */
const fieldset = (label, extras, { path, error }, content) =>
  html`<fieldset id="field-${path}" class="field ${error ? "invalid" : ""}" tabindex="-1" aria-describedby="field-${path}-notes">
    <legend>${label}</legend>${content}${notes(`field-${path}`, extras, error)}</fieldset>`;

/**
 * Makes a kind of field whose draft is one piece of text.
 * @param {(value: Api.Json) => string} show
 * @param {(text: string, path: string) => Api.Json} parse It is given no blank text.
 * @param {(control: Control) => Html} control
 * @returns {(name: string, label: string, extras?: Extras) => Field}
 */
const kind =
  (show, parse, control) =>
  (name, label, extras = {}) => ({
    ...extras,
    name,
    fill: (draft, path, value) => void draft.set(path, value === null || value === undefined ? "" : show(value)),
    read(draft, path) {
      const text = draft.get(path) ?? "";
      return text.trim() ? parse(text, path) : null;
    },
    draw({ draft, path, error }) {
      const id = `field-${path}`;
      const set = (/** @type {string} */ text) => void draft.set(path, text);
      return html`<div class="field"><label for=${id}>${label}</label>
        ${control({ id, text: draft.get(path) ?? "", invalid: !!error, set })}${notes(id, extras, error)}</div>`;
    },
  });

/**
 * @param {string} type
 * @param {string} [mode]
 */
const input =
  (type, mode) =>
  (/** @type {Control} */ { id, text, invalid, set }) =>
    html`<input id=${id} type=${type} inputmode=${mode ?? nothing} dir="auto" autocomplete="off" .value=${text}
      aria-invalid=${invalid} aria-describedby="${id}-notes" @input=${onValue(set)}>`;

/** @param {Control} control */
const area = ({ id, text, invalid, set }) =>
  html`<textarea id=${id} rows=${Math.min(8, text.split("\n").length)} dir="auto" spellcheck="false" .value=${text}
    aria-invalid=${invalid} aria-describedby="${id}-notes" @input=${onValue(set)}></textarea>`;

/** @param {string} detail */
const invalid = (detail) => new Problem(400, { code: "invalid_request", detail });

/** Anything but a whole number is sent as text, for the API to say what is wrong with it. */
const toNumber = (/** @type {string} */ text) => (/^-?\d{1,15}$/.test(text.trim()) ? Number(text) : text);

/** Items are separated by commas, or else by lines, which lets one hold a comma. */
const split = (/** @type {string} */ text) =>
  text
    .split(text.includes("\n") ? "\n" : ",")
    .map((item) => item.trim())
    .filter(Boolean);

/** @param {string[]} items */
const join = (items) => (items.some((item) => item.includes(",")) ? `${items.join("\n")}\n` : items.join(", "));

/** @param {Api.Json} value */
const asObject = (value) => (value && typeof value === "object" && !Array.isArray(value) ? value : {});

/** @param {Api.Json} value */
const asList = (value) => (Array.isArray(value) ? value : []);

/** @param {string} text */
export const parseExactly = (text) =>
  JSON.parse(text, (_, value, { source }) => (typeof value === "number" ? JSON.rawJSON(source) : value));

export const text = kind(String, (typed) => typed.trim(), input("text"));
export const whole = kind(String, toNumber, input("text", "numeric"));
export const timeOfDay = kind(String, (typed) => typed.trim().replace(/^\d:/, "0$&"), input("text"));
export const list = kind((value) => join(asList(value).map(String)), split, area);

/** It is edited on the browser's clock. */
export const time = kind(
  (value) => {
    const at = new Date(String(value));
    return new Date(at.getTime() - at.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
  },
  (typed, path) => {
    if (Number.isNaN(Date.parse(typed))) throw invalid(`${path} must be a date and a time`);
    return new Date(typed).toISOString();
  },
  input("datetime-local"),
);

/** Names with numbers, as in "chat: 2, email: 4". */
export const pairs = kind(
  (value) => join(Object.entries(asObject(value)).map(([name, n]) => `${name}: ${n}`)),
  (typed, path) =>
    Object.fromEntries(
      split(typed).map((pair) => {
        const [, name, n] = /^(.+?)\s*[:=]\s*([^:=]+)$/.exec(pair) ?? [];
        if (!name || !n) throw invalid(`${path} needs a name, a colon and a number, and "${pair}" is not that`);
        return [name, toNumber(n)];
      }),
    ),
  area,
);

export const json = kind(
  (value) => (Object.keys(asObject(value)).length > 0 ? JSON.stringify(value, null, 2) : ""),
  (typed, path) => {
    try {
      return parseExactly(typed);
    } catch (error) {
      throw invalid(`${path} must be JSON: ${error instanceof Error ? error.message : ""}`);
    }
  },
  area,
);

/**
 * One of some options. It is typed instead if they can't be listed.
 * @param {Options | (() => Options | undefined)} options
 * @param {string} [none] What to call no choice, if that is allowed.
 */
export const choice = (options, none) =>
  kind(
    String,
    (typed) => typed,
    (control) => {
      const { id, text: chosen, invalid: wrong, set } = control;
      const known = typeof options === "function" ? options() : options;
      if (!known) return input("text")(control);
      /** @type {Options} */
      const all = none ? [["", none], ...known] : [...known];
      if (!all.some(([value]) => value === chosen)) all.unshift([chosen, chosen]);
      return html`<select id=${id} aria-invalid=${wrong} aria-describedby="${id}-notes" @change=${onValue(set)}>
        ${repeat(
          all,
          ([value]) => value,
          ([value, label]) => html`<option value=${value} .selected=${value === chosen}>${label}</option>`,
        )}</select>`;
    },
  );

/**
 * Any of some options. They are typed instead if they can't be listed.
 * @param {() => Options | undefined} options
 * @returns {typeof list}
 */
export const several =
  (options) =>
  (name, label, extras = {}) => {
    const typed = list(name, label, extras);
    /** @param {Place} place */
    function draw(place) {
      const known = options();
      if (!known) return typed.draw(place);
      const chosen = split(place.draft.get(place.path) ?? "");
      const toggle = (/** @type {string} */ value) => () => {
        place.draft.set(
          place.path,
          join(chosen.includes(value) ? chosen.filter((other) => other !== value) : [...chosen, value]),
        );
        drawNow();
      };
      const all = [
        ...known,
        ...chosen.filter((value) => !known.some(([other]) => other === value)).map((value) => [value, value]),
      ];
      const boxes = all.map(
        ([value = "", shown]) =>
          html`<label><input type="checkbox" value=${value} .checked=${chosen.includes(value)} @change=${toggle(value)}><bdi>${shown}</bdi></label>`,
      );
      return fieldset(
        label,
        extras,
        place,
        html`<div class="checks">${all.length > 0 ? boxes : html`<small>There are none yet.</small>`}</div>`,
      );
    }
    return { ...typed, draw };
  };

/**
 * @param {Field[]} members
 * @param {Draft} draft
 * @param {string} path
 * @returns {Api.JsonObject} Those that are not empty.
 */
const readAll = (members, draft, path) =>
  Object.fromEntries(
    members.map(({ name, read }) => [name, read(draft, `${path}.${name}`)]).filter(([, value]) => value !== null),
  );

/**
 * @param {Field[]} members
 * @param {Draft} draft
 * @param {string} path
 * @param {Api.Json} value
 */
function fillAll(members, draft, path, value) {
  for (const { name, fill } of members) fill(draft, `${path}.${name}`, asObject(value)[name]);
}

/**
 * @param {Field[]} members
 * @param {Draft} draft
 * @param {string} path
 */
const drawAll = (members, draft, path) =>
  html`<div class="members">${members.map(({ name, draw }) => draw({ draft, path: `${path}.${name}`, error: "" }))}</div>`;

/**
 * An object with a field for each member.
 * @param {Field[]} members
 * @returns {typeof list}
 */
export const group =
  (members) =>
  (name, label, extras = {}) => ({
    ...extras,
    name,
    fill: (draft, path, value) => fillAll(members, draft, path, value),
    read: (draft, path) => readAll(members, draft, path),
    draw: (place) => fieldset(label, extras, place, drawAll(members, place.draft, place.path)),
  });

let lastRow = 0;

/**
 * A list of such objects. Its own draft is the keys of its rows.
 * @param {string} noun
 * @param {Field[]} members
 * @param {Api.JsonObject} [fresh] What a new row starts with.
 * @returns {typeof list}
 */
export function rows(noun, members, fresh = {}) {
  const keys = (/** @type {Draft} */ draft, /** @type {string} */ path) => split(draft.get(path) ?? "");
  /** @type {Field["fill"]} */
  const add = (draft, path, value) => {
    draft.set(path, join([...keys(draft, path), `${++lastRow}`]));
    fillAll(members, draft, `${path}.${lastRow}`, value);
  };
  /** @param {Place} place */
  function drawRows({ draft, path }) {
    const all = keys(draft, path);
    const change = (/** @type {() => unknown} */ how) => () => {
      how();
      drawNow();
    };
    const row = (
      /** @type {string} */ key,
      /** @type {number} */ i,
    ) => html`<div class="repeated" role="group" aria-label="${noun} ${i + 1}">
      ${drawAll(members, draft, `${path}.${key}`)}
      ${button(
        `Remove ${noun}`,
        change(() => draft.set(path, join(all.filter((other) => other !== key)))),
        "link",
      )}
    </div>`;
    return html`${repeat(all, (key) => key, row)}<div>${button(
      `Add ${noun}`,
      change(() => add(draft, path, fresh)),
    )}</div>`;
  }
  return (name, label, extras = {}) => ({
    ...extras,
    name,
    fill(draft, path, value) {
      for (const item of asList(value)) add(draft, path, item);
    },
    read: (draft, path) => keys(draft, path).map((key) => readAll(members, draft, `${path}.${key}`)),
    draw: (place) => fieldset(label, extras, place, drawRows(place)),
  });
}
