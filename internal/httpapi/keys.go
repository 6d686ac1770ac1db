package httpapi

import (
	"context"

	"github.com/gofiber/fiber/v2"

	"allot/internal/auth"
	"allot/internal/desk"
)

// KeyResponse is one key.
type KeyResponse struct {
	Key auth.Key `json:"key"`
}

// NewKeyResponse is the only answer that has the secret.
type NewKeyResponse struct {
	KeyResponse
	// Send it as "Authorization: Bearer SECRET". It is shown only now.
	Secret string `json:"secret" example:"allot_…"`
}

// KeyList is a page of keys.
type KeyList List[auth.Key]

// @Summary Make a key for the request's workspace
// @ID createKey
// @Tags Workspaces
// @Param body body auth.CreateKey false " "
// @x-body {"name": "helpdesk", "role": "writer"}
// @Success 201 {object} NewKeyResponse
// @Failure 409 {object} ConflictProblem
// @Router /v1/admin/keys [post]
func (s *Server) createKey(c *call) error {
	request := new(auth.CreateKey)
	return respond(c, fiber.StatusCreated, request, func() (NewKeyResponse, error) {
		key, secret, err := s.Keys.Create(context.Background(), c.caller, *request)
		return NewKeyResponse{KeyResponse{key}, secret}, err
	})
}

// @Summary List keys, without their secrets
// @Description Revoked and expired ones too. The deployment's keys are listed under `default`, to its keys only.
// @ID listKeys
// @Tags Workspaces
// @Param page query PageParams false " "
// @Success 200 {object} KeyList
// @Router /v1/admin/keys [get]
func (s *Server) listKeys(c *call) error {
	return respondPage(c, "key", func(key auth.Key) desk.ID { return key.ID }, func(ctx context.Context, after desk.ID, limit int) ([]auth.Key, error) {
		return s.Keys.List(ctx, c.caller, after, limit)
	})
}

// @Summary Revoke a key
// @Description It stops working on every node within 5 s.
// @ID revokeKey
// @Tags Workspaces
// @Param id path string true "Its id, from the list of keys"
// @Success 200 {object} KeyResponse
// @Router /v1/admin/keys/{id} [delete]
func (s *Server) revokeKey(c *call) error {
	return respondOn(c, fiber.StatusOK, new(noInput), func(ctx context.Context, id desk.ID) (KeyResponse, error) {
		key, err := s.Keys.Revoke(ctx, c.caller, id)
		return KeyResponse{key}, err
	})
}
