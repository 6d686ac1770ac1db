// The parts of the HTTP API that the console uses. docs/swagger/swagger.json has all of it.
declare namespace Api {
  type Role = "reader" | "writer" | "admin";
  type TicketStatus = "open" | "offered" | "assigned" | "parked" | "closed";

  interface Me {
    name: string;
    role: Role;
    local: boolean;
  }

  interface Assignee {
    id: string;
    name: string | null;
    status: "available" | "away" | "removed";
    capacity: number;
    load: number;
    update_id: number;
    queues: string[];
    skills: string[];
    skill_levels: Record<string, number>;
    present: boolean;
    on_shift: boolean;
    wrap_up_until: string | null;
  }

  interface Ticket {
    id: string;
    subject: string | null;
    priority: "low" | "normal" | "high" | "urgent";
    status: TicketStatus;
    assignee_id: string | null;
    queue_id: string | null;
    skills: string[];
    weight: number;
    version: number;
    created_at: string;
    offer_expires_at: string | null;
    channel: string | null;
    due_at: string | null;
    overdue: boolean;
    parked_until: string | null;
    escalation: { state: string; review_ticket_id: string } | null;
  }

  interface Queue {
    id: string;
    name: string | null;
    waiting: number;
    oldest_waiting_seconds: number | null;
  }

  interface Entities {
    ticket?: Ticket | null;
    assignee?: Assignee | null;
    previous_assignee?: Assignee | null;
  }

  interface Result extends Entities {
    sequence: number;
  }

  interface Refusal extends Entities {
    code: string;
    detail: string;
  }

  interface Command {
    assignee_id?: string;
    update_id?: number;
    version?: number;
    status?: "available" | "away";
    id?: string;
    name?: string;
    subject?: string;
    capacity?: number;
    if_room?: true;
  }

  interface Event extends Entities {
    sequence: number;
    id: string;
    type: string;
    command: string;
    actor: string;
    on_behalf_of: string | null;
    reason: string | null;
    correlation_id: string;
    occurred_at: string;
    recorded_at: string;
  }

  interface Events {
    items: Event[];
    next_after: number;
    head: number;
  }

  interface Projection {
    source: "read_model" | "owner";
    sequence: number;
    processed_at: string;
    lag_seconds: number;
    stale: boolean;
    incomplete_after: number | null;
  }

  interface Fresh {
    projection: Projection;
  }

  interface Page<T> {
    items: T[];
    next_cursor: string | null;
  }

  interface Stats extends Fresh {
    tickets: Record<TicketStatus, number>;
  }

  interface Routing {
    reason: string;
    candidates: { assignee_id: string; blocked_by: string[] }[];
    unknown_skills: { skill: string; did_you_mean: string | null }[];
  }

  interface Job {
    state: "idle" | "requested" | "running" | "done" | "failed";
    done: number;
    total: number;
    finished_at: string | null;
    error: string | null;
  }

  interface Projections {
    items: [Fresh, ...Fresh[]];
    head: number;
    lag_events: number;
    paused: boolean;
    rebuild: Job;
    reconcile: Job;
    verify: Job;
  }

  interface Reconciliation {
    checked: number;
    diverged: number;
    repaired: number;
  }

  interface Verification {
    events: number;
    violations: { guarantee: string; detail: string }[];
  }

  interface DeadLetter {
    id: string;
    consumer: string;
    sequence: number;
    event_type: string;
    aggregate_id: string;
    reason: string;
    attempts: number;
    last_failed_at: string;
    state: string;
  }

  interface Subscription {
    id: string;
    url: string;
    paused: boolean;
    position: number;
    lag_events: number;
    failing_since: string | null;
    last_error: string | null;
  }
}
