package httpapi

import (
	"context"

	"github.com/gofiber/fiber/v2"

	"allot/internal/desk"
	"allot/internal/operate"
	"allot/internal/store"
)

// DryErasure is what an erasure would rewrite.
type DryErasure struct {
	WouldErase desk.Erasable `json:"would_erase"`
}

// @Summary Erase a closed ticket's text
// @Description Starts a job that takes its subject and attributes, and the `reason` and `on_behalf_of` of its events, from both stores, and the same from its reviews.
// @Description Its id stays. This can't be undone.
// @ID eraseTicket
// @Tags Forgetting
// @Param id path string true "The ticket's id"
// @Param dry_run query bool false "Only count what would be rewritten"
// @Success 202 {object} JobResponse
// @Success 200 {object} DryErasure "A dry run"
// @Failure 409 {object} ConflictProblem
// @Router /v1/tickets/{id}/erase [post]
func (s *Server) eraseTicket(c *call) error {
	return s.erase(c, c.desk.Forget.CountTicket, c.desk.Forget.Ticket)
}

// @Summary Erase a removed assignee
// @Description Starts a job that takes their name from both stores, and replaces their id and the names of their agent keys with a generated id, which is the job's `target`.
// @Description This can't be undone.
// @ID eraseAssignee
// @Tags Forgetting
// @Param id path string true "The assignee's id"
// @Param dry_run query bool false "Only count what would be rewritten. It reads the whole log"
// @Success 202 {object} JobResponse
// @Success 200 {object} DryErasure "A dry run"
// @Failure 409 {object} ConflictProblem
// @Router /v1/assignees/{id}/erase [post]
func (s *Server) eraseAssignee(c *call) error {
	return s.erase(c, c.desk.Forget.CountAssignee, c.desk.Forget.Assignee)
}

func (s *Server) erase(c *call,
	count func(context.Context, desk.ID) (desk.Erasable, error), start func(context.Context, string, desk.ID) (store.Job, error),
) error {
	id, err := c.id()
	if err != nil {
		return err
	}
	p := c.params()
	if p.flag("dry_run") {
		return respondWith(c, p, fiber.StatusOK, new(noInput), func() (DryErasure, error) {
			counts, err := count(s.open, id)
			return DryErasure{counts}, err
		})
	}
	return respondWith(c, p, fiber.StatusAccepted, new(noInput), func() (JobResponse, error) {
		job, err := start(context.Background(), c.caller.Name, id)
		return JobResponse{operate.JobOf(job)}, err
	})
}
