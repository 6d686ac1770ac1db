// Subscriptions, keys and workspaces.

import { path, request } from "../api.js";
import { choice, list, text, time, whole } from "../parts/fields.js";
import { html } from "../screen.js";
import { idField } from "./shared.js";

/**
 * @param {string} what
 * @param {string} secret
 */
export const secretShown = (what, secret) => html`<div role="status">
  <p><b>Copy this now.</b> It is ${what}, and is shown only once.</p><code class="block secret">${secret}</code></div>`;

const subscription = {
  fields: [
    text("url", "URL", { help: "Each event is sent there by POST." }),
    list("types", "Event types", { help: "Such as ticket.assigned, ticket.closed. Leave it empty for all." }),
  ],
  more: [
    whole("batch_size", "Events in a request"),
    whole("max_attempts", "Attempts", { help: "An event that is rejected this often becomes a dead letter." }),
    whole("timeout_seconds", "Timeout (seconds)"),
    whole("after", "Start after event", {
      help: "A sequence, to send earlier events again. 0 is the start of the log.",
    }),
  ],
};

const workspace = [
  text("name", "Name"),
  whole("commands_per_second", "Commands a second", {
    help: "The most that each node takes. Leave it empty for no limit.",
  }),
];

/**
 * @param {"subscription" | "workspace"} kind
 * @param {Omit<import("../parts/form.js").Plan, "verb" | "save">} shape
 * @returns {import("./shared.js").Page}
 */
const edit = (kind, shape) => ({
  title: `Edit ${kind}`,
  role: "admin",
  async plan(id) {
    const route = `/v1/${kind}s${path`/${id}`}`;
    /** @type {Record<string, Api.JsonObject>} */
    const answer = await request("GET", route);
    return {
      ...shape,
      verb: "Save",
      stored: answer[kind],
      async save(body) {
        await request("PATCH", route, { body });
        return { news: `The ${kind} ${id} is saved.` };
      },
    };
  },
});

/** @type {Record<string, import("./shared.js").Page>} */
export const ACCESS_FORMS = {
  "new-subscription": {
    title: "New subscription",
    role: "admin",
    plan: async () => ({
      ...subscription,
      verb: "Subscribe",
      fields: [...subscription.fields, idField("Leave it empty to have one made.")],
      async save(body) {
        /** @type {{ secret: string }} */
        const { secret } = await request("POST", "/v1/subscriptions", { body });
        return { shown: secretShown("the secret that signs each request", secret) };
      },
    }),
  },
  "edit-subscription": edit("subscription", subscription),
  "new-key": {
    title: "New key",
    role: "admin",
    plan: async (assignee_id) => ({
      verb: "Create key",
      suggested: assignee_id ? { role: "agent", assignee_id } : { role: "writer" },
      fields: [
        text("name", "Name", { help: "Events show it as their actor. An agent's key may leave it empty." }),
        choice([
          ["agent", "Agent: one assignee's own work"],
          ["reader", "Reader: sees everything"],
          ["writer", "Writer: also sends commands"],
          ["admin", "Admin: also settings, keys and erasure"],
        ])("role", "Role"),
        text("assignee_id", "Assignee's id", { help: "Only for an agent's key.", resource: "assignee" }),
        time("expires_at", "Expires", { help: "Leave it empty for never." }),
      ],
      async save(body) {
        /** @type {{ secret: string }} */
        const { secret } = await request("POST", "/v1/admin/keys", { body });
        return { shown: secretShown("the key", secret) };
      },
    }),
  },
  "new-workspace": {
    title: "New workspace",
    role: "admin",
    plan: async () => ({
      verb: "Create workspace",
      fields: [idField("Small letters, digits and dashes."), ...workspace],
      async save(body) {
        await request("POST", "/v1/workspaces", { body });
        return { news: `The workspace ${body.id} is created.` };
      },
    }),
  },
  "edit-workspace": edit("workspace", { fields: workspace }),
};
