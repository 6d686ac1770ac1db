package httpapi

import (
	"allot/internal/auth"
	"allot/internal/desk"
)

// Route is a row of the table in routes.go, for the spec to be written from.
type Route struct {
	Method, Path string
	// Role is empty if it needs no key.
	Role auth.Role
	// Command is true if it changes the desk.
	Command bool
	// OfDeployment is true if it is closed to the keys of a workspace.
	OfDeployment bool
}

// Routes returns the table, in its order.
func Routes() []Route { return New(Services{}).table }

// lastRoute is the row that has just been registered.
func (s *Server) lastRoute() *Route { return &s.table[len(s.table)-1] }

// Refusal returns the status and body with which the server would send an error.
func Refusal(refusal *desk.Error) (status int, body []byte) {
	problem := problemOf(refusal)
	return problem.Status, problem.encode()
}
