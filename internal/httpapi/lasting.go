package httpapi

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"allot/internal/auth"
	"allot/internal/desk"
	"allot/internal/exporter"
	"allot/internal/query"
	"allot/internal/store"
)

// These bound the imports under way on a node, and apart from them the exports.
const (
	maxFiles            = 32
	maxFilesOfWorkspace = 8
)

// files counts the imports, or the exports, that are under way.
type files struct {
	mu   sync.Mutex
	all  int
	each map[store.WorkspaceID]int
}

func (f *files) enter(workspace store.WorkspaceID, what string) (leave func(), _ error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.all >= maxFiles || f.each[workspace] >= maxFilesOfWorkspace {
		return nil, desk.Refuse(desk.CodeOverloaded, "a node runs %d %s at a time, and %d for one workspace; try again shortly", maxFiles, what, maxFilesOfWorkspace)
	}
	if f.each == nil {
		f.each = map[store.WorkspaceID]int{}
	}
	f.all++
	f.each[workspace]++
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.all--
		if f.each[workspace]--; f.each[workspace] == 0 {
			delete(f.each, workspace)
		}
	}, nil
}

// admission lets work that outlasts a revocation ask whether its key and its workspace still stand.
type admission struct {
	server    *Server
	secret    string
	workspace store.Listing
}

func (s *Server) admissionOf(c *call) admission {
	return admission{s, strings.Clone(c.secret()), c.caller.In}
}

func (a admission) renew(ctx context.Context) (auth.Caller, error) {
	caller, err := a.server.Keys.Admit(ctx, a.secret, a.workspace.Slug)
	if err = cmp.Or(ctx.Err(), err, a.server.Node.Outdated()); err == nil && caller.In.ID != a.workspace.ID {
		err = desk.NotFound("workspace", a.workspace.Slug)
	}
	return caller, err
}

func (a admission) lister(d *Desk) exporter.Lister {
	return func(ctx context.Context, listing desk.Listing) (desk.Page, error) {
		if _, err := a.renew(ctx); err != nil {
			return desk.Page{}, err
		}
		page, _, err := d.Queries.List(ctx, listing, query.Freshness{Strong: true})
		return page, err
	}
}
