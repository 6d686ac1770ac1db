package httpapi

import (
	"cmp"
	"context"

	"github.com/gofiber/fiber/v2"

	"allot/internal/desk"
)

// noInput is the body of a route that takes none. Like any command's, it may give a reason.
type noInput struct{ desk.Note }

func (*noInput) Check() error { return nil }

// respond serves a route that takes no query parameter.
func respond[T any](c *call, status int, in input, act func() (T, error)) error {
	return respondWith(c, c.params(), status, in, act)
}

// respondWith is respond for a route whose parameters have been read.
func respondWith[T any](c *call, p *params, status int, in input, act func() (T, error)) error {
	body, err := c.body()
	if err = cmp.Or(err, p.done()); err != nil {
		return err
	}
	if err := decode(body, in); err != nil {
		return err
	}
	response, err := act()
	if err != nil {
		return err
	}
	return send(c, status, response)
}

// respondOn is respond for a route with an id in its path.
func respondOn[T any](c *call, status int, in input, act func(context.Context, desk.ID) (T, error)) error {
	id, err := c.id()
	if err != nil {
		return err
	}
	return respond(c, status, in, func() (T, error) { return act(context.Background(), id) })
}

// List is a page of something that only Postgres has.
type List[T any] struct {
	Items []T `json:"items"`
	// Null on the last page.
	NextCursor *string `json:"next_cursor" extensions:"x-nullable"`
}

// respondPage serves a List. read is given the place of the last item of the page before.
func respondPage[T any](c *call, list string, place func(T) desk.ID, read func(ctx context.Context, after desk.ID, limit int) ([]T, error)) error {
	p := c.params()
	limit, after := p.limit(), p.cursor(list)
	if err := p.done(); err != nil {
		return err
	}
	items, err := read(context.Background(), after, limit+1)
	if err != nil {
		return err
	}
	page := List[T]{Items: items}
	if len(items) > limit {
		page = List[T]{items[:limit], new(encodeCursor(list, place(items[limit-1])))}
	}
	return send(c, fiber.StatusOK, page)
}
