// The panel that opens over a view: a ticket, an assignee or a form. The URL says which.

import { tell } from "../actions.js";
import { may } from "../api.js";
import { nameByID } from "../desk.js";
import { feed } from "../follow.js";
import { ACCESS_FORMS } from "../forms/access.js";
import { ASSIGNEE_FORMS } from "../forms/assignee.js";
import { ROUTING_FORMS } from "../forms/routing.js";
import { TICKET_FORMS } from "../forms/ticket.js";
import { answer, blank, notice } from "../parts/basics.js";
import { Form } from "../parts/form.js";
import { go, href, route } from "../route.js";
import { afterDrawing, html, keyed, nothing, redraw } from "../screen.js";
import { Watched } from "../watched.js";
import { assigneePanel } from "./assignee.js";
import { freshness } from "./freshness.js";
import { ticketPanel } from "./ticket.js";

/** @import { Html } from "../screen.js" */
/** @import { Page } from "../forms/shared.js" */

const FORMS = new Map(Object.entries({ ...TICKET_FORMS, ...ASSIGNEE_FORMS, ...ROUTING_FORMS, ...ACCESS_FORMS }));

/** @type {Map<string, Form>} By URL. One that is closed by accident is found again as it was left. */
const drafts = new Map();

/** The last view that was shown, and the last place that was no form. */
const before = { view: { name: "", id: "" }, place: "" };

/** @type {{ hash: string, title: () => string, draw: () => Html, focus: "new" | "on the title" | "settled" } | undefined} */
let shown;

const dialog = () => /** @type {HTMLDialogElement | null} */ (document.getElementById("panel"));
const viewHash = () => href(before.view.name || "board", before.view.id);

/**
 * @param {Page} page
 * @param {string} id
 */
function formPanel(page, id) {
  const { hash } = location;
  /** @param {string} [next] */
  const leave = (next) => {
    drafts.delete(hash);
    if (location.hash === hash) go(next ?? (before.place || viewHash()), { replace: true });
  };
  const loading = new Watched(async () => drafts.set(hash, new Form(await page.plan(id), leave)));
  if (!drafts.get(hash)?.edited) drafts.delete(hash);
  if (!may(page.role)) return () => blank(`This needs ${page.role === "admin" ? "an admin" : "a writer"} key`);
  return () => drafts.get(hash)?.draw() ?? answer(loading, () => nothing);
}

/** Follows the URL. */
function current() {
  const { hash } = location;
  if (shown?.hash === hash) return shown;
  const { name, id } = route();
  const page = FORMS.get(name);
  const opened = /** @type {const} */ ({ hash, focus: "new" });
  shown = undefined;
  if (page) shown = { ...opened, title: () => (id ? `${page.title}: ${id}` : page.title), draw: formPanel(page, id) };
  else if (name === "ticket" && id) shown = { ...opened, title: () => id, draw: ticketPanel(id) };
  else if (name === "assignee" && id) shown = { ...opened, title: () => nameByID(id), draw: assigneePanel(id) };
  else before.view = { name, id };
  if (!page) before.place = hash;
  if (shown) tell();
  return shown;
}

export const panelTitle = () => current()?.title();

export function underPanel() {
  current();
  return before.view;
}

/** The Enter that opens a form must not also send it, so its first field gets the focus only once that key is up. */
let keyDown = false;
for (const type of ["keydown", "keyup", "blur"]) {
  addEventListener(type, () => {
    keyDown = type === "keydown";
    if (shown && shown.focus !== "settled") redraw();
  });
}

afterDrawing(() => {
  const element = dialog();
  const title = document.getElementById("panel-title");
  if (!shown) return element?.close();
  if (!element || !title) return;
  if (!element.open) element.showModal();
  if (shown.focus === "new") title.focus();
  if (shown.focus === "settled") return;
  const first = element.querySelector(".form :is(input, select, textarea)");
  if (document.activeElement === title && first instanceof HTMLElement && !keyDown) first.focus();
  shown.focus = document.activeElement === title ? "on the title" : "settled";
});

const dismiss = () => go(viewHash());

export function panel() {
  const open = current();
  const contents =
    open &&
    html`<header><h2 id="panel-title" tabindex="-1" autofocus><bdi>${open.title()}</bdi></h2>
        <button class="quiet" aria-label="Close the panel" @click=${dismiss}>✕</button></header>
      <div class="scroll" tabindex="0">${feed.loaded ? keyed(open.hash, open.draw()) : blank("Loading…")}</div>
      <div role="status">${notice()}</div>
      <footer>${freshness()}</footer>`;
  return html`<dialog id="panel" aria-labelledby="panel-title" closedby="any" @cancel=${dismiss}>${contents ?? nothing}</dialog>`;
}
