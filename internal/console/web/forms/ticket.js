// Creating, editing, snoozing and escalating a ticket.

import { open, path } from "../api.js";
import { choice, json, list, parseExactly, text, time, whole } from "../parts/fields.js";
import { inSeconds } from "../pulse.js";
import { href } from "../route.js";
import { idField, PRIORITIES, queueField, send, stepsField } from "./shared.js";

const fields = [
  text("subject", "Subject"),
  queueField("queue_id", "Queue", "A ticket in no queue waits until someone assigns it."),
  choice(PRIORITIES)("priority", "Priority"),
  list("skills", "Skills", { help: "Whoever gets it must have all of these. Separate them with commas." }),
  time("due_at", "Due", { help: "Without one, it gets one from its queue's targets." }),
];
const more = [json("attributes", "Attributes", { help: "A JSON object of your own. No rule reads it." }), stepsField];
const reason = text("reason", "Reason", { help: "It is kept in the ticket's history." });

/**
 * @param {string} id
 * @param {string} verb
 * @param {string} past
 * @returns {import("../parts/form.js").Plan["save"]}
 */
const act = (id, verb, past) => async (body, once) => {
  await send("POST", `${path`/v1/tickets/${id}`}/${verb}`, body, once);
  return { news: `${id} is ${past}.` };
};

/** @type {Record<string, import("./shared.js").Page>} */
export const TICKET_FORMS = {
  "new-ticket": {
    title: "New ticket",
    role: "writer",
    plan: async () => ({
      verb: "Create ticket",
      suggested: { priority: "normal" },
      fields: [...fields, idField("Leave it empty to have one made.")],
      more: [
        text("channel", "Channel", { help: "Such as chat. It counts toward its holder's limit for that." }),
        whole("weight", "Weight", { help: "How much of a capacity it takes. The default is 1." }),
        ...more,
      ],
      async save(body, once) {
        const id = (await send("POST", "/v1/tickets", body, once)).ticket?.id;
        return { news: `${id} is created.`, next: href("ticket", id) };
      },
    }),
  },
  "edit-ticket": {
    title: "Edit ticket",
    role: "writer",
    async plan(id) {
      const route = path`/v1/tickets/${id}`;
      const answer = await (await open("GET", route, { query: { consistency: "strong" } })).text();
      const { attributes } = /** @type {{ ticket: Api.JsonObject }} */ (parseExactly(answer)).ticket;
      return {
        verb: "Save",
        // Routing raises the version by itself, so the change names none.
        stored: { ...JSON.parse(answer).ticket, attributes, version: undefined },
        fields,
        more,
        async save(body, once) {
          await send("PATCH", route, body, once);
          return { news: `${id} is saved.`, next: href("ticket", id) };
        },
      };
    },
  },
  snooze: {
    title: "Snooze ticket",
    role: "agent",
    plan: async (id) => ({
      verb: "Snooze",
      suggested: { until: inSeconds(3600) },
      fields: [time("until", "Until", { help: "It is parked, and reopens itself then." }), reason],
      save: act(id, "park", "snoozed"),
    }),
  },
  escalate: {
    title: "Escalate ticket",
    role: "agent",
    plan: async (id) => ({
      verb: "Escalate",
      fields: [
        queueField("queue_id", "Reviewers' queue", "A review ticket is made there. This one stays with its holder."),
        whole("deadline_seconds", "Deadline (seconds)", {
          help: "How long the review may go without a holder. The default is 3600.",
        }),
        reason,
      ],
      save: act(id, "escalate", "escalated"),
    }),
  },
};
