// Package workspace makes, changes and deletes the desks of a deployment.
package workspace

import (
	"cmp"
	"context"
	"log/slog"
	"regexp"
	"time"

	"allot/internal/auth"
	"allot/internal/desk"
	"allot/internal/readmodel"
	"allot/internal/store"
)

const (
	// MaxWorkspaces bounds the directory, which every node keeps in memory.
	MaxWorkspaces = 50_000
	maxRate       = 1_000_000
)

var slugPattern = regexp.MustCompile(`^[a-z0-9-]{1,63}$`)

// Workspace is a whole desk, with its own ids, log and keys.
type Workspace struct {
	ID   desk.ID `json:"id" example:"acme"`
	Name *string `json:"name" example:"Acme" extensions:"x-nullable"`
	// Past this rate on one node, a command gets 429. Null means no limit.
	CommandsPerSecond *int64    `json:"commands_per_second" extensions:"x-nullable"`
	CreatedAt         time.Time `json:"created_at" format:"date-time"`
}

func shown(listing store.Listing) Workspace {
	return Workspace{desk.ID(listing.Slug), listing.Name, listing.CommandsPerSecond, listing.CreatedAt}
}

// Create is a request for a workspace.
type Create struct {
	// 1 to 63 of a-z, 0-9 and -. Generated if omitted.
	ID                desk.ID   `json:"id" validate:"optional"`
	Name              *string   `json:"name" validate:"optional" extensions:"x-nullable"`
	CommandsPerSecond *desk.Int `json:"commands_per_second" validate:"optional" swaggertype:"integer" minimum:"1" maximum:"1000000" extensions:"x-nullable"`
}

// Check refuses what no state could make right.
func (c *Create) Check() error {
	if c.ID = cmp.Or(c.ID, desk.NewID()); !slugPattern.MatchString(string(c.ID)) {
		return desk.Invalid("id must be 1 to 63 of a-z, 0-9 and -, not %s", desk.Quote(string(c.ID)))
	}
	return checkSettings(c.Name, c.CommandsPerSecond)
}

// Update is a request to change a workspace. Null puts a field back to its default.
type Update struct {
	Name              desk.Patch[*string]   `json:"name" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	CommandsPerSecond desk.Patch[*desk.Int] `json:"commands_per_second" validate:"optional" swaggertype:"integer" extensions:"x-nullable"`
}

// Check refuses what no state could make right.
func (u *Update) Check() error { return checkSettings(u.Name.Value, u.CommandsPerSecond.Value) }

func checkSettings(name *string, rate *desk.Int) error {
	return cmp.Or(desk.CheckText("name", name), desk.CheckRange("commands_per_second", rate, 1, maxRate))
}

// Service works on any node, for keys of the deployment.
type Service struct {
	Store *store.Store
	Redis *readmodel.Redis
	Keys  *auth.Keyring
	Log   *slog.Logger
}

// Create makes an empty workspace.
func (s *Service) Create(ctx context.Context, by auth.Caller, request Create) (Workspace, error) {
	wanted := store.Listing{Slug: string(request.ID), Name: request.Name, CommandsPerSecond: (*int64)(request.CommandsPerSecond)}
	listing, err := s.Store.AddWorkspace(ctx, by.Name, wanted, MaxWorkspaces)
	return shown(listing), err
}

// Get reads one.
func (s *Service) Get(ctx context.Context, id desk.ID) (Workspace, error) {
	listing, err := s.Store.Listing(ctx, string(id))
	return shown(listing), err
}

// List reads those after an id, in order.
func (s *Service) List(ctx context.Context, after desk.ID, limit int) ([]Workspace, error) {
	listings, err := s.Store.Listings(ctx, string(after), limit)
	page := make([]Workspace, len(listings))
	for i, listing := range listings {
		page[i] = shown(listing)
	}
	return page, err
}

// Update changes one: on this node before it returns, and on the others within a second or so.
func (s *Service) Update(ctx context.Context, by auth.Caller, id desk.ID, request Update) (Workspace, error) {
	rate := desk.Patch[*int64]{Given: request.CommandsPerSecond.Given, Value: (*int64)(request.CommandsPerSecond.Value)}
	listing, err := s.Store.ChangeWorkspace(ctx, by.Name, string(id), request.Name, rate)
	if err == nil {
		s.Keys.Sync(ctx)
	}
	return shown(listing), err
}
