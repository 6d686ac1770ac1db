package httpapi

import (
	"context"

	"github.com/gofiber/fiber/v2"

	"allot/internal/operate"
	"allot/internal/retention"
)

// PrunePreview is the answer to a dry run.
type PrunePreview struct {
	WouldPrune retention.Preview `json:"would_prune"`
}

// @Summary Drop old events, and the tickets that were closed by then
// @Description It stops short of what the read model or a subscription has yet to take, and the job then names them in held_back_by.
// @ID prune
// @Tags Operating
// @Param dry_run query bool false "Say what would go, and change nothing"
// @Param body body retention.Request true " "
// @x-body {"through": 0}
// @Success 202 {object} JobResponse
// @Success 200 {object} PrunePreview "With dry_run"
// @Failure 409 {object} ConflictProblem
// @Router /v1/admin/prune [post]
func (s *Server) prune(c *call) error {
	var request retention.Request
	p := c.params()
	if p.flag("dry_run") {
		return respondWith(c, p, fiber.StatusOK, &request, func() (PrunePreview, error) {
			preview, err := c.desk.Operator.Retention.Preview(s.open, request)
			return PrunePreview{preview}, err
		})
	}
	return respondWith(c, p, fiber.StatusAccepted, &request, func() (JobResponse, error) {
		job, err := c.desk.Operator.Retention.Prune(context.Background(), c.caller.Name, request)
		return JobResponse{operate.JobOf(job)}, err
	})
}
