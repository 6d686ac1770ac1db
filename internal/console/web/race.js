// Plays the race for an assignee's last slot, with real requests.

import { asProblem, caller, may, Problem, path, randomID, request } from "./api.js";
import { take } from "./desk.js";
import { loadOf, number, sentence } from "./format.js";
import { drawNow, redraw, sleep } from "./screen.js";
import { refreshAll } from "./watched.js";

const STEP_MS = 1100;
const CAPACITY = 4;
const CLIENTS = ["Client A", "Client B"];
/** While a run may have left something to undo, localStorage holds under this and its id when it counts as abandoned. */
const DEBT_ITEM = `allot.race.${caller.workspace}/`;
const ABANDONED_AFTER_MS = 30_000;
/** The server ends the race's pause by itself after this long, so not even a killed browser leaves it behind. */
const PAUSE_SECONDS = 10;

/** @typedef {{ who: string, request: string, status: number, answer: string }} Exchange */

/** One playing. Its ids are its own, so it touches nothing else on the desk. */
class Run {
  /** @type {Exchange[][]} What was said in each step that has begun. */
  steps = [];
  /** @type {string[]} What each step that has ended showed. */
  results = [];
  /** Whether the pause is this run's to end. */
  pausing = false;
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

  constructor(id = `race-${randomID().slice(0, 7)}`) {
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
   * @param {Api.JsonObject} body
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
    this.pausing = true;
    await request("POST", route, { body: verb === "pause" ? { seconds: PAUSE_SECONDS } : {} });
    this.pausing = verb === "pause";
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
      this.pausing && send("POST", "/v1/admin/replicator/resume"),
      ...[...this.held, ...this.contested].map((id) => send("POST", path`/v1/tickets/${id}/close`)),
      send("DELETE", this.route),
    ]);
    localStorage.removeItem(DEBT_ITEM + this.id);
  }
}

/** @param {string} detail */
const stop = (detail) => new Problem(0, { code: "race", detail });

/** @type {{ title: string, why: string, play: (run: Run) => Promise<string> }[]} A title says what is tried, and play what came of it. */
export const STEPS = [
  {
    title: "Give Ana one free slot",
    why: "She may hold 4 tickets and is given 3. Two more are left open.",
    async play(run) {
      /** @type {Api.Projections} */
      const { paused } = await request("GET", "/v1/projections");
      if (paused) throw stop("the replicator is paused, and the race would have to lift that pause: resume it first");
      await run.post("/v1/assignees", { id: run.id, name: "Ana (race)", capacity: CAPACITY });
      const subject = "Part of the race";
      for (const id of run.held) await run.post("/v1/tickets", { id, subject, assignee_id: run.id, if_room: true });
      for (const id of run.contested) await run.post("/v1/tickets", { id, subject });
      return `Ana holds ${loadOf(await run.awaitModel())}`;
    },
  },
  {
    title: "Let the read model fall behind",
    why: "That usually lasts milliseconds. Pausing the replicator holds the moment still.",
    play: (run) => run.replicator("pause").then(() => "The read model stands still"),
  },
  {
    title: "Have two clients read",
    why: "Each gets her load, and the update_id that goes with it.",
    async play(run) {
      const seen = await Promise.all(CLIENTS.map((who) => run.read(who)));
      run.seen = seen.map(({ update_id }) => update_id);
      return `Two clients read ${[...new Set(seen.map(loadOf))].join(" and ")}`;
    },
  },
  {
    title: "Have both assign at once",
    why: "Postgres applies a command only if the update_id still matches.",
    async play(run) {
      // Both answers are awaited, so that neither request can follow the clearing up.
      const answers = await Promise.allSettled(CLIENTS.map((who, i) => run.assign(who, i)));
      for (const answer of answers) if (answer.status === "rejected") throw answer.reason;
      const winners = answers.filter((answer) => answer.status === "fulfilled" && answer.value).length;
      if (winners !== 1) throw stop(`${winners} clients won, where one should`);
      return "One wins, and one is refused";
    },
  },
  {
    title: "Read again, without a token and with one",
    why: "A plain read may be behind. A read with the winner's token never is.",
    async play(run) {
      const plain = await run.read("Anyone");
      const fresh = await run.read("Winner", { min_sequence: `${run.token}` });
      return `A plain read says ${plain.load}, and one with the token ${fresh.load}`;
    },
  },
  {
    title: "Let the read model catch up",
    why: "The replicator is resumed.",
    async play(run) {
      await run.replicator("resume");
      await run.awaitModel();
      return run.copy?.update_id === run.truth?.update_id
        ? "Both stores agree"
        : "The read model is still behind, so Postgres answered";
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
      run.results.push(await step.play(run));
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
