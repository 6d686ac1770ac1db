// The frame around the views: the header, what is down, and the panel.

import { caller, isAgent, may, ofDeployment, request } from "../api.js";
import { feed } from "../follow.js";
import { nameOf, sentence } from "../format.js";
import { blank, button, notice } from "../parts/basics.js";
import { confirmation } from "../parts/confirm.js";
import { down } from "../pulse.js";
import { href, workspaceURL } from "../route.js";
import { html, keyed, nothing, onValue } from "../screen.js";
import { Watched } from "../watched.js";
import { board } from "./board.js";
import { freshness } from "./freshness.js";
import { inbox } from "./inbox.js";
import { operate } from "./operate.js";
import { panel, panelTitle, underPanel } from "./panel.js";
import { raceView } from "./race.js";
import { reports } from "./reports.js";
import { setup } from "./setup.js";
import { signIn, signOut } from "./signin.js";

/** @type {{ name: string, title: string, view: (id: string) => import("../screen.js").Html, shown: () => boolean }[]} */
const TABS = [
  { name: "board", title: "Board", view: board, shown: () => may("reader") },
  { name: "inbox", title: "Inbox", view: inbox, shown: () => true },
  { name: "reports", title: "Reports", view: reports, shown: () => may("reader") },
  { name: "setup", title: "Set up", view: setup, shown: () => may("reader") },
  { name: "operate", title: "Operate", view: operate, shown: () => may("reader") },
  { name: "race", title: "The race", view: raceView, shown: () => may("reader") && !!caller.me?.local },
];

const brand = html`<h1><img src="/console/icon.svg" alt="" width="24" height="24">Allot</h1>`;

/** @type {Watched<Api.Page<Api.Workspace>>} */
const workspaces = new Watched(() => request("GET", "/v1/workspaces", { query: { limit: 1000 } }), {
  polled: true,
  every: 30_000,
});

function switcher() {
  if (!ofDeployment()) return nothing;
  const current = caller.workspace || "default";
  const known = (may("admin") && workspaces.watch()?.items) || [];
  // Only an admin may list them. Another key names the one that it wants.
  if (!may("admin")) {
    return html`<form @submit=${(/** @type {SubmitEvent & { target: HTMLFormElement }} */ event) => {
      event.preventDefault();
      location.assign(workspaceURL(event.target.querySelector("input")?.value.trim() ?? ""));
    }}><input class="switcher" aria-label="Workspace" .value=${current}></form>`;
  }
  const all = known.some(({ id }) => id === current) ? known : [{ id: current, name: null }, ...known];
  return html`<select class="switcher" aria-label="Workspace" @change=${onValue((id) => location.assign(workspaceURL(id)))}>
    ${all.map((one) => html`<option value=${one.id} .selected=${one.id === current}>${nameOf(one)}</option>`)}</select>`;
}

/** Says which store is down, and what follows from that. */
function outage() {
  const { postgres, redis } = down();
  const text = postgres
    ? `${redis ? "Postgres and Redis are" : "Postgres is"} down. Nothing can be changed or routed until it is back, and this is the desk as it was last seen.`
    : feed.problem && feed.loaded
      ? `${sentence(feed.problem.message)} This is the desk as it was last seen. Trying again…`
      : redis && "Redis is down. Commands and routing go on, and Postgres answers every query, so they are slower.";
  const tone = postgres || feed.problem ? "bad" : "warn";
  return text ? html`<p id="outage" class="banner ${tone}" role="alert">${text}</p>` : nothing;
}

function starting() {
  if (!feed.problem) return blank("Loading the desk…");
  return html`${blank("The desk can't be loaded", `${sentence(feed.problem.message)} Trying again…`)}
    <div class="buttons centred">
      ${caller.workspace ? html`<a class="button" href="/">Go to your own workspace</a>` : nothing}
      ${caller.key && !caller.me ? button("Sign out", signOut) : nothing}
    </div>`;
}

export function frame() {
  const { me } = caller;
  if (caller.needsKey) return html`<main class="gate">${brand}${outage()}${signIn()}</main>`;
  if (!me) return html`<main class="gate">${brand}${outage()}${starting()}</main>`;
  const tabs = TABS.filter(({ shown }) => shown());
  const { name, id } = underPanel();
  const current = tabs.find((tab) => tab.name === name) ?? tabs[0];
  const title = `${panelTitle() ?? current?.title} · Allot`;
  if (document.title !== title) document.title = title;
  const tab = (/** @type {typeof TABS[number]} */ one) =>
    html`<a href=${href(one.name)} aria-current=${one === current ? "page" : "false"}>${one.title}</a>`;
  const who = html`<span class="clip"><bdi>${me.name}</bdi> · ${me.role}</span>${button("Sign out", signOut)}`;
  return html`
    <header class="top">
      ${brand}
      <nav aria-label="Views">${tabs.map(tab)}${isAgent() ? nothing : html`<a href="/swagger/">API</a>`}</nav>
      ${freshness()}
      <div class="me">${switcher()}${caller.key ? who : nothing}</div>
    </header>
    <main>
      ${outage()}
      ${feed.loaded && current ? keyed(current.name, current.view(current.name === name ? id : "")) : starting()}
      <div class="toast" role="status">${panelTitle() ? nothing : notice()}</div>
    </main>
    ${panel()}${confirmation()}`;
}
