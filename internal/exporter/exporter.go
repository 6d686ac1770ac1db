// Package exporter writes a desk's tickets or assignees as CSV that an import takes back exactly.
package exporter

import (
	"bytes"
	"context"
	"encoding/csv"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"allot/internal/desk"
	"allot/internal/sheet"
)

const pageSize = 1000

// Lister reads one page of a desk as it is now.
type Lister func(context.Context, desk.Listing) (desk.Page, error)

// Export is a file that is made a page at a time, as it is read.
type Export struct {
	list    Lister
	listing desk.Listing
	more    bool
	ready   bytes.Buffer
	writer  *csv.Writer
}

// Open reads the first page, so that a desk that can't be read fails before the file has begun.
func Open(ctx context.Context, list Lister, kind desk.Kind, byteOrderMark bool) (*Export, error) {
	e := &Export{list: list, listing: desk.Listing{Kind: kind, Limit: pageSize}}
	if e.writer = csv.NewWriter(&e.ready); byteOrderMark {
		e.ready.WriteString("\ufeff")
	}
	var header []string
	for _, column := range Columns[kind] {
		header = append(header, column.Name)
	}
	if err := e.writer.Write(header); err != nil {
		return nil, err
	}
	return e, e.addPage(ctx)
}

// Read is an io.Reader's, under a context.
func (e *Export) Read(ctx context.Context, p []byte) (int, error) {
	for e.ready.Len() == 0 {
		if !e.more {
			return 0, io.EOF
		}
		if err := e.addPage(ctx); err != nil {
			return 0, err
		}
	}
	return e.ready.Read(p)
}

// members are an entity's, as it is served.
type members map[string]jsontext.Value

func (e *Export) addPage(ctx context.Context) error {
	page, err := e.list(ctx, e.listing)
	if err != nil {
		return err
	}
	entities := make([]members, len(page.Items))
	for i, item := range page.Items {
		if err := json.Unmarshal(item.JSON, &entities[i]); err != nil {
			return err
		}
		e.listing.After = item.ID
	}
	if e.more = page.More; e.listing.Kind == desk.KindTicket {
		if err := e.markGone(ctx, page, entities); err != nil {
			return err
		}
	}
	columns := Columns[e.listing.Kind]
	cells := make([]string, len(columns))
	for _, entity := range entities {
		for i, column := range columns {
			if cells[i], err = cell(column.Shape, entity[column.Name]); err != nil {
				return err
			}
		}
		if err := e.writer.Write(cells); err != nil {
			return err
		}
	}
	e.writer.Flush()
	return e.writer.Error()
}

func cell(shape Shape, value jsontext.Value) (string, error) {
	if len(value) == 0 || value.Kind() == 'n' {
		return "", nil
	}
	text, err := []byte(value), error(nil)
	if value.Kind() == '"' {
		text, err = jsontext.AppendUnquote(nil, value)
	}
	if shape == Text || shape == ID || shape == Number {
		return sheet.Guard(string(text)), err
	}
	return string(text), err
}

// markGone fills in the columns that say which of the names in a ticket no longer stand.
func (e *Export) markGone(ctx context.Context, page desk.Page, entities []members) error {
	var (
		last   = make([]desk.ID, len(entities))
		queues = make([][]desk.ID, len(entities))
	)
	for i, item := range page.Items {
		var ticket struct {
			LastAssigneeID desk.ID    `json:"last_assignee_id"`
			QueueID        desk.ID    `json:"queue_id"`
			Steps          desk.Steps `json:"steps"`
		}
		if err := json.Unmarshal(item.JSON, &ticket); err != nil {
			return err
		}
		last[i], queues[i] = ticket.LastAssigneeID, append(ticket.Steps.Queues(), ticket.QueueID)
	}
	removed, err := e.unlisted(ctx, desk.KindAssignee, slices.Clone(last))
	if err != nil {
		return err
	}
	deleted, err := e.unlisted(ctx, desk.KindQueue, slices.Concat(queues...))
	for i, entity := range entities {
		if removed[last[i]] {
			entity[LastAssigneeRemoved] = jsontext.Value("true")
		}
		if gone := slices.DeleteFunc(queues[i], func(id desk.ID) bool { return !deleted[id] }); len(gone) > 0 {
			slices.Sort(gone)
			entity[DeletedQueues] = desk.MustMarshal(slices.Compact(gone))
		}
	}
	return err
}

func (e *Export) unlisted(ctx context.Context, kind desk.Kind, ids []desk.ID) (map[desk.ID]bool, error) {
	ids = slices.DeleteFunc(ids, func(id desk.ID) bool { return id == "" })
	slices.Sort(ids)
	unlisted := map[desk.ID]bool{}
	for among := range slices.Chunk(slices.Compact(ids), pageSize) {
		for _, id := range among {
			unlisted[id] = true
		}
		if err := e.list.Each(ctx, desk.Listing{Kind: kind, Among: among}, func(item desk.Item) { delete(unlisted, item.ID) }); err != nil {
			return nil, err
		}
	}
	return unlisted, nil
}

// Each visits every item of a listing.
func (list Lister) Each(ctx context.Context, listing desk.Listing, visit func(desk.Item)) error {
	for listing.Limit = pageSize; ; {
		page, err := list(ctx, listing)
		for _, item := range page.Items {
			visit(item)
			listing.After = item.ID
		}
		if err != nil || !page.More {
			return err
		}
	}
}
