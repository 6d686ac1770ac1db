// Adding and editing an assignee.

import { path } from "../api.js";
import { nameByID } from "../desk.js";
import { queueOptions } from "../directory.js";
import { list, pairs, several, text, whole } from "../parts/fields.js";
import { href } from "../route.js";
import { idField, scheduleField, send, stored } from "./shared.js";

const name = text("name", "Name");
const fields = [
  whole("capacity", "Capacity", { help: "The most that they may hold at once." }),
  several(queueOptions)("queues", "Queues", { help: "Tickets of these are routed to them.", resource: "queue" }),
  list("skills", "Skills", { help: "Separate them with commas." }),
];
const more = [
  pairs("skill_levels", "Skill levels", { help: "From 1 to 10, as in Spanish: 3, billing: 8" }),
  pairs("channel_limits", "Channel limits", { help: "The most tickets of a channel, as in chat: 2" }),
  scheduleField("Outside its hours they are off shift."),
  whole("presence_timeout_seconds", "Presence timeout (seconds)", {
    help: "They turn absent after this long without a heartbeat, which their inbox sends. Leave it empty to need none.",
  }),
];

/** @type {Record<string, import("./shared.js").Page>} */
export const ASSIGNEE_FORMS = {
  "new-assignee": {
    title: "New assignee",
    role: "writer",
    plan: async () => ({
      verb: "Add assignee",
      suggested: { capacity: 4 },
      fields: [name, idField("Leave it empty to have one made."), ...fields],
      more,
      async save(body, once) {
        const id = (await send("POST", "/v1/assignees", body, once)).assignee?.id ?? "";
        return { news: `${nameByID(id)} is added.`, next: href("assignee", id) };
      },
    }),
  },
  "edit-assignee": {
    title: "Edit assignee",
    role: "writer",
    plan: async (id) => ({
      verb: "Save",
      stored: await stored("assignee", id),
      fields: [name, ...fields],
      more,
      async save(body, once) {
        await send("PATCH", path`/v1/assignees/${id}`, body, once);
        return { news: `${nameByID(id)} is saved.`, next: href("assignee", id) };
      },
    }),
  },
};
