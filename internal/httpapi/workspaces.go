package httpapi

import (
	"context"

	"github.com/gofiber/fiber/v2"

	"allot/internal/desk"
	"allot/internal/operate"
	"allot/internal/workspace"
)

// WorkspaceResponse is one workspace.
type WorkspaceResponse struct {
	Workspace workspace.Workspace `json:"workspace"`
}

// WorkspaceList is a page of workspaces.
type WorkspaceList List[workspace.Workspace]

// @Summary Create a workspace
// @Description A key of the deployment then acts on it with the header Allot-Workspace.
// @ID createWorkspace
// @Tags Workspaces
// @Param body body workspace.Create false " "
// @x-body {"id": "acme", "name": "Acme"}
// @Success 201 {object} WorkspaceResponse
// @Failure 409 {object} ConflictProblem
// @Router /v1/workspaces [post]
func (s *Server) createWorkspace(c *call) error {
	request := new(workspace.Create)
	return respond(c, fiber.StatusCreated, request, func() (WorkspaceResponse, error) {
		created, err := s.Workspaces.Create(context.Background(), c.caller, *request)
		return WorkspaceResponse{created}, err
	})
}

// @Summary List workspaces
// @ID listWorkspaces
// @Tags Workspaces
// @Param page query PageParams false " "
// @Success 200 {object} WorkspaceList
// @Router /v1/workspaces [get]
func (s *Server) listWorkspaces(c *call) error {
	return respondPage(c, "workspace", func(w workspace.Workspace) desk.ID { return w.ID }, s.Workspaces.List)
}

// @Summary Read a workspace
// @ID getWorkspace
// @Tags Workspaces
// @Param id path string true "Its id" extensions(x-example=acme)
// @Success 200 {object} WorkspaceResponse
// @Router /v1/workspaces/{id} [get]
func (s *Server) getWorkspace(c *call) error {
	return respondOn(c, fiber.StatusOK, new(noInput), func(ctx context.Context, id desk.ID) (WorkspaceResponse, error) {
		found, err := s.Workspaces.Get(ctx, id)
		return WorkspaceResponse{found}, err
	})
}

// @Summary Rename a workspace, or limit its rate
// @ID updateWorkspace
// @Tags Workspaces
// @Param id path string true "Its id" extensions(x-example=acme)
// @Param body body workspace.Update false " "
// @x-body {"commands_per_second": 200}
// @Success 200 {object} WorkspaceResponse
// @Router /v1/workspaces/{id} [patch]
func (s *Server) updateWorkspace(c *call) error {
	request := new(workspace.Update)
	return respondOn(c, fiber.StatusOK, request, func(ctx context.Context, id desk.ID) (WorkspaceResponse, error) {
		updated, err := s.Workspaces.Update(ctx, c.caller, id, *request)
		return WorkspaceResponse{updated}, err
	})
}

// @Summary Delete a workspace, with all that it has
// @Description Its keys stop within 5 s. Its id is free again once the job is done.
// @ID deleteWorkspace
// @Tags Workspaces
// @Param id path string true "Its id" extensions(x-example=acme)
// @Success 202 {object} JobResponse
// @Failure 409 {object} ConflictProblem
// @Router /v1/workspaces/{id} [delete]
func (s *Server) deleteWorkspace(c *call) error {
	return respondOn(c, fiber.StatusAccepted, new(noInput), func(ctx context.Context, id desk.ID) (JobResponse, error) {
		job, err := s.Workspaces.Delete(ctx, c.caller, id)
		return JobResponse{operate.JobOf(job)}, err
	})
}
