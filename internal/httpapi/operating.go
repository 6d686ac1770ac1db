package httpapi

import (
	"context"

	"github.com/gofiber/fiber/v2"

	"allot/internal/audit"
	"allot/internal/desk"
	"allot/internal/operate"
	"allot/internal/replicator"
)

// ReplicatorState is the answer to pause and resume.
type ReplicatorState struct {
	Paused bool `json:"paused"`
}

// RebuildResponse is the answer to a request for a rebuild.
type RebuildResponse struct {
	Rebuild operate.Run `json:"rebuild"`
}

// DeadLetterResponse is one dead letter.
type DeadLetterResponse struct {
	DeadLetter operate.DeadLetter `json:"dead_letter"`
}

// DeadLetterList is a page of open dead letters.
type DeadLetterList List[operate.DeadLetter]

// @Summary Each view's contract and live watermark
// @Description Also whether the replicator is paused, and the progress of rebuild, reconcile and verify.
// @ID listProjections
// @Tags Operating
// @Success 200 {object} operate.Projections
// @Router /v1/projections [get]
func (s *Server) listProjections(c *call) error {
	return respond(c, fiber.StatusOK, new(noInput), func() (operate.Projections, error) { return c.desk.Operator.Projections(context.Background()) })
}

// @Summary Pause the replicator
// @Description For all nodes. Once this has answered, the read model stands still.
// @ID pause
// @Tags Operating
// @Param body body operate.Pause false " "
// @x-body {"seconds": 600}
// @Success 200 {object} ReplicatorState
// @Router /v1/admin/replicator/pause [post]
func (s *Server) pause(c *call) error {
	var pause operate.Pause
	return respond(c, fiber.StatusOK, &pause, func() (ReplicatorState, error) {
		return ReplicatorState{Paused: true}, c.desk.Operator.Pause(context.Background(), c.caller.Name, pause)
	})
}

// @Summary Resume the replicator
// @ID resume
// @Tags Operating
// @Success 200 {object} ReplicatorState
// @Router /v1/admin/replicator/resume [post]
func (s *Server) resume(c *call) error {
	return respond(c, fiber.StatusOK, new(noInput), func() (ReplicatorState, error) {
		return ReplicatorState{Paused: false}, c.desk.Operator.Resume(context.Background(), c.caller.Name)
	})
}

// @Summary Rebuild the read model
// @Description Reads and writes go on meanwhile, and progress shows in /v1/projections. While the replicator is paused, it waits.
// @ID rebuild
// @Tags Operating
// @Success 202 {object} RebuildResponse
// @Router /v1/admin/rebuild [post]
func (s *Server) rebuild(c *call) error {
	return respond(c, fiber.StatusAccepted, new(noInput), func() (RebuildResponse, error) {
		job, err := c.desk.Operator.Rebuild(context.Background(), c.caller.Name)
		return RebuildResponse{job}, err
	})
}

// @Summary Compare Redis with Postgres, and repair it
// @Description Answers once it is repaired.
// @ID reconcile
// @Tags Operating
// @Success 200 {object} replicator.Report
// @Failure 409 {object} ConflictProblem
// @Router /v1/admin/reconcile [post]
func (s *Server) reconcile(c *call) error {
	return respond(c, fiber.StatusOK, new(noInput), func() (replicator.Report, error) { return c.desk.Operator.Reconcile(s.open, c.caller.Name) })
}

// @Summary Audit the log and the tables
// @Description Folds the whole log, checks the guarantees on it, and compares it with the tables.
// @ID verify
// @Tags Operating
// @Success 200 {object} audit.Report
// @Router /v1/admin/verify [post]
func (s *Server) verify(c *call) error {
	return respond(c, fiber.StatusOK, new(noInput), func() (audit.Report, error) { return c.desk.Operator.Verify(s.open, c.caller.Name) })
}

// @Summary List open dead letters
// @ID listDeadLetters
// @Tags Operating
// @Param page query PageParams false " "
// @Success 200 {object} DeadLetterList
// @Router /v1/admin/dead-letters [get]
func (s *Server) listDeadLetters(c *call) error {
	return respondPage(c, "dead_letter", func(l operate.DeadLetter) desk.ID { return l.ID }, c.desk.Operator.DeadLetters)
}

// @Summary Try a dead letter again now
// @Description If it fails again, its state stays open and its reason says why.
// @ID replayDeadLetter
// @Tags Operating
// @Param id path string true "Its id, from the list of dead letters"
// @Success 200 {object} DeadLetterResponse
// @Failure 409 {object} ConflictProblem
// @Failure 410 {object} Problem
// @Router /v1/admin/dead-letters/{id}/replay [post]
func (s *Server) replayDeadLetter(c *call) error { return settleLetter(c, c.desk.Operator.Replay) }

// @Summary Give a dead letter up
// @Description For the replicator's, a reconciliation then closes the hole.
// @ID skipDeadLetter
// @Tags Operating
// @Param id path string true "Its id, from the list of dead letters"
// @Success 200 {object} DeadLetterResponse
// @Failure 409 {object} ConflictProblem
// @Router /v1/admin/dead-letters/{id}/skip [post]
func (s *Server) skipDeadLetter(c *call) error { return settleLetter(c, c.desk.Operator.Skip) }

func settleLetter(c *call, settle func(ctx context.Context, actor string, id desk.ID) (operate.DeadLetter, error)) error {
	return respondOn(c, fiber.StatusOK, new(noInput), func(ctx context.Context, id desk.ID) (DeadLetterResponse, error) {
		letter, err := settle(ctx, c.caller.Name, id)
		return DeadLetterResponse{letter}, err
	})
}
