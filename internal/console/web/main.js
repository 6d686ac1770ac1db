// Starts the console, and draws the frame around its three views.

import { caller } from "./api.js";
import { feed, follow } from "./follow.js";
import { sentence } from "./format.js";
import { settleDebts } from "./race.js";
import { html, nothing, show } from "./screen.js";
import { assignees } from "./views/assignees.js";
import { drawer, drawerIsOpen } from "./views/drawer.js";
import { freshness } from "./views/freshness.js";
import { operate } from "./views/operate.js";
import { blank, notice } from "./views/parts.js";
import { queues } from "./views/queues.js";
import { raceView } from "./views/race.js";
import { signIn, signOut } from "./views/signin.js";
import { summary } from "./views/summary.js";
import { tickets } from "./views/tickets.js";

const board = () =>
  html`${summary()}<div class="board">${assignees()}<div class="stack">${queues()}${tickets()}</div></div>`;

const BOARD = { hash: "#board", title: "Board", view: board };
const OPERATE = { hash: "#operate", title: "Operate", view: operate };
const RACE = { hash: "#race", title: "The race", view: raceView };

const brand = html`<h1><img src="/console/icon.svg" alt="" width="24" height="24">Allot</h1>`;

function outage() {
  if (!feed.problem || !feed.loaded) return nothing;
  return html`<p class="banner bad" role="alert">
    ${sentence(feed.problem.message)} This is the desk as it was last seen. Trying again…
  </p>`;
}

function starting() {
  if (!feed.problem) return blank("Loading the desk…");
  return blank("The desk can't be loaded", `${sentence(feed.problem.message)} Trying again…`);
}

function page() {
  const { me } = caller;
  if (caller.needsKey) return html`<main class="gate">${brand}${signIn()}</main>`;
  if (!me) return html`<main class="gate">${brand}${starting()}</main>`;
  const tabs = me.local ? [BOARD, OPERATE, RACE] : [BOARD, OPERATE];
  const current = tabs.find(({ hash }) => hash === location.hash) ?? BOARD;
  return html`
    <header class="top">
      ${brand}
      <nav aria-label="Views">
        ${tabs.map((tab) => html`<a href=${tab.hash} aria-current=${tab === current ? "page" : "false"}>${tab.title}</a>`)}
        <a href="/swagger/">API</a>
      </nav>
      ${freshness()}
      ${
        caller.key
          ? html`<div class="me"><span class="clip"><bdi>${me.name}</bdi> · ${me.role}</span>
            <button @click=${signOut}>Sign out</button></div>`
          : nothing
      }
    </header>
    <main>${outage()}${feed.loaded ? current.view() : starting()}</main>
    <div class="toast" role="status">${drawerIsOpen() ? nothing : notice()}</div>
    ${drawer()}`;
}

show(page);
follow();
settleDebts();
