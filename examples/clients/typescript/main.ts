// This program calls Allot with the types that openapi-typescript generates. docs/clients.md has the commands.

import createClient from "openapi-fetch";
import type { components, paths } from "./allot.js";

const { ALLOT_URL = "http://127.0.0.1:8080", ALLOT_KEY } = process.env;
const api = createClient<paths>({ baseUrl: ALLOT_URL, headers: { Authorization: ALLOT_KEY && `Bearer ${ALLOT_KEY}` } });

/** Stops at a refusal, which the client doesn't take for an error. */
async function ok<T>(request: Promise<{ data?: T; error?: { detail: string } }>): Promise<T> {
  const { data, error } = await request;
  if (!data) throw new Error(error?.detail);
  return data;
}

function show(what: string, { ticket }: components["schemas"]["httpapi.CommandResponse"]) {
  console.log(`${what} ${ticket?.priority}, ${ticket?.subject}, ${ticket?.attributes.plan}`);
}

async function createTicket() {
  const { ticket } = await ok(api.POST("/v1/tickets", { body: { subject: "Cannot sign in", attributes: { plan: "gold" } } }));
  return { id: ticket!.id };
}

// Two callers read the same update_id, and both try to fill the one slot.
const assignee = (await ok(api.POST("/v1/assignees", { body: { name: "Tess", capacity: 1 } }))).assignee!;
const tickets = await Promise.all([createTicket(), createTicket()]);
const body = { assignee_id: assignee.id, update_id: assignee.update_id };
const answers = await Promise.all(tickets.map((path) => api.POST("/v1/tickets/{id}/assign", { params: { path }, body })));
console.log("race:", ...answers.map(({ response }) => response.status).sort());
for (const { error } of answers) {
  // Only a 409 has an assignee.
  if (error && "assignee" in error) console.log("conflict:", error.code, "load", error.assignee?.load);
}

// A field that is left out stays, and null clears one.
const [path] = tickets;
show("one field:", await ok(api.PATCH("/v1/tickets/{id}", { params: { path }, body: { priority: "high" } })));
show("null:", await ok(api.PATCH("/v1/tickets/{id}", { params: { path }, body: { subject: null } })));

// A retry gets the first outcome.
const close = () => api.POST("/v1/tickets/{id}/close", { params: { path, header: { "Idempotency-Key": `close-${path.id}` } } });
await ok(close());
console.log("replayed:", (await close()).response.headers.get("Idempotent-Replayed"));

// Each result of a batch is what its own route would answer.
const commands = [{ method: "POST" as const, path: `/v1/tickets/${encodeURIComponent(path.id)}/close` }];
for (const result of (await ok(api.POST("/v1/batch", { body: { commands } }))).results) {
  if ("code" in result.body) console.log("batch:", result.status, result.body.code);
}
