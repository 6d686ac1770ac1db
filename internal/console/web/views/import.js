// Imports a CSV file. Every change of the file or an option is tried first as a dry run, which is the preview.

import { act } from "../actions.js";
import { asProblem, request } from "../api.js";
import { count, number, sentence, spaced } from "../format.js";
import { blank, button, card, facts } from "../parts/basics.js";
import { choice, list, text } from "../parts/fields.js";
import { table } from "../parts/table.js";
import { zone } from "../reporting.js";
import { drawNow, html, nothing } from "../screen.js";

/** @typedef {Api.Import["errors"][number]} Remark */

const MAX_BYTES = 32 * 2 ** 20;

const draft = new Map([
  ["kind", "tickets"],
  ["zone", zone],
]);

const KIND = choice([
  ["tickets", "Tickets"],
  ["assignees", "Assignees"],
])("kind", "The file has");

const OPTIONS = [
  text("zone", "Time zone", { help: "For times without one." }),
  choice(
    [
      ["dmy", "Day first"],
      ["mdy", "Month first"],
    ],
    "As the file shows",
  )("dates", "Dates"),
  choice(
    [
      ["raise", "Raise their capacity"],
      ["keep", "Leave them over it"],
    ],
    "Refuse the file",
  )("over_capacity", "If someone holds too many"),
  text("encoding", "Encoding", { help: "Only if it is not Unicode, such as windows-1252." }),
  list("column", "Columns (--column)", { help: "For a header that isn't recognised, as in subject=Topic" }),
  list("value", "Words (--value)", { help: "For a status or a priority, as in status:Triage=open" }),
];

const state = {
  /** @type {File | undefined} */
  file: undefined,
  /** @type {{ of: string, report?: Api.Import, failure?: string, imported?: boolean } | undefined} The last answer, and what was asked. */
  preview: undefined,
  checking: false,
};

const query = () =>
  Object.fromEntries(OPTIONS.map(({ name, read }) => [name, [read(draft, name) ?? []].flat().map(String)]));
const asked = () => JSON.stringify([...draft]);

/** @param {boolean} dry */
async function send(dry) {
  const { file } = state;
  if (!file) return;
  const of = asked();
  try {
    if (file.size > MAX_BYTES) {
      state.preview = {
        of,
        failure: "The file is over 32 MiB. Import it with the command allot import, which has no limit.",
      };
      return;
    }
    const options = { query: { ...query(), dry_run: String(dry) }, body: file, signal: null };
    state.preview = { of, report: await request("POST", `/v1/import/${draft.get("kind")}`, options), imported: !dry };
  } catch (error) {
    const { refusal } = asProblem(error);
    if (!dry && !refusal.errors) throw error;
    state.preview = refusal.errors
      ? { of, report: /** @type {Api.Import} */ (refusal) }
      : { of, failure: sentence(refusal.detail) };
  }
}

async function check() {
  if (state.checking) return;
  state.checking = true;
  drawNow();
  // The file or an option may change while the server is looking.
  for (let tried; state.file && (tried !== state.file || state.preview?.of !== asked()); await send(true))
    tried = state.file;
  state.checking = false;
  drawNow();
}

/** @param {{ target: HTMLInputElement }} event */
function changed({ target }) {
  if (target.type === "file") state.file = target.files?.[0];
  state.preview = undefined;
  check();
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Remark[]} found
 */
function remarks(id, title, found) {
  /** @type {import("../parts/table.js").Column<Remark>[]} */
  const columns = [
    { title: "Line", cell: ({ line }) => `Line ${number(line)}` },
    { title: "Column", cell: ({ column }) => html`<bdi>${column || "–"}</bdi>` },
    { title: "What", cell: ({ detail }) => sentence(detail) },
  ];
  return found.length > 0
    ? card(
        id,
        title,
        nothing,
        table(columns, found, (one) => JSON.stringify(one)),
      )
    : nothing;
}

function preview() {
  const { report, failure, imported } = state.preview ?? {};
  if (state.checking) return html`<section class="card" aria-busy="true">${blank("Checking the file…")}</section>`;
  if (failure) return html`<p class="banner bad" role="alert">${failure}</p>`;
  if (!report) return nothing;
  const { rows, created, updated, unchanged, columns, ignored_columns, errors, warnings } = report;
  const effect = `${number(created)} ${imported ? "" : "to be "}created, ${number(updated)} updated and ${number(unchanged)} unchanged`;
  const partly = created + updated > 0 ? ` So far: ${number(created)} created and ${number(updated)} updated.` : "";
  const verdict =
    errors.length > 0
      ? `The file can't be imported, as it has ${count(errors.length, "error")}. Mend it, or set an option above.${partly}`
      : `${imported ? "Imported " : ""}${count(rows, "row")}: ${effect}.`;
  const start = () => act("import", () => send(false).then(() => undefined));
  return html`<p id="verdict" class="banner ${errors.length > 0 ? "bad" : imported ? "good" : "info"}" role="status">
      <span>${verdict}</span>${errors.length > 0 || imported ? nothing : button("Import", start, "primary")}</p>
    ${remarks("import-errors", "Errors", errors)}${remarks("import-warnings", "Warnings", warnings)}
    ${card(
      "import-columns",
      "Columns",
      nothing,
      facts([
        ...Object.entries(columns).map(([field, header]) => /** @type {[string, string]} */ ([spaced(field), header])),
        ["Ignored", ignored_columns.join(", ")],
      ]),
    )}`;
}

export const importing = () => html`<div class="stack">
  ${card(
    "import",
    "Import a helpdesk's CSV export",
    nothing,
    html`<div class="members" @change=${changed}>
      <div class="field"><label for="file">File</label><input id="file" type="file" accept=".csv,.tsv,.txt,text/csv">
        <small>${state.file ? html`<bdi>${state.file.name}</bdi> is chosen. ` : nothing}Nothing changes until you press Import.</small></div>
      ${[KIND, ...OPTIONS].map(({ name, draw }) => draw({ draft, path: name, error: "" }))}
    </div>`,
  )}
  ${preview()}
</div>`;
