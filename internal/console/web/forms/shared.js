// What several forms have in common.

import { path, request } from "../api.js";
import { take } from "../desk.js";
import { queueOptions, scheduleOptions } from "../directory.js";
import { choice, list, pairs, rows, several, text, whole } from "../parts/fields.js";

/** @typedef {{ title: string, role: Api.Role, plan: (id: string) => Promise<import("../parts/form.js").Plan> }} Page */

/** @type {import("../directory.js").Options} */
export const PRIORITIES = [
  ["low", "Low"],
  ["normal", "Normal"],
  ["high", "High"],
  ["urgent", "Urgent"],
];

/** @param {string} help */
export const idField = (help) => text("id", "Id", { help: `${help} It can't be changed later.` });

/**
 * @param {string} name
 * @param {string} label
 * @param {string} [help]
 */
export const queueField = (name, label, help) => choice(queueOptions, "None")(name, label, { help, resource: "queue" });

/** @param {string} help */
export const scheduleField = (help) =>
  choice(scheduleOptions, "None")("schedule_id", "Schedule", { help, resource: "schedule" });

export const stepsField = rows("step", [
  whole("seconds", "Lasts (seconds)"),
  list("assignees", "Only these assignees (ids)"),
  pairs("skill_levels", "Only at these levels", { help: "As in Spanish: 3" }),
  several(queueOptions)("queues", "Also members of"),
])("steps", "Steps", {
  help: "Preferences that apply in turn while a ticket waits. The last may have no end.",
  resource: "queue",
});

/**
 * Sends a command, and takes in what it changed.
 * @param {string} method
 * @param {string} route
 * @param {Api.JsonObject} body
 * @param {string} once
 */
export async function send(method, route, body, once) {
  /** @type {Api.Result} */
  const result = await request(method, route, { body, once });
  take(result);
  return result;
}

/**
 * Reads something to edit from Postgres.
 * @param {"assignee" | "queue" | "schedule"} kind
 * @param {string} id
 */
export async function stored(kind, id) {
  /** @type {Record<string, Api.JsonObject>} */
  const answer = await request("GET", `/v1/${kind}s${path`/${id}`}`, { query: { consistency: "strong" } });
  return answer[kind] ?? {};
}
