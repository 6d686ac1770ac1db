// Package textbook is the service that a careful team would write by hand, as
// a baseline: Fiber, bun and lib/pq, one transaction for each command, and reads
// from Postgres. It has only the routes that the benchmark calls.
package textbook

import (
	"context"
	"crypto/sha256"
	"database/sql"
	_ "embed"
	"errors"
	"net"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"
	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"
	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"
)

var (
	// Schema makes the tables of both baselines.
	//
	//go:embed schema.sql
	Schema string
	// BareSQL is the other baseline: a pgbench script, on assignees a0, a1… and tickets t0, t1….
	//
	//go:embed bare.sql
	BareSQL string
)

type assignee struct {
	ID       string  `json:"id"`
	Name     *string `json:"name"`
	Status   string  `json:"status"`
	Capacity int64   `json:"capacity"`
	Load     int64   `json:"load"`
	UpdateID int64   `json:"update_id"`
}

type ticket struct {
	ID             string         `json:"id"`
	Subject        *string        `json:"subject"`
	Priority       string         `json:"priority"`
	Status         string         `json:"status"`
	AssigneeID     *string        `json:"assignee_id"`
	LastAssigneeID *string        `json:"last_assignee_id"`
	Attributes     jsontext.Value `json:"attributes" bun:"type:bytea"`
	Version        int64          `json:"version"`
	CreatedAt      time.Time      `json:"created_at"`
	UpdatedAt      time.Time      `json:"updated_at"`
}

type result struct {
	Ticket   ticket   `json:"ticket"`
	Assignee assignee `json:"assignee"`
	Sequence int64    `json:"sequence,omitzero"`
}

type event struct {
	ID            uuid.UUID `json:"id"`
	Type          string    `json:"type"`
	RecordedAt    time.Time `json:"recorded_at"`
	Actor         string    `json:"actor"`
	CorrelationID uuid.UUID `json:"correlation_id"`
	result
}

type request struct {
	ID         string  `json:"id"`
	Subject    *string `json:"subject"`
	Capacity   int64   `json:"capacity"`
	AssigneeID string  `json:"assignee_id"`
	UpdateID   *int64  `json:"update_id"`
	IfRoom     bool    `json:"if_room"`
}

type service struct{ db *bun.DB }

// Serve answers on the listener until ctx is done. The database must have Schema.
func Serve(ctx context.Context, listener net.Listener, databaseURL, key string, connections int) error {
	pool, err := sql.Open("postgres", databaseURL)
	if err != nil {
		return err
	}
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	s := service{bun.NewDB(pool, pgdialect.New())}

	app, hash := fiber.New(fiber.Config{DisableStartupMessage: true}), sha256.Sum256([]byte("Bearer "+key))
	app.Use(func(c *fiber.Ctx) error {
		if sha256.Sum256(c.Request().Header.Peek(fiber.HeaderAuthorization)) != hash {
			return fiber.ErrUnauthorized
		}
		return c.Next()
	})
	app.Get("/v1/assignees/:id", s.getAssignee)
	app.Post("/v1/tickets/:id/assign", s.command("ticket.assigned", assign))
	app.Post("/v1/tickets/:id/release", s.command("ticket.released", release))
	app.Post("/v1/assignees", s.create(`INSERT INTO assignees (id, capacity) VALUES (?id, ?capacity)`))
	app.Post("/v1/tickets", s.create(`INSERT INTO tickets (id, subject) VALUES (?id, ?subject)`))
	context.AfterFunc(ctx, func() { _ = app.Shutdown() })
	return errors.Join(app.Listener(listener), pool.Close())
}

func send[T any](c *fiber.Ctx, response T) error {
	return json.MarshalWrite(c.Type("json"), response)
}

// create is only for setting up, and isn't measured.
func (s service) create(statement string) fiber.Handler {
	return func(c *fiber.Ctx) error {
		var body request
		if err := json.Unmarshal(c.Body(), &body); err != nil {
			return fiber.ErrBadRequest
		}
		_, err := s.db.Exec(statement, body)
		c.Status(fiber.StatusCreated)
		return err
	}
}

func (s service) getAssignee(c *fiber.Ctx) error {
	var row struct {
		assignee
		Sequence int64 `json:"sequence"`
	}
	err := s.db.QueryRow(`SELECT *, (SELECT coalesce(max(sequence), 0) FROM events) FROM assignees WHERE id = ?`, c.Params("id")).
		Scan(&row.ID, &row.Name, &row.Status, &row.Capacity, &row.Load, &row.UpdateID, &row.Sequence)
	if errors.Is(err, sql.ErrNoRows) {
		return fiber.ErrNotFound
	}
	if err != nil {
		return err
	}
	return send(c, row)
}

// Both commands lock the ticket before the assignee, so they can't deadlock.

func assign(ctx context.Context, tx bun.Tx, id string, body request, r *result) error {
	if body.IfRoom == (body.UpdateID != nil) {
		return fiber.ErrBadRequest
	}
	if err := tx.NewRaw(`UPDATE tickets SET status = 'assigned', assignee_id = ?0, last_assignee_id = ?0, version = version + 1, updated_at = now()
		WHERE id = ?1 AND status IN ('open', 'parked') RETURNING *`, body.AssigneeID, id).Scan(ctx, &r.Ticket); err != nil {
		return err
	}
	return tx.NewRaw(`UPDATE assignees SET load = load + 1, update_id = update_id + 1
		WHERE id = ? AND update_id = coalesce(?, update_id) AND load < capacity RETURNING *`, body.AssigneeID, body.UpdateID).Scan(ctx, &r.Assignee)
}

func release(ctx context.Context, tx bun.Tx, id string, _ request, r *result) error {
	if err := tx.NewRaw(`UPDATE tickets SET status = 'open', assignee_id = NULL, version = version + 1, updated_at = now()
		WHERE id = ? AND status = 'assigned' RETURNING *`, id).Scan(ctx, &r.Ticket); err != nil {
		return err
	}
	return tx.NewRaw(`UPDATE assignees SET load = load - 1, update_id = update_id + 1 WHERE id = ? RETURNING *`, r.Ticket.LastAssigneeID).Scan(ctx, &r.Assignee)
}

// command runs a change with its event and its idempotency row in one transaction.
// It looks for an earlier outcome only if that fails, which saves the usual case a round trip.
func (s service) command(eventType string, change func(context.Context, bun.Tx, string, request, *result) error) fiber.Handler {
	return func(c *fiber.Ctx) error {
		var (
			body request
			r    result
		)
		if err := json.Unmarshal(c.Body(), &body); err != nil {
			return fiber.ErrBadRequest
		}
		key, fingerprint := digest(c.Get("Idempotency-Key")), digest(c.Path()+string(c.Body()))
		err := s.db.RunInTx(context.Background(), nil, func(ctx context.Context, tx bun.Tx) error {
			if err := change(ctx, tx, c.Params("id"), body, &r); err != nil {
				return err
			}
			recorded, badEvent := json.Marshal(event{uuid.New(), eventType, r.Ticket.UpdatedAt, "admin", uuid.New(), r})
			outcome, badOutcome := json.Marshal(r)
			if err := errors.Join(badEvent, badOutcome); err != nil {
				return err
			}
			return tx.QueryRow(`WITH event AS (INSERT INTO events (type, ticket_id, assignee_id, body) VALUES (?, ?, ?, ?) RETURNING sequence)
				INSERT INTO outcomes (key, fingerprint, sequence, body) SELECT ?, ?, sequence, ? FROM event RETURNING sequence`,
				eventType, r.Ticket.ID, r.Assignee.ID, string(recorded), key, fingerprint, string(outcome)).Scan(&r.Sequence)
		})
		if errors.Is(err, sql.ErrNoRows) || pq.As(err, pqerror.UniqueViolation) != nil {
			return s.replay(c, key, fingerprint)
		}
		if err != nil {
			return err
		}
		return send(c, r)
	}
}

func (s service) replay(c *fiber.Ctx, key, fingerprint uuid.UUID) error {
	var (
		r      result
		stored []byte
		same   bool
	)
	err := s.db.QueryRow(`SELECT fingerprint = ?, sequence, body FROM outcomes WHERE key = ?`, fingerprint, key).Scan(&same, &r.Sequence, &stored)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return fiber.ErrConflict
	case err != nil:
		return err
	case !same:
		return fiber.ErrUnprocessableEntity
	}
	if err := json.Unmarshal(stored, &r); err != nil {
		return err
	}
	return send(c, r)
}

func digest(text string) uuid.UUID {
	sum := sha256.Sum256([]byte(text))
	return uuid.UUID(sum[:16])
}
