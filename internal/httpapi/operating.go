package httpapi

import (
	"cmp"
	"context"
	"math"

	"github.com/gofiber/fiber/v2"

	"allot/internal/audit"
	"allot/internal/desk"
	"allot/internal/operate"
	"allot/internal/replicator"
	"allot/internal/store"
)

// ReplicatorState is the answer to pause and resume.
type ReplicatorState struct {
	Paused bool `json:"paused"`
}

// RebuildResponse is the answer to a request for a rebuild.
type RebuildResponse struct {
	Rebuild store.Job `json:"rebuild"`
}

// DeadLetterResponse is one dead letter.
type DeadLetterResponse struct {
	DeadLetter store.DeadLetter `json:"dead_letter"`
}

// DeadLetterList is a page of open dead letters.
type DeadLetterList struct {
	Items      []store.DeadLetter `json:"items"`
	NextCursor *string            `json:"next_cursor" extensions:"x-nullable"`
}

// noInput is the body of a route that takes none. Like any command's, it may give a reason.
type noInput struct{ desk.Note }

func (*noInput) Check() error { return nil }

// respond serves a route that takes no query parameter.
func respond[T any](c *call, status int, in input, act func() (T, error)) error {
	body, err := c.body()
	if err = cmp.Or(err, c.params().done()); err != nil {
		return err
	}
	if err := decode(body, in); err != nil {
		return err
	}
	response, err := act()
	if err != nil {
		return err
	}
	return send(c, status, response)
}

// @Summary Each view's contract and live watermark
// @Description Also whether the replicator is paused, and the progress of rebuild, reconcile and verify.
// @ID listProjections
// @Tags Operating
// @Security Key
// @Success 200 {object} operate.Projections
// @Failure default {object} Problem
// @Router /v1/projections [get]
func (s *Server) listProjections(c *call) error {
	return respond(c, fiber.StatusOK, new(noInput), func() (operate.Projections, error) { return s.Operator.Projections(context.Background()) })
}

// @Summary Pause the replicator
// @Description For all nodes. Once this has answered, the read model stands still.
// @ID pause
// @Tags Operating
// @Security Key
// @Success 200 {object} ReplicatorState
// @Failure default {object} Problem
// @Router /v1/admin/replicator/pause [post]
func (s *Server) pause(c *call) error {
	return respond(c, fiber.StatusOK, new(noInput), func() (ReplicatorState, error) {
		return ReplicatorState{Paused: true}, s.Operator.Replicator.Pause(context.Background())
	})
}

// @Summary Resume the replicator
// @ID resume
// @Tags Operating
// @Security Key
// @Success 200 {object} ReplicatorState
// @Failure default {object} Problem
// @Router /v1/admin/replicator/resume [post]
func (s *Server) resume(c *call) error {
	return respond(c, fiber.StatusOK, new(noInput), func() (ReplicatorState, error) {
		return ReplicatorState{Paused: false}, s.Operator.Replicator.Resume(context.Background())
	})
}

// @Summary Rebuild the read model
// @Description Reads and writes go on meanwhile, and progress shows in /v1/projections. While the replicator is paused, it waits.
// @ID rebuild
// @Tags Operating
// @Security Key
// @Success 202 {object} RebuildResponse
// @Failure default {object} Problem
// @Router /v1/admin/rebuild [post]
func (s *Server) rebuild(c *call) error {
	return respond(c, fiber.StatusAccepted, new(noInput), func() (RebuildResponse, error) {
		job, err := s.Operator.Rebuild(context.Background())
		return RebuildResponse{job}, err
	})
}

// @Summary Compare Redis with Postgres, and repair it
// @Description Answers once it is repaired.
// @ID reconcile
// @Tags Operating
// @Security Key
// @Success 200 {object} replicator.Report
// @Failure 409 {object} ConflictProblem
// @Failure default {object} Problem
// @Router /v1/admin/reconcile [post]
func (s *Server) reconcile(c *call) error {
	return respond(c, fiber.StatusOK, new(noInput), func() (replicator.Report, error) { return s.Operator.Replicator.Reconcile(s.open) })
}

// @Summary Audit the log and the tables
// @Description Folds the whole log, checks the guarantees on it, and compares it with the tables.
// @ID verify
// @Tags Operating
// @Security Key
// @Success 200 {object} audit.Report
// @Failure default {object} Problem
// @Router /v1/admin/verify [post]
func (s *Server) verify(c *call) error {
	return respond(c, fiber.StatusOK, new(noInput), func() (audit.Report, error) { return s.Operator.Verify(s.open) })
}

// @Summary List open dead letters
// @ID listDeadLetters
// @Tags Operating
// @Security Key
// @Param page query PageParams false " "
// @Success 200 {object} DeadLetterList
// @Failure default {object} Problem
// @Router /v1/admin/dead-letters [get]
func (s *Server) listDeadLetters(c *call) error {
	const list = "dead_letter"
	p := c.params()
	limit := p.limit()
	after := p.parseNumber("cursor", string(p.cursor(list)), 0, 0, math.MaxInt64)
	if err := p.done(); err != nil {
		return err
	}
	letters, err := s.Operator.Store.DeadLetters(context.Background(), after, limit+1)
	if err != nil {
		return err
	}
	page := DeadLetterList{Items: letters}
	if len(letters) > limit {
		page = DeadLetterList{letters[:limit], new(encodeCursor(list, desk.ID(letters[limit-1].ID)))}
	}
	return send(c, fiber.StatusOK, page)
}

// @Summary Try a dead letter again now
// @Description If it fails again, its state stays open and its reason says why.
// @ID replayDeadLetter
// @Tags Operating
// @Security Key
// @Param id path string true "Its id" extensions(x-example=1)
// @Success 200 {object} DeadLetterResponse
// @Failure 409 {object} ConflictProblem
// @Failure default {object} Problem
// @Router /v1/admin/dead-letters/{id}/replay [post]
func (s *Server) replayDeadLetter(c *call) error { return settleLetter(c, s.Operator.Replay) }

// @Summary Give a dead letter up
// @Description For the replicator's, a reconciliation then closes the hole.
// @ID skipDeadLetter
// @Tags Operating
// @Security Key
// @Param id path string true "Its id" extensions(x-example=1)
// @Success 200 {object} DeadLetterResponse
// @Failure 409 {object} ConflictProblem
// @Failure default {object} Problem
// @Router /v1/admin/dead-letters/{id}/skip [post]
func (s *Server) skipDeadLetter(c *call) error { return settleLetter(c, s.Operator.Skip) }

func settleLetter(c *call, settle func(context.Context, desk.ID) (store.DeadLetter, error)) error {
	id, err := c.id()
	if err != nil {
		return err
	}
	return respond(c, fiber.StatusOK, new(noInput), func() (DeadLetterResponse, error) {
		letter, err := settle(context.Background(), id)
		return DeadLetterResponse{letter}, err
	})
}
