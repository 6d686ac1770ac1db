// The desk's queues, schedules and settings, and those who have left it.

import { may, path } from "../api.js";
import { read } from "../desk.js";
import { queueName } from "../directory.js";
import { capital, count, nameOf, number, span } from "../format.js";
import { DAYS, ORDERS, STRATEGIES } from "../forms/routing.js";
import { answer, blank, button, card, facts, linkButton, listed } from "../parts/basics.js";
import { deleteAfterAsking, managed, nameAndID } from "../parts/manage.js";
import { table } from "../parts/table.js";
import { href } from "../route.js";
import { html, nothing } from "../screen.js";
import { Listing, Watched } from "../watched.js";
import { eraseAssignee } from "./erase.js";

/**
 * @template T
 * @param {string} route
 * @param {import("../api.js").Query} [query]
 */
const listingOf = (route, query) =>
  new Listing(
    (cursor) => /** @type {Promise<Api.Page<T> & Api.Fresh>} */ (read(route, { ...query, limit: 15, cursor })),
  );

/**
 * @param {import("../directory.js").Options} options
 * @param {string} value
 */
const labelOf = (options, value) => options.find(([known]) => known === value)?.[1] ?? value;

/**
 * @param {"queue" | "schedule"} kind
 * @returns {(item: { id: string, name: string | null }) => import("../screen.js").Html}
 */
const editOrDelete = (kind) => (item) => {
  const question = {
    title: `Delete ${nameOf(item)}?`,
    body: `A ${kind} can be deleted only while nothing uses it.`,
    verb: "Delete",
  };
  const remove = () =>
    deleteAfterAsking(`/v1/${kind}s${path`/${item.id}`}`, question, `The ${kind} ${item.id} is deleted.`);
  return html`${linkButton("Edit…", href(`edit-${kind}`, item.id))}${button("Delete…", remove, "danger")}`;
};

/** @param {Api.Queue} queue */
const rulesOf = (queue) =>
  [
    queue.offer_timeout_seconds > 0 && `offers last ${span(queue.offer_timeout_seconds)}`,
    queue.overflow_queue_id &&
      `overflows to ${queueName(queue.overflow_queue_id)} after ${span(queue.overflow_after_seconds ?? 0)}`,
    queue.steps.length > 0 && count(queue.steps.length, "step"),
    Object.keys(queue.targets).length > 0 && "targets",
    queue.pace_seconds > 0 && `a pace of ${span(queue.pace_seconds)}`,
    queue.wrap_up_seconds > 0 && `wrap-up of ${span(queue.wrap_up_seconds)}`,
    queue.release_when_away !== "none" && "takes back when off duty",
    queue.idle_release_seconds > 0 && `releases when idle for ${span(queue.idle_release_seconds)}`,
    queue.hold_room_after_seconds > 0 && "keeps room",
  ].filter(Boolean);

export const queueRules = managed({
  noun: "queue",
  title: "Queues",
  about: "A ticket in a queue is routed to its members by itself.",
  role: "writer",
  listing: /** @type {Listing<Api.Queue>} */ (listingOf("/v1/queues")),
  columns: [
    { title: "Queue", cell: nameAndID },
    {
      title: "Routing",
      cell: ({ mode, strategy }) => (mode === "pull" ? "Members pull" : labelOf(STRATEGIES, strategy)),
    },
    { title: "Rules", cell: (queue) => capital(rulesOf(queue).join(", ")) || "–" },
    { title: "Waiting", look: "number", cell: ({ waiting }) => number(waiting) },
  ],
  actions: editOrDelete("queue"),
});

/** @param {Api.Schedule["hours"][number]} hours */
const periodOf = ({ days, from, to }) =>
  html`<div>${days.length === DAYS.length ? "Every day" : days.map(capital).join(", ")} ${from}–${to}</div>`;

export const schedules = managed({
  noun: "schedule",
  title: "Schedules",
  about: "A schedule gives assignees their shifts, and a queue's targets their business hours.",
  role: "writer",
  listing: /** @type {Listing<Api.Schedule>} */ (listingOf("/v1/schedules")),
  columns: [
    { title: "Schedule", cell: nameAndID },
    { title: "Hours", cell: ({ hours }) => (hours.length > 0 ? html`${hours.map(periodOf)}` : "None") },
    { title: "Time zone", cell: ({ zone }) => zone },
    { title: "Days closed", look: "number", cell: ({ closed }) => number(closed.length) },
  ],
  actions: editOrDelete("schedule"),
});

/** @type {Watched<{ settings: Api.Settings } & Api.Fresh>} */
const stored = new Watched(() => read("/v1/settings"));

export const settings = () =>
  card(
    "settings",
    "Settings",
    may("admin") ? linkButton("Edit…", href("edit-settings")) : nothing,
    answer(stored, ({ settings: { order, away_after_missed_offers, keep_days } }) =>
      facts([
        ["Waiting tickets are served", labelOf(ORDERS, order)],
        ["Away after missed offers", away_after_missed_offers === null ? "Never" : number(away_after_missed_offers)],
        ["History is kept", keep_days === null ? "For ever" : count(keep_days, "day")],
      ]),
    ),
  );

/** @type {Listing<Api.Assignee>} */
const leavers = listingOf("/v1/assignees", { status: "removed" });

/** @type {import("../parts/table.js").Column<Api.Assignee>[]} */
const LEAVER_COLUMNS = [
  { title: "Assignee", cell: (assignee) => html`<a href=${href("assignee", assignee.id)}>${nameAndID(assignee)}</a>` },
  {
    title: "Actions",
    look: "actions",
    cell: (assignee) =>
      html`<div class="buttons">${may("admin") ? button("Erase…", () => eraseAssignee(assignee), "danger") : nothing}</div>`,
  },
];

export const removed = () =>
  card(
    "removed",
    "Removed assignees",
    nothing,
    listed(leavers, (items) =>
      items.length > 0
        ? table(LEAVER_COLUMNS, items, ({ id }) => id)
        : blank(
            "Nobody has been removed",
            "Someone who has been removed can be erased here. A closed ticket is erased from its own panel.",
          ),
    ),
  );
