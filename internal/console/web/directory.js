// The desk's queues and schedules, for naming them and for choosing among them.

import { may } from "./api.js";
import { read } from "./desk.js";
import { isolated, nameOf } from "./format.js";
import { Watched } from "./watched.js";

/** @typedef {[value: string, label: string][]} Options */

/**
 * @param {string} route
 * @returns {() => Options | undefined} It gives nothing while they load, or if there are too many to list.
 */
function optionsOf(route) {
  const all = new Watched(
    async () => {
      /** @type {Api.Page<{ id: string, name: string | null }> & Api.Fresh} */
      const page = await read(route, { limit: 1000 });
      /** @type {Options} */
      const options = page.items.map((item) => [item.id, nameOf(item)]);
      return page.next_cursor ? undefined : options;
    },
    { every: 5000 },
  );
  return () => (may("reader") ? all.watch() : undefined);
}

export const queueOptions = optionsOf("/v1/queues");
export const scheduleOptions = optionsOf("/v1/schedules");

/** @param {string | null} id */
export const queueName = (id) =>
  id === null ? "No queue" : (queueOptions()?.find(([value]) => value === id)?.[1] ?? isolated(id));
