package httpapi

import (
	"github.com/gofiber/fiber/v2"

	"allot/internal/auth"
)

// routes names every route, with the least role that may use it.
func (s *Server) routes() {
	s.route(fiber.MethodPost, "/v1/assignees", auth.Writer, s.createAssignee)
	s.route(fiber.MethodGet, "/v1/assignees", auth.Reader, s.listAssignees)
	s.route(fiber.MethodGet, "/v1/assignees/:id", auth.Reader, s.getAssignee)
	s.route(fiber.MethodPatch, "/v1/assignees/:id", auth.Writer, s.updateAssignee)
	s.route(fiber.MethodDelete, "/v1/assignees/:id", auth.Writer, s.removeAssignee)

	s.route(fiber.MethodPost, "/v1/tickets", auth.Writer, s.createTicket)
	s.route(fiber.MethodGet, "/v1/tickets", auth.Reader, s.listTickets)
	s.route(fiber.MethodGet, "/v1/tickets/:id", auth.Reader, s.getTicket)
	s.route(fiber.MethodPatch, "/v1/tickets/:id", auth.Writer, s.updateTicket)
	s.route(fiber.MethodPost, "/v1/tickets/:id/assign", auth.Writer, s.assign)
	s.route(fiber.MethodPost, "/v1/tickets/:id/transfer", auth.Writer, s.transfer)
	s.route(fiber.MethodPost, "/v1/tickets/:id/release", auth.Writer, s.release)
	s.route(fiber.MethodPost, "/v1/tickets/:id/park", auth.Writer, s.park)
	s.route(fiber.MethodPost, "/v1/tickets/:id/close", auth.Writer, s.closeTicket)
	s.route(fiber.MethodPost, "/v1/tickets/:id/reopen", auth.Writer, s.reopen)
	s.route(fiber.MethodGet, "/v1/stats", auth.Reader, s.getStats)
	s.route(fiber.MethodGet, "/v1/commands/:key", auth.Reader, s.getCommand)

	s.route(fiber.MethodPost, "/v1/queues", auth.Writer, s.createQueue)
	s.route(fiber.MethodGet, "/v1/queues", auth.Reader, s.listQueues)
	s.route(fiber.MethodGet, "/v1/queues/:id", auth.Reader, s.getQueue)
	s.route(fiber.MethodPatch, "/v1/queues/:id", auth.Writer, s.updateQueue)
	s.route(fiber.MethodDelete, "/v1/queues/:id", auth.Writer, s.deleteQueue)
	s.route(fiber.MethodPost, "/v1/tickets/:id/offer", auth.Writer, s.offer)
	s.route(fiber.MethodPost, "/v1/tickets/:id/accept", auth.Writer, s.accept)
	s.route(fiber.MethodPost, "/v1/tickets/:id/decline", auth.Writer, s.decline)
	s.route(fiber.MethodPost, "/v1/tickets/:id/escalate", auth.Writer, s.escalate)
	s.route(fiber.MethodGet, "/v1/tickets/:id/routing", auth.Reader, s.explainRouting)

	s.route(fiber.MethodGet, "/v1/events", auth.Reader, s.listEvents)
	s.route(fiber.MethodGet, "/v1/events/stream", auth.Reader, s.streamEvents)
	s.route(fiber.MethodPost, "/v1/subscriptions", auth.Admin, s.subscribe)
	s.route(fiber.MethodGet, "/v1/subscriptions", auth.Admin, s.listSubscriptions)
	s.route(fiber.MethodGet, "/v1/subscriptions/:id", auth.Admin, s.getSubscription)
	s.route(fiber.MethodPatch, "/v1/subscriptions/:id", auth.Admin, s.amendSubscription)
	s.route(fiber.MethodDelete, "/v1/subscriptions/:id", auth.Admin, s.unsubscribe)

	s.route(fiber.MethodGet, "/v1/projections", auth.Reader, s.listProjections)
	s.route(fiber.MethodPost, "/v1/admin/replicator/pause", auth.Admin, s.pause)
	s.route(fiber.MethodPost, "/v1/admin/replicator/resume", auth.Admin, s.resume)
	s.route(fiber.MethodPost, "/v1/admin/rebuild", auth.Admin, s.rebuild)
	s.route(fiber.MethodPost, "/v1/admin/reconcile", auth.Admin, s.reconcile)
	s.route(fiber.MethodPost, "/v1/admin/verify", auth.Admin, s.verify)
	s.route(fiber.MethodGet, "/v1/admin/dead-letters", auth.Admin, s.listDeadLetters)
	s.route(fiber.MethodPost, "/v1/admin/dead-letters/:id/replay", auth.Admin, s.replayDeadLetter)
	s.route(fiber.MethodPost, "/v1/admin/dead-letters/:id/skip", auth.Admin, s.skipDeadLetter)
	s.route(fiber.MethodGet, "/v1/admin/jobs", auth.Admin, s.listJobs)
	s.route(fiber.MethodGet, "/v1/admin/jobs/:id", auth.Admin, s.getJob)
	s.route(fiber.MethodGet, "/v1/admin/audit", auth.Admin, s.listAudit)

	s.route(fiber.MethodPost, "/v1/workspaces", auth.Admin, ofDeployment(s.createWorkspace))
	s.route(fiber.MethodGet, "/v1/workspaces", auth.Admin, ofDeployment(s.listWorkspaces))
	s.route(fiber.MethodGet, "/v1/workspaces/:id", auth.Admin, ofDeployment(s.getWorkspace))
	s.route(fiber.MethodPatch, "/v1/workspaces/:id", auth.Admin, ofDeployment(s.updateWorkspace))
	s.route(fiber.MethodDelete, "/v1/workspaces/:id", auth.Admin, ofDeployment(s.deleteWorkspace))
	s.route(fiber.MethodPost, "/v1/admin/keys", auth.Admin, s.createKey)
	s.route(fiber.MethodGet, "/v1/admin/keys", auth.Admin, s.listKeys)
	s.route(fiber.MethodDelete, "/v1/admin/keys/:id", auth.Admin, s.revokeKey)

	s.route(fiber.MethodGet, "/healthz", public, s.healthz)
	s.route(fiber.MethodGet, "/readyz", public, s.readyz)
	s.route(fiber.MethodGet, "/metrics", auth.Reader, s.metrics)
	s.route(fiber.MethodGet, "/v1/me", auth.Reader, s.me)
	s.route(fiber.MethodGet, "/swagger/*", public, s.swagger)
	s.route(fiber.MethodGet, "/", public, s.console)
	s.route(fiber.MethodGet, "/console/*", public, s.console)
}
