// What a desk is set up with, a section at a time.

import { may, ofDeployment } from "../api.js";
import { href } from "../route.js";
import { html, keyed } from "../screen.js";
import { keys, subscriptions, workspaces } from "./access.js";
import { importing } from "./import.js";
import { queueRules, removed, schedules, settings } from "./rules.js";

const SECTIONS = [
  { id: "queues", title: "Queues", view: queueRules, shown: () => true },
  { id: "schedules", title: "Schedules", view: schedules, shown: () => true },
  { id: "settings", title: "Settings", view: settings, shown: () => true },
  { id: "import", title: "Import", view: importing, shown: () => may("writer") },
  { id: "removed", title: "Removed assignees", view: removed, shown: () => true },
  { id: "subscriptions", title: "Subscriptions", view: subscriptions, shown: () => may("admin") },
  { id: "keys", title: "Keys", view: keys, shown: () => may("admin") },
  { id: "workspaces", title: "Workspaces", view: workspaces, shown: () => may("admin") && ofDeployment() },
];

/** @param {string} wanted */
export function setup(wanted) {
  const sections = SECTIONS.filter(({ shown }) => shown());
  const current = sections.find(({ id }) => id === wanted) ?? sections[0];
  const link = (/** @type {typeof SECTIONS[number]} */ one) =>
    html`<a href=${href("setup", one.id)} aria-current=${one === current ? "page" : "false"}>${one.title}</a>`;
  return html`<div id="setup"><nav aria-label="Set up">${sections.map(link)}</nav>${current && keyed(current.id, current.view())}</div>`;
}
