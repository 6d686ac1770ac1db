package httpapi

import (
	"context"

	"github.com/gofiber/fiber/v2"

	"allot/internal/desk"
	"allot/internal/operate"
)

// JobResponse is one job.
type JobResponse struct {
	Job operate.Job `json:"job"`
}

// JobList is a page of jobs.
type JobList List[operate.Job]

// AuditList is a page of the audit trail.
type AuditList List[operate.AuditEntry]

// @Summary List jobs, newest first
// @Description Deletions of workspaces are listed under `default`, to the deployment's keys only.
// @ID listJobs
// @Tags Operating
// @Param page query PageParams false " "
// @Success 200 {object} JobList
// @Router /v1/admin/jobs [get]
func (s *Server) listJobs(c *call) error {
	return respondPage(c, "job", func(job operate.Job) desk.ID { return job.ID }, func(ctx context.Context, before desk.ID, limit int) ([]operate.Job, error) {
		return c.desk.Operator.Jobs(ctx, c.caller, before, limit)
	})
}

// @Summary Read a job's progress
// @ID getJob
// @Tags Operating
// @Param id path string true "Its id, from the list of jobs"
// @Success 200 {object} JobResponse
// @Router /v1/admin/jobs/{id} [get]
func (s *Server) getJob(c *call) error {
	return respondOn(c, fiber.StatusOK, new(noInput), func(ctx context.Context, id desk.ID) (JobResponse, error) {
		job, err := c.desk.Operator.Job(ctx, c.caller, id)
		return JobResponse{job}, err
	})
}

// @Summary List what admins have changed, newest first
// @Description Every change to keys, subscriptions and workspaces, and every action under /v1/admin.
// @ID listAudit
// @Tags Operating
// @Param page query PageParams false " "
// @Success 200 {object} AuditList
// @Router /v1/admin/audit [get]
func (s *Server) listAudit(c *call) error {
	place := func(entry operate.AuditEntry) desk.ID { return entry.Place }
	return respondPage(c, "audit", place, func(ctx context.Context, before desk.ID, limit int) ([]operate.AuditEntry, error) {
		return c.desk.Operator.Trail(ctx, c.caller, before, limit)
	})
}
