// Subscriptions, keys and workspaces.

import { act } from "../actions.js";
import { caller, path, request } from "../api.js";
import { nameByID } from "../desk.js";
import { count, duration, moment, nameOf, number } from "../format.js";
import { button, linkButton, tag } from "../parts/basics.js";
import { deleteAfterAsking, managed, nameAndID } from "../parts/manage.js";
import { secondsSince } from "../pulse.js";
import { href, workspaceURL } from "../route.js";
import { html, nothing } from "../screen.js";
import { polledList } from "../watched.js";

/** @import { Listing } from "../watched.js" */

/** @param {Api.Subscription} subscription */
function health({ paused, failing_since, last_error }) {
  const why = last_error ? html`<small class="lines">${last_error}</small>` : nothing;
  if (paused) return html`${tag("paused", "warn")} ${why}`;
  if (!failing_since) return tag("delivering", "good");
  return html`${tag(`failing for ${duration(secondsSince(failing_since))}`, "bad")} ${why}`;
}

export const subscriptions = managed({
  noun: "subscription",
  title: "Subscriptions",
  about: "A subscription sends each event to a webhook.",
  role: "admin",
  listing: /** @type {Listing<Api.Subscription>} */ (polledList("/v1/subscriptions")),
  columns: [
    { title: "Subscription", cell: ({ id, url }) => html`<bdi>${id}</bdi><small class="lines">${url}</small>` },
    { title: "State", cell: health },
    {
      title: "Behind",
      look: "number",
      cell: ({ lag_events, position }) => html`${count(lag_events, "event")} <small>at #${number(position)}</small>`,
    },
  ],
  actions({ id, paused }) {
    const route = path`/v1/subscriptions/${id}`;
    const steer = () =>
      act(route, () =>
        request("PATCH", route, { body: { paused: !paused } }).then(() => `${id} is ${paused ? "resumed" : "paused"}.`),
      );
    const question = {
      title: `Delete ${id}?`,
      body: "Nothing more is sent to it, and its dead letters go too.",
      verb: "Delete",
    };
    return html`${button(paused ? "Resume" : "Pause", steer)}${linkButton("Edit…", href("edit-subscription", id))}
      ${button("Delete…", () => deleteAfterAsking(route, question, `${id} is deleted.`), "danger")}`;
  },
});

/** @param {Api.Key} key */
const ended = ({ revoked_at, expires_at }) =>
  revoked_at ? "revoked" : expires_at && secondsSince(expires_at) > 0 ? "expired" : "";

export const keys = managed({
  noun: "key",
  title: "Keys",
  about: "A key lets a program or a person in. An agent's opens only their own inbox.",
  role: "admin",
  listing: /** @type {Listing<Api.Key>} */ (polledList("/v1/admin/keys")),
  columns: [
    { title: "Key", cell: nameAndID },
    {
      title: "Role",
      cell: ({ role, assignee_id, workspace }) =>
        `${role}${assignee_id ? `, as ${nameByID(assignee_id)}` : workspace ? "" : ", in every workspace"}`,
    },
    {
      title: "State",
      cell: (key) =>
        ended(key)
          ? tag(ended(key), "plain")
          : key.expires_at
            ? `Until ${moment(key.expires_at)}`
            : tag("live", "good"),
    },
  ],
  actions(key) {
    const own = key.name === caller.me?.name ? " You are signed in with a key of this name." : "";
    const question = {
      title: `Revoke ${nameOf(key)}?`,
      body: `It stops working on every node within 5 seconds, for good.${own}`,
      verb: "Revoke",
    };
    const revoke = () => deleteAfterAsking(path`/v1/admin/keys/${key.id}`, question, `${nameOf(key)} is revoked.`);
    return ended(key) ? nothing : button("Revoke…", revoke, "danger");
  },
});

export const workspaces = managed({
  noun: "workspace",
  title: "Workspaces",
  about: "Each workspace is a desk of its own.",
  role: "admin",
  listing: /** @type {Listing<Api.Workspace>} */ (polledList("/v1/workspaces")),
  columns: [
    {
      title: "Workspace",
      cell: (workspace) => html`<a href=${workspaceURL(workspace.id)}>${nameAndID(workspace)}</a>`,
    },
    { title: "Created", cell: ({ created_at }) => moment(created_at) },
    {
      title: "Commands a second",
      look: "number",
      cell: ({ commands_per_second: most }) => (most === null ? "No limit" : number(most)),
    },
  ],
  actions(workspace) {
    const { id } = workspace;
    const body = "All of its tickets, assignees, history, reports and keys go. This can't be undone.";
    const question = { title: `Delete ${nameOf(workspace)}?`, body, verb: "Delete for good", type: id };
    const remove = () =>
      deleteAfterAsking(path`/v1/workspaces/${id}`, question, `${nameOf(workspace)} is being deleted.`);
    return html`${linkButton("Edit…", href("edit-workspace", id))}${id === "default" ? nothing : button("Delete…", remove, "danger")}`;
  },
});
