// Erasing a ticket's text or an assignee, and removing an assignee. Each says first what will go.

import { act, command } from "../actions.js";
import { Problem, path, request } from "../api.js";
import { count, nameOf, number } from "../format.js";
import { confirm } from "../parts/confirm.js";
import { go, href } from "../route.js";
import { html, sleep } from "../screen.js";

const POLL_MS = 250;

/**
 * Resolves once a job is done.
 * @param {{ job: Api.Job }} started
 */
export async function finished({ job }) {
  let now = job;
  while (now.state === "running") {
    await sleep(POLL_MS);
    /** @type {{ job: Api.Job }} */
    const answer = await request("GET", path`/v1/admin/jobs/${job.id}`);
    now = answer.job;
  }
  if (now.state === "failed") throw new Problem(500, { code: "internal", detail: `the job failed: ${now.error}` });
  return now;
}

/**
 * @param {string} route
 * @param {string} name
 * @param {(counts: Api.Erasable) => import("../screen.js").Html} goes
 * @param {(job: Api.Job) => string} done
 */
const erase = (route, name, goes, done) =>
  act(route, async () => {
    /** @type {{ would_erase: Api.Erasable }} */
    const { would_erase } = await request("POST", route, { query: { dry_run: "true" }, signal: null });
    const body = html`${goes(would_erase)}
      <p>That rewrites ${count(would_erase.events, "event")}, and can't be undone. Backups, and what subscribers already have, are not reached.</p>`;
    if (!(await confirm({ title: `Erase ${name}?`, body, verb: "Erase for good" }))) return undefined;
    return done(await finished(await request("POST", route)));
  });

/** @param {Api.Ticket} ticket */
export const eraseTicket = ({ id }) =>
  erase(
    path`/v1/tickets/${id}/erase`,
    `the text of ${id}`,
    ({
      tickets,
    }) => html`<p>Its subject and attributes go, with every reason in its history and whom each change was made
      for${tickets > 1 ? `, and the same of its ${count(tickets - 1, "review")}` : ""}. Its id, its times and who held it stay.</p>`,
    () => `The text of ${id} is erased.`,
  );

/** @param {Api.Assignee} assignee */
export const eraseAssignee = (assignee) =>
  erase(
    path`/v1/assignees/${assignee.id}/erase`,
    nameOf(assignee),
    ({
      tickets,
      keys,
    }) => html`<p>Their name goes. A new id replaces <bdi>${assignee.id}</bdi> in the history, the reports,
      ${count(tickets, "ticket")} and ${count(keys, "key")}. Their work stays, under that id.</p>`,
    ({ target }) => {
      if (location.hash === href("assignee", assignee.id)) go(href("assignee", target), { replace: true });
      return "The assignee is erased.";
    },
  );

/** @param {Api.Assignee} assignee */
export async function removeAssignee(assignee) {
  const name = nameOf(assignee);
  const body = `Their tickets, which weigh ${number(assignee.load)}, go back to their queues, and their keys are revoked. Their history stays.`;
  if (await confirm({ title: `Remove ${name}?`, body, verb: "Remove" })) {
    await command("DELETE", path`/v1/assignees/${assignee.id}`, undefined, `${name} is removed.`);
  }
}
