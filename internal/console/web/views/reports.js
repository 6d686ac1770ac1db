// Volume, waits and service level by queue and period, and the same by assignee.

import { act } from "../actions.js";
import { queueName, queueOptions } from "../directory.js";
import { lag, number, span } from "../format.js";
import { answer, assigneeLink, blank, button, card } from "../parts/basics.js";
import { MAX_SERIES } from "../parts/chart.js";
import { choice, whole } from "../parts/fields.js";
import { Pages, table } from "../parts/table.js";
import { download, intervalOf, lastDays, MAX_DAYS, midnight, periods, report, zone } from "../reporting.js";
import { html, nothing, onValue } from "../screen.js";
import { forLast, Watched } from "../watched.js";

/** @import { Plot } from "../parts/chart.js" */
/** @import { Column } from "../parts/table.js" */
/** @import { Question } from "../reporting.js" */

const REFRESH_MS = 15_000;

const draft = new Map([
  ["days", "1"],
  ["within_seconds", "60"],
]);
const typed = (/** @type {string} */ name) => draft.get(name) ?? "";

const CONTROLS = [
  choice([
    ["1", "Last 24 hours"],
    ["7", "Last 7 days"],
    ["30", "Last 30 days"],
    ["365", "Last 365 days"],
    ["dates", "Choose dates"],
  ])("days", "Period"),
  choice(queueOptions, "All queues")("queue_id", "Queue"),
  whole("within_seconds", "In time within (seconds)"),
];

/**
 * @param {string} name
 * @param {string} label
 */
const dateField = (name, label) => html`<div class="field"><label for="field-${name}">${label}</label>
  <input id="field-${name}" type="date" .value=${typed(name)} @input=${onValue((date) => void draft.set(name, date))}></div>`;

/** @returns {Question | string} Or what is missing from it. */
function question() {
  const rest = { queue_id: typed("queue_id"), within_seconds: typed("within_seconds").trim() };
  if (typed("days") !== "dates") return { ...lastDays(Number(typed("days"))), ...rest };
  const from = new Date(`${typed("first")}T00:00`);
  const to = midnight(new Date(`${typed("last")}T00:00`), 1);
  if (!(from < to)) return "Choose a first day, and a last one that is not before it.";
  return to > midnight(from, MAX_DAYS) ? `Choose at most ${number(MAX_DAYS)} days.` : { from, to, ...rest };
}

/** @param {number | undefined} value */
const seconds = (value) =>
  value === undefined ? "–" : value > 0 && value < 10 ? `${Number(value.toPrecision(2))} s` : span(value);

/** @param {number} share */
const percent = (share) => `${Math.floor(share * 1000) / 10}%`;

/**
 * @param {Question} asked
 * @param {Api.QueueRow[]} rows
 * @param {Api.QueueRow[]} totals Busiest first.
 */
function plots(asked, rows, totals) {
  const times = periods(asked);
  const cells = new Map(rows.map((row) => [`${Date.parse(row.start) / 1000} ${row.queue_id}`, row]));
  /** @typedef {[label: string, figure: (row: Api.QueueRow | undefined) => number | null | undefined]} Measure */
  /** One queue has a line for each measure. Several each have a line for the first. */
  const series = (/** @type {Measure[]} */ measures) =>
    totals.slice(0, MAX_SERIES).flatMap(({ queue_id }) =>
      measures.slice(0, totals.length > 1 ? 1 : undefined).map(([label, figure]) => ({
        label: totals.length > 1 ? queueName(queue_id) : label,
        values: times.map((time) => figure(cells.get(`${time} ${queue_id}`)) ?? null),
      })),
    );
  const several = totals.length > 1;
  /** @type {[title: string, plot: Plot][]} */
  const all = [
    [
      several ? "Tickets created" : "Tickets",
      {
        times,
        format: number,
        steps: [1, 10, 100, 1e3, 1e4, 1e5, 1e6].flatMap((step) => [step, 2 * step, 5 * step]),
        series: series([
          ["Created", (row) => row?.created ?? 0],
          ["Closed", (row) => row?.closed ?? 0],
        ]),
      },
    ],
    [
      several ? "Mean wait" : "Waits",
      {
        times,
        format: seconds,
        steps: [
          0.2,
          0.5,
          1,
          2,
          5,
          10,
          30,
          60,
          120,
          300,
          600,
          1800,
          3600,
          7200,
          21_600,
          ...[1, 2, 7, 30, 365, 3650].map((days) => days * 86_400),
        ],
        series: series([
          ["Mean", (row) => row?.wait_seconds?.mean],
          ["90th percentile", (row) => row?.wait_seconds?.p90],
        ]),
      },
    ],
    [
      "Service level",
      { times, format: percent, top: 1.05, steps: [0.25], series: series([["In time", (row) => row?.service_level]]) },
    ],
  ];
  return all;
}

const loaded = forLast(() => {
  const asked = question();
  const load = async () => {
    if (typeof asked === "string") return undefined;
    /** @type {[{ items: Api.QueueRow[] } & Api.Fresh, { items: Api.QueueRow[] }, { items: Api.AssigneeRow[] }]} */
    const [overTime, queues, assignees] = await Promise.all([
      report("queues", asked, intervalOf(asked)),
      report("queues", asked, "total"),
      report("assignees", asked, "total"),
    ]);
    queues.items.sort((a, b) => b.created - a.created);
    assignees.items.sort((a, b) => b.assigned - a.assigned);
    const { projection } = overTime;
    return {
      asked,
      projection,
      queues: queues.items,
      assignees: assignees.items,
      plots: plots(asked, overTime.items, queues.items),
    };
  };
  return new Watched(load, { every: REFRESH_MS });
});

/** @type {(title: string, cell: (row: Api.Figures) => string) => Column<Api.Figures>} */
const figure = (title, cell) => ({ title, cell, look: "number" });

/** @param {["created" | "assigned" | "closed" | "offers" | "declined" | "expired" | "overdue", string][]} names */
const counts = (names) => names.map(([name, title]) => figure(title, (row) => number(row[name])));

const WAITS = [
  figure("Mean wait", (row) => seconds(row.wait_seconds?.mean)),
  figure("90th percentile", (row) => seconds(row.wait_seconds?.p90)),
  figure("Service level", (row) => (row.service_level === null ? "–" : percent(row.service_level))),
];
const HANDLING = figure("Mean handling", (row) => seconds(row.handle_seconds?.mean));

/** @type {Column<Api.QueueRow>[]} */
const QUEUE_COLUMNS = [
  { title: "Queue", cell: (row) => queueName(row.queue_id) },
  ...counts([
    ["created", "Created"],
    ["assigned", "Assigned"],
    ["closed", "Closed"],
    ["overdue", "Overdue"],
  ]),
  ...WAITS,
  HANDLING,
];

/** @type {Column<Api.AssigneeRow>[]} */
const ASSIGNEE_COLUMNS = [
  { title: "Assignee", cell: (row) => assigneeLink(row.assignee_id) },
  ...counts([
    ["assigned", "Assigned"],
    ["closed", "Closed"],
    ["offers", "Offers"],
    ["declined", "Declined"],
    ["expired", "Expired"],
    ["overdue", "Overdue"],
  ]),
  HANDLING,
];

const queuePages = new Pages(10);
const assigneePages = new Pages(15);

/** @param {NonNullable<ReturnType<typeof loaded>["value"]>} found */
function figures({ asked, projection, queues, assignees, plots: all }) {
  const { stale, lag_seconds, incomplete_after } = projection;
  const warning = stale
    ? `The reports are ${lag(lag_seconds)} behind the desk.`
    : incomplete_after !== null && `The reports lack an event that can't be read, after #${number(incomplete_after)}.`;
  const banner = warning ? html`<p class="banner warn">${warning}</p>` : nothing;
  if (queues.length === 0) {
    return html`${banner}<section class="card">${blank("Nothing happened in this period", "Tickets count here as they are created, assigned and closed.")}</section>`;
  }
  const csv = (/** @type {"queues" | "assignees"} */ kind) =>
    button("Download CSV", () => act(`${kind} report`, () => download(kind, asked).then(() => undefined)));
  const scope = `By ${intervalOf(asked)}${queues.length > MAX_SERIES ? `, the ${MAX_SERIES} busiest queues` : ""}`;
  return html`${banner}
    <div class="plots">${all.map(([title, plot], i) =>
      card(`plot-${i}`, title, html`<small>${scope}</small>`, html`<allot-chart .plot=${plot}></allot-chart>`),
    )}</div>
    ${card(
      "by-queue",
      "By queue",
      csv("queues"),
      queuePages.draw(queues, (rows) => table(QUEUE_COLUMNS, rows, (row) => row.queue_id ?? "")),
    )}
    ${card(
      "by-assignee",
      "By assignee",
      csv("assignees"),
      assigneePages.draw(assignees, (rows) =>
        rows.length > 0 ? table(ASSIGNEE_COLUMNS, rows, (row) => row.assignee_id) : blank("Nobody held a ticket"),
      ),
    )}`;
}

export function reports() {
  const asked = question();
  return html`<section id="report-controls" class="card" aria-label="What to report">
      ${CONTROLS.map(({ name, draw }) => draw({ draft, path: name, error: "" }))}
      ${typed("days") === "dates" ? html`${dateField("first", "First day")}${dateField("last", "Last day")}` : nothing}
      <small>Times are in ${zone}.</small>
    </section>
    ${typeof asked === "string" ? blank(asked) : answer(loaded(JSON.stringify(asked)), (found) => (found ? figures(found) : nothing))}`;
}
