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
  type Job = Schemas["operate.Run"];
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
  type Refusal = Entities & Pick<Schemas["httpapi.Problem"], "detail"> & { code: Code };

  /** The body of a command that the console sends. */
  type Command =
    Schemas[`desk.${"CreateAssignee" | "UpdateAssignee" | "CreateTicket" | "Assign" | "Accept" | "Close"}`];
}
