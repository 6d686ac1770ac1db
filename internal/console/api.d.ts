// The console's names for the API's types. `make lint-console` generates spec.d.ts from docs/swagger/openapi.json.
declare namespace Api {
  type Schemas = import("./spec").components["schemas"];

  type Me = Schemas["httpapi.Me"];
  type Role = Schemas["auth.Role"];
  type Assignee = Schemas["desk.Assignee"];
  type Ticket = Schemas["desk.Ticket"];
  type TicketStatus = Schemas["desk.TicketStatus"];
  type Queue = Schemas["httpapi.QueueView"];
  type Result = Schemas["httpapi.CommandResponse"];
  type Event = Schemas["desk.Event"];
  type Events = Schemas["httpapi.EventList"];
  type Fresh = Schemas["httpapi.Fresh"];
  type Stats = Schemas["httpapi.StatsResponse"];
  type Routing = Schemas["httpapi.RoutingResponse"];
  type Run = Schemas["operate.Run"];
  type Job = Schemas["operate.Job"];
  type Readiness = Pick<Schemas["httpapi.Ready"], "postgres" | "redis">;
  type Schedule = Schemas["desk.Schedule"];
  type Settings = Schemas["desk.Settings"];
  type Key = Schemas["auth.Key"];
  type Workspace = Schemas["workspace.Workspace"];
  type Import = Schemas["importer.Report"];
  type Erasable = Schemas["desk.Erasable"];
  type QueueRow = Schemas["report.QueueRow"];
  type AssigneeRow = Schemas["report.AssigneeRow"];
  type Figures = Omit<QueueRow, "queue_id">;
  type Reconciliation = Schemas["replicator.Report"];
  type Verification = Schemas["audit.Report"];
  type DeadLetter = Schemas["operate.DeadLetter"];
  type Subscription = Schemas["webhook.Subscription"];

  type Entities = Partial<Pick<Result, "ticket" | "assignee" | "previous_assignee">>;
  type Page<T> = Pick<Schemas["httpapi.TicketList"], "next_cursor"> & { items: T[] };

  /** There is always a view. */
  type Projections = Omit<Schemas["operate.Projections"], "items"> & { items: [View, ...View[]] };
  type View = Schemas["operate.View"];

  /** The console has two codes of its own. */
  type Code = Schemas["desk.Code"] | "no_answer" | "race";
  type Refusal = Entities &
    Partial<Import> &
    Pick<Schemas["httpapi.ConflictProblem"], "detail" | "resource" | "queue" | "schedule" | "settings"> & {
      code: Code;
    };

  /** What a form holds or sends. Its fields are named by strings, as the API's errors name them. */
  type Json = string | number | boolean | null | undefined | Json[] | JsonObject;
  type JsonObject = { [name: string]: Json };
}

/** These keep every digit of a number. TypeScript doesn't know them yet. */
interface JSON {
  parse(text: string, reviver: (key: string, value: unknown, context: { source: string }) => unknown): Api.Json;
  rawJSON(text: string): unknown;
}
