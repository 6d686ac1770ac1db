package operate

import (
	"context"
	"errors"
	"strings"
	"time"

	"allot/internal/auth"
	"allot/internal/desk"
	"allot/internal/store"
)

// AuditEntry is one change that an admin made.
type AuditEntry struct {
	At time.Time `json:"at" format:"date-time"`
	// The key's name. It is "allot" for the command line and for a deployment's first key.
	Actor  string `json:"actor" example:"admin"`
	Action string `json:"action" example:"key.created"`
	// The id of the key, subscription, workspace, dead letter or ticket, or an erased assignee's new id.
	Target *string `json:"target" extensions:"x-nullable"`
	// Place is where it stands in the trail.
	Place desk.ID `json:"-" swaggerignore:"true"`
}

// Trail reads the entries before a place, newest first. An empty place starts at the newest.
func (s *Service) Trail(ctx context.Context, by auth.Caller, place desk.ID, limit int) ([]AuditEntry, error) {
	var before store.Entry
	if at, id, _ := strings.Cut(string(place), "/"); place != "" &&
		errors.Join(before.At.UnmarshalText([]byte(at)), before.ID.UnmarshalText([]byte(id))) != nil {
		return nil, desk.ErrCursor
	}
	entries, err := s.db().Trail(ctx, by.OfDeployment(), before, limit)
	return show(entries, func(e store.Entry) AuditEntry {
		shown := AuditEntry{At: e.At, Actor: e.Actor, Action: string(e.Action), Place: desk.ID(e.At.Format(time.RFC3339Nano) + "/" + e.ID.String())}
		if e.Target != "" {
			shown.Target = &e.Target
		}
		return shown
	}), err
}
