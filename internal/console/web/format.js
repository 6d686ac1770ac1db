// Values as people read them.

const numbers = new Intl.NumberFormat("en");

/** @param {number} n */
export const number = (n) => numbers.format(n);

/**
 * @param {number} n
 * @param {string} noun
 */
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} seconds */
export function duration(seconds) {
  const s = Math.max(0, Math.floor(seconds));
  if (s < 60) return `${s} s`;
  if (s < 3600) return `${Math.floor(s / 60)} min`;
  if (s < 48 * 3600) return `${Math.floor(s / 3600)} h`;
  return `${number(Math.floor(s / 86400))} days`;
}

/**
 * Rounds up, as lag is never understated.
 * @param {number} seconds
 */
export function lag(seconds) {
  if (seconds < 1) return `${Math.ceil(seconds * 1000)} ms`;
  return seconds < 120 ? `${(Math.ceil(seconds * 10) / 10).toFixed(1)} s` : `${number(Math.ceil(seconds / 60))} min`;
}

/**
 * Two units, so that it is seen to count.
 * @param {number} seconds
 */
export function span(seconds) {
  const s = Math.max(0, Math.round(seconds));
  const both = (/** @type {number} */ size, /** @type {number} */ part) => {
    const rest = s % size;
    return rest < part ? duration(s) : `${duration(s)} ${duration(rest)}`;
  };
  if (s < 60 || s >= 48 * 3600) return duration(s);
  return s < 3600 ? both(60, 1) : both(3600, 60);
}

const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @param {string} time */
export const moment = (time) => moments.format(Date.parse(time));

/**
 * Keeps text that runs from right to left from reordering the sentence around it.
 * @param {string} text
 */
export const isolated = (text) =>
  /[\u0590-\u08ff\u200f\u202a-\u202e\u2066-\u2068\ufb1d-\ufefc]/.test(text) ? `\u2068${text}\u2069` : text;

/** @param {{ id: string, name: string | null }} named */
export const nameOf = ({ id, name }) => isolated(name || id);

/** @param {Api.Assignee} assignee */
export const loadOf = ({ load, capacity }) => `${number(load)} of ${number(capacity)}`;

/**
 * Why the assignee is off duty. It is empty while they are on duty.
 * @param {Api.Assignee} assignee
 */
export const offDuty = ({ status, present, on_shift }) =>
  [status === "available" ? "" : status, on_shift ? "" : "off shift", present ? "" : "absent"].filter(Boolean);

/** @param {Api.Assignee} assignee */
export const onDuty = (assignee) => offDuty(assignee).length === 0;

/** @param {Api.Assignee} assignee */
export function dutyOf(assignee) {
  const why = offDuty(assignee).join(" and ");
  return assignee.status === "available" && why ? `available but ${why}` : why || "available";
}

/** @param {string} value An enum value, which may be one that a newer server added. */
export const spaced = (value) => value.replaceAll("_", " ");

/** @param {string} detail */
export const capital = (detail) => `${detail.charAt(0).toUpperCase()}${detail.slice(1)}`;

/** @param {string} detail */
export const sentence = (detail) => `${capital(detail)}.`;

/** @type {Record<string, string>} Letters that Unicode doesn't take apart into a plain one and an accent. */
const PLAIN = {
  ø: "o",
  ł: "l",
  đ: "d",
  ð: "d",
  ı: "i",
  ħ: "h",
  ŧ: "t",
  ŋ: "n",
  ß: "ss",
  æ: "ae",
  œ: "oe",
  þ: "th",
  ς: "σ",
};

/**
 * Makes a search blind to case, accents, apostrophes and the kind of dash.
 * @param {string} text
 */
export const fold = (text) =>
  text
    .replace(/['’‘ʼʻ`´]/g, "")
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\p{M}\p{Cf}]/gu, "")
    .replace(/\p{Pd}/gu, "-")
    .replace(/[^ -~]/g, (letter) => PLAIN[letter] ?? letter);
