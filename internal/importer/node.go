package importer

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"allot/internal/cadence"
	"allot/internal/desk"
	"allot/internal/exporter"
)

const (
	// retryAfter is what a node's Retry-After says.
	retryAfter = time.Second
	// patience is how long a node may take nothing at all before an import gives up.
	patience = 5 * time.Minute
)

// Node is the two routes that an import needs. The command reaches them over HTTP, and the route within its own node.
type Node interface {
	// List reads one page from Postgres.
	List(context.Context, desk.Listing) (desk.Page, error)
	// Send is POST /v1/batch. It gives each command's refusal, or nil. An idempotency key makes the batch atomic.
	Send(ctx context.Context, commands []Command, key string) ([]*desk.Error, error)
}

// Command is one request of a batch.
type Command struct {
	Method, Path string
	Body         []byte
}

func path(kind desk.Kind, id desk.ID) string {
	return "/v1/" + string(kind) + "s/" + url.PathEscape(string(id))
}

func put(kind desk.Kind, id desk.ID, body []byte) Command {
	return Command{http.MethodPut, path(kind, id), body}
}

// markOnly is a PUT that sets no field.
var markOnly = []byte(`{"import":true}`)

func create(kind desk.Kind, id desk.ID) Command { return put(kind, id, markOnly) }

func remove(kind desk.Kind, id desk.ID) Command {
	return Command{http.MethodDelete, path(kind, id), nil}
}

// link waits out a node's 429 and 503.
type link struct {
	node Node
	// refusedSince is in Unix nanoseconds, and 0 while the node takes something.
	refusedSince atomic.Int64
}

func passes(err error) bool {
	refusal, ok := errors.AsType[*desk.Error](err)
	return ok && refusal.Passes()
}

// wait returns the refusal unless it is worth another try.
func (l *link) wait(ctx context.Context, refusal error) error {
	now := time.Now().UnixNano()
	l.refusedSince.CompareAndSwap(0, now)
	if since := l.refusedSince.Load(); !passes(refusal) || since != 0 && now-since > int64(patience) {
		return refusal
	}
	cadence.Sleep(ctx, retryAfter)
	return ctx.Err()
}

func (l *link) page(ctx context.Context, listing desk.Listing) (desk.Page, error) {
	for {
		page, err := l.node.List(ctx, listing)
		if err == nil {
			l.refusedSince.Store(0)
			return page, nil
		}
		if err := l.wait(ctx, err); err != nil {
			return page, err
		}
	}
}

// maxAmongBytes keeps the ids of one listing within a URL, even if every byte has to be escaped.
const maxAmongBytes = 4 << 10

// list reads all of a listing.
func (l *link) list(ctx context.Context, listing desk.Listing) (all []desk.Entity, _ error) {
	var unreadable error
	err := exporter.Lister(l.page).Each(ctx, listing, func(item desk.Item) {
		entity, err := desk.DecodeEntity(listing.Kind, item.JSON)
		all, unreadable = append(all, entity), errors.Join(unreadable, err)
	})
	return all, errors.Join(err, unreadable)
}

// find reads those of the ids that exist.
func (l *link) find(ctx context.Context, kind desk.Kind, ids []desk.ID) (all []desk.Entity, _ error) {
	for len(ids) > 0 {
		n := 0
		for size := 0; n < len(ids) && size < maxAmongBytes; n++ {
			size += len(ids[n]) + len("&id=")
		}
		found, err := l.list(ctx, desk.Listing{Kind: kind, Among: ids[:n]})
		if err != nil {
			return nil, err
		}
		all, ids = append(all, found...), ids[n:]
	}
	return all, nil
}

// inOrder tells settled of each command once it has been applied or refused for good. A PUT is safe to send again.
func (l *link) inOrder(ctx context.Context, commands []Command, settled func(index int, refusal *desk.Error)) error {
	for next := 0; next < len(commands); {
		refusals, err := l.node.Send(ctx, commands[next:], "")
		if i := slices.IndexFunc(refusals, func(r *desk.Error) bool { return r != nil && r.Passes() }); i >= 0 {
			refusals, err = refusals[:i], refusals[i]
		}
		for _, refusal := range refusals {
			settled(next, refusal)
			next++
			l.refusedSince.Store(0)
		}
		if err != nil {
			if err := l.wait(ctx, err); err != nil {
				return err
			}
		}
	}
	return nil
}

// atomically leaves a 429 to the caller, as a batch that is larger than the rate never passes.
func (l *link) atomically(ctx context.Context, commands []Command) error {
	for key, unsure := uuid.NewString(), false; ; {
		_, err := l.node.Send(ctx, commands, key)
		if err == nil {
			l.refusedSince.Store(0)
		}
		// Once a try may have been applied, only the same batch can find out.
		if unsure = unsure || desk.HasCode(err, desk.CodeOutcomeUnknown); err == nil || !unsure && desk.HasCode(err, desk.CodeRateLimited) {
			return err
		}
		if err := l.wait(ctx, err); err != nil {
			return err
		}
	}
}
