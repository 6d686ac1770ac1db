// Plays the race for an assignee's last slot, with real requests.

import { asProblem, may, Problem, path, request } from "./api.js";
import { take } from "./desk.js";
import { loadOf, number, sentence } from "./format.js";
import { drawNow, redraw, sleep } from "./screen.js";
import { refreshAll } from "./watched.js";

const STEP_MS = 1100;
const CAPACITY = 4;
const CLIENTS = ["Client A", "Client B"];
/** While a run may have left something to undo, localStorage holds under this and its id when it counts as abandoned. */
const DEBT_ITEM = "allot.race.";
const ABANDONED_AFTER_MS = 30_000;

/** @typedef {{ who: string, request: string, status: number, answer: string }} Exchange */

/** One playing. Its ids are its own, so it touches nothing else on the desk. */
class Run {
  /** @type {Exchange[][]} What was said in each step that has begun. */
  steps = [];
  /** @type {"playing" | "done" | "failed"} */
  state = "playing";
  failure = "";
  failedStep = -1;
  /** The sequence of its last command. */
  token = 0;
  /** @type {number[]} The update_id that each client read. */
  seen = [];
  /** @type {Api.Assignee | undefined} Ana, as Postgres has her. */
  truth;
  /** @type {Api.Assignee | undefined} Ana, as the read model has her. */
  copy;

  constructor(id = `race-${crypto.getRandomValues(new Uint32Array(1))[0]?.toString(36)}`) {
    this.id = id;
    this.route = path`/v1/assignees/${id}`;
    const tickets = Array.from({ length: CAPACITY - 1 + CLIENTS.length }, (_, i) => `${id}-${i + 1}`);
    this.held = tickets.slice(0, CAPACITY - 1);
    this.contested = tickets.slice(CAPACITY - 1);
  }

  /** @param {Exchange} exchange */
  note(exchange) {
    this.steps.at(-1)?.push(exchange);
    redraw();
  }

  /**
   * @param {string} route
   * @param {Api.Command} body
   */
  async post(route, body) {
    /** @type {Api.Result} */
    const result = await request("POST", route, { body });
    take(result);
    this.token = Math.max(this.token, result.sequence);
    this.truth = result.assignee ?? this.truth;
    return result;
  }

  /**
   * @param {string} who
   * @param {Record<string, string>} query
   */
  async read(who, query = {}) {
    /** @type {{ assignee: Api.Assignee } & Api.Fresh} */
    const { assignee, projection } = await request("GET", this.route, { query });
    if (projection.source === "read_model") this.copy = assignee;
    const source = projection.source === "owner" ? "Postgres" : "the read model";
    this.note({
      who,
      request: `GET ${this.route}${query.min_sequence ? `?min_sequence=${query.min_sequence}` : ""}`,
      status: 200,
      answer: `${loadOf(assignee)}, update_id ${assignee.update_id}, from ${source} at #${number(projection.sequence)}`,
    });
    return assignee;
  }

  awaitModel() {
    return this.read("Console", { min_sequence: `${this.token}`, wait_ms: "8000" });
  }

  /** @param {"pause" | "resume"} verb */
  async replicator(verb) {
    const route = `/v1/admin/replicator/${verb}`;
    await request("POST", route);
    this.note({ who: "Console", request: `POST ${route}`, status: 200, answer: `${verb}d` });
    refreshAll();
  }

  /**
   * @param {string} who
   * @param {number} client
   */
  async assign(who, client) {
    const route = path`/v1/tickets/${this.contested[client] ?? ""}/assign`;
    const update_id = this.seen[client];
    const sent = { who, request: `POST ${route} with update_id ${update_id}` };
    try {
      const { assignee } = await this.post(route, { assignee_id: this.id, update_id });
      this.note({ ...sent, status: 200, answer: `wins: Ana holds ${assignee && loadOf(assignee)}` });
      return true;
    } catch (error) {
      const { status, refusal } = asProblem(error);
      if (status !== 409) throw error;
      const answer = `refused with ${refusal.code}: her update_id is now ${refusal.assignee?.update_id}`;
      this.note({ ...sent, status, answer });
      return false;
    }
  }

  /** Safe to repeat. It sends everything before its first await, so it works while the page closes. */
  async undo() {
    const send = (/** @type {string} */ method, /** @type {string} */ route) =>
      request(method, route, { keepalive: true }).catch((error) => {
        if (![404, 409].includes(asProblem(error).status)) throw error;
      });
    await Promise.all([
      send("POST", "/v1/admin/replicator/resume"),
      ...[...this.held, ...this.contested].map((id) => send("POST", path`/v1/tickets/${id}/close`)),
      send("DELETE", this.route),
    ]);
    localStorage.removeItem(DEBT_ITEM + this.id);
  }
}

/** @type {{ title: string, why: string, play: (run: Run) => Promise<unknown> }[]} */
export const STEPS = [
  {
    title: "Ana may hold 4 tickets, and holds 3",
    why: "Two more tickets are open. She has room for one of them.",
    async play(run) {
      await request("POST", "/v1/admin/replicator/resume");
      await run.post("/v1/assignees", { id: run.id, name: "Ana (race)", capacity: CAPACITY });
      const subject = "Part of the race";
      for (const id of run.held) await run.post("/v1/tickets", { id, subject, assignee_id: run.id, if_room: true });
      for (const id of run.contested) await run.post("/v1/tickets", { id, subject });
      await run.awaitModel();
    },
  },
  {
    title: "The read model falls behind",
    why: "That usually lasts milliseconds. Pausing the replicator holds the moment still.",
    play: (run) => run.replicator("pause"),
  },
  {
    title: "Two clients read 3 of 4",
    why: "Each sees a free slot, and the update_id that goes with it.",
    async play(run) {
      run.seen = await Promise.all(CLIENTS.map(async (who) => (await run.read(who)).update_id));
    },
  },
  {
    title: "Both assign at once",
    why: "Postgres applies a command only if the update_id still matches. One wins, and one is refused.",
    async play(run) {
      const winners = (await Promise.all(CLIENTS.map((who, i) => run.assign(who, i)))).filter(Boolean).length;
      if (winners !== 1) throw new Problem(0, { code: "race", detail: `${winners} clients won, where one should` });
    },
  },
  {
    title: "The read model still says 3",
    why: "A plain read is behind. A read with the winner's token is not: Postgres answers it.",
    async play(run) {
      await run.read("Anyone");
      await run.read("Winner", { min_sequence: `${run.token}` });
    },
  },
  {
    title: "The read model catches up",
    why: "The replicator resumes, and both stores agree.",
    async play(run) {
      await run.replicator("resume");
      await run.awaitModel();
    },
  },
];

export const race = {
  /** @type {Run | undefined} */
  run: undefined,
};

export async function play() {
  if (race.run?.state === "playing") return;
  const run = new Run();
  race.run = run;
  drawNow();
  const debt = DEBT_ITEM + run.id;
  const pace = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : STEP_MS;
  let resting = false;
  const leave = () => {
    // Between steps no request can overtake these, so nothing is left for a later page to undo.
    if (resting) localStorage.removeItem(debt);
    run.failure = "The page was left.";
    run.undo().catch(() => localStorage.setItem(debt, "0"));
  };
  addEventListener("pagehide", leave);
  try {
    for (const step of STEPS) {
      if (run.failure) break;
      localStorage.setItem(debt, `${Date.now() + ABANDONED_AFTER_MS}`);
      run.steps.push([]);
      resting = false;
      await step.play(run);
      resting = true;
      if (step !== STEPS.at(-1)) await sleep(pace);
    }
  } catch (error) {
    run.failure = sentence(asProblem(error).message);
    run.failedStep = run.steps.length - 1;
  }
  await run.undo().catch(() => {
    localStorage.setItem(debt, "0");
    run.failure ||= "Allot did not answer while the race was being cleared away.";
  });
  removeEventListener("pagehide", leave);
  run.state = run.failure ? "failed" : "done";
  refreshAll();
}

/** Undoes the runs that couldn't undo themselves, because the server was away or the browser was killed. */
export async function settleDebts() {
  for (; ; await sleep(1000)) {
    for (const [item, due] of Object.entries(localStorage)) {
      if (!item.startsWith(DEBT_ITEM) || Number(due) > Date.now() || !may("admin")) continue;
      await new Run(item.slice(DEBT_ITEM.length)).undo().catch(() => {}); // The item stays, for the next round.
    }
  }
}
