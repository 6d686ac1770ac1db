// Queues, schedules and the desk's settings.

import { path, request } from "../api.js";
import { capital } from "../format.js";
import { choice, group, list, rows, several, text, timeOfDay, whole } from "../parts/fields.js";
import { idField, PRIORITIES, queueField, scheduleField, send, stepsField, stored } from "./shared.js";

/** @import { Options } from "../directory.js" */
/** @import { Plan } from "../parts/form.js" */
/** @import { Page } from "./shared.js" */

/** @type {Options} */
export const STRATEGIES = [
  ["least_loaded", "Least loaded"],
  ["round_robin", "Round robin"],
  ["rotation", "Rotation"],
];
/** @type {Options} */
export const ORDERS = [
  ["priority", "By priority, then age"],
  ["due", "By due time"],
];
export const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/**
 * @param {string} name
 * @param {string} label
 * @param {string} help
 */
const seconds = (name, label, help) => whole(name, `${label} (seconds)`, { help });

const queue = {
  suggested: { mode: "push", strategy: "least_loaded", release_when_away: "none" },
  fields: [
    choice([
      ["push", "The router hands tickets out"],
      ["pull", "Members ask for their next ticket"],
    ])("mode", "Mode"),
    choice(STRATEGIES)("strategy", "Strategy", { help: "How the router chooses among those who can take a ticket." }),
    seconds("offer_timeout_seconds", "Offers last", "Above 0, tickets are offered instead of assigned."),
    group(PRIORITIES.map(([name, label]) => whole(name, label)))("targets", "Targets (seconds)", {
      help: "How soon a ticket of each priority is due.",
    }),
  ],
  more: [
    scheduleField("Targets count only its hours."),
    queueField("overflow_queue_id", "Overflow to"),
    seconds("overflow_after_seconds", "Overflow after", "A ticket that has waited this long moves to that queue."),
    seconds("pace_seconds", "Pace", "Whoever gets one of its tickets gets no other for this long."),
    seconds(
      "wrap_up_seconds",
      "Wrap-up",
      "After closing or parking one, nothing is routed to its holder for this long.",
    ),
    choice([
      ["none", "Nothing"],
      ["offers", "Offers"],
      ["all", "Offers and assigned tickets"],
    ])("release_when_away", "Take back from whoever is off duty"),
    seconds("away_grace_seconds", "Grace", "How long they may be off duty first."),
    seconds(
      "idle_release_seconds",
      "Release when idle for",
      "An assigned ticket with no command for this long is released.",
    ),
    seconds(
      "hold_room_after_seconds",
      "Keep room after",
      "A member keeps room for a heavy ticket that has waited this long.",
    ),
    stepsField,
  ],
};

const weekdays = { days: DAYS.slice(0, 5), from: "09:00", to: "17:00" };
const schedule = {
  suggested: { zone: Intl.DateTimeFormat().resolvedOptions().timeZone, hours: [weekdays] },
  fields: [
    text("zone", "Time zone", { help: "An IANA name, such as Europe/Madrid." }),
    rows(
      "period",
      [
        several(() => DAYS.map((day) => [day, capital(day)]))("days", "Days"),
        timeOfDay("from", "From"),
        timeOfDay("to", "To"),
      ],
      weekdays,
    )("hours", "Hours", { help: "A period that ends before it starts runs past midnight." }),
    list("closed", "Closed on", { help: "Dates, as in 2027-01-01, 2027-12-25" }),
  ],
};

/**
 * @param {"queue" | "schedule"} kind
 * @param {Omit<Plan, "verb" | "save">} shape
 * @returns {Record<string, Page>}
 */
function createAndEdit(kind, shape) {
  const name = text("name", "Name");
  return {
    [`new-${kind}`]: {
      title: `New ${kind}`,
      role: "writer",
      plan: async () => ({
        ...shape,
        verb: `Create ${kind}`,
        fields: [name, idField("Your other systems will know it by this."), ...shape.fields],
        async save(body, once) {
          const result = await send("POST", `/v1/${kind}s`, body, once);
          return { news: `The ${kind} ${result[kind]?.id} is created.` };
        },
      }),
    },
    [`edit-${kind}`]: {
      title: `Edit ${kind}`,
      role: "writer",
      plan: async (id) => ({
        ...shape,
        verb: "Save",
        stored: await stored(kind, id),
        fields: [name, ...shape.fields],
        async save(body, once) {
          await send("PATCH", `/v1/${kind}s${path`/${id}`}`, body, once);
          return { news: `The ${kind} ${id} is saved.` };
        },
      }),
    },
  };
}

/** @type {Record<string, Page>} */
export const ROUTING_FORMS = {
  ...createAndEdit("queue", queue),
  ...createAndEdit("schedule", schedule),
  "edit-settings": {
    title: "Edit settings",
    role: "admin",
    async plan() {
      /** @type {{ settings: Api.JsonObject }} */
      const { settings } = await request("GET", "/v1/settings", { query: { consistency: "strong" } });
      return {
        verb: "Save",
        stored: settings,
        fields: [
          choice(ORDERS)("order", "Serve waiting tickets"),
          whole("away_after_missed_offers", "Away after missed offers", {
            help: "That many expired offers in a row make an assignee away. Leave it empty for never.",
          }),
          whole("keep_days", "Keep history (days)", {
            help: "Older events are deleted for good, with the tickets closed by then. Leave it empty to keep them for ever.",
          }),
        ],
        async save(body, once) {
          await send("PATCH", "/v1/settings", body, once);
          return { news: "The settings are saved." };
        },
      };
    },
  },
};
