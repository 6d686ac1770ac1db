package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"allot/internal/desk"
)

// Large attributes are stored once for each edit, in allot_attributes. In their place a row, an event
// or an outcome has a reference: the JSON string "SIZE DIGEST", which no object could be taken for.
// So a change of holder doesn't write them again, and a page's size is known before they are read.

// maxInlineAttributes is the size up to which they stay in the ticket.
const maxInlineAttributes = 512

type attributesKey struct {
	ticket desk.ID
	digest uuid.UUID
}

func digestOf(attributes desk.Attributes) uuid.UUID {
	sum := sha256.Sum256([]byte(attributes))
	return uuid.UUID(sum[:16])
}

func referenceTo(attributes desk.Attributes, digest uuid.UUID) desk.Attributes {
	return desk.Attributes(`"` + strconv.Itoa(len(attributes)) + " " + digest.String() + `"`)
}

// reference reads what a ticket's attributes refer to, if they are a reference. The ticket may be nil.
func reference(ticket *desk.Ticket) (key attributesKey, size int, found bool) {
	if ticket == nil || !strings.HasPrefix(string(ticket.Attributes), `"`) {
		return key, 0, false
	}
	// A damaged reference leads to nothing, which is then reported.
	sizeText, digestText, _ := strings.Cut(strings.Trim(string(ticket.Attributes), `"`), " ")
	size, _ = strconv.Atoi(sizeText)
	digest, _ := uuid.Parse(digestText)
	return attributesKey{ticket.ID, digest}, size, true
}

func referredSize(ticket *desk.Ticket) int {
	_, size, _ := reference(ticket)
	return size
}

// attach replaces references with the attributes themselves, in tickets that have just been decoded.
// Those never change, so they needn't be read from the same snapshot. One that is lost stays a reference.
func (w Workspace) attach(ctx context.Context, tickets []*desk.Ticket) error {
	var (
		wanting = map[attributesKey][]*desk.Ticket{}
		ids     []desk.ID
		digests []uuid.UUID
	)
	for _, ticket := range tickets {
		if key, _, found := reference(ticket); found {
			if wanting[key] = append(wanting[key], ticket); len(wanting[key]) == 1 {
				ids, digests = append(ids, key.ticket), append(digests, key.digest)
			}
		}
	}
	if len(ids) == 0 {
		return nil
	}
	err := w.db.each(ctx, func(rows *sql.Rows) error {
		var (
			key   attributesKey
			value desk.Attributes
		)
		err := rows.Scan((*string)(&key.ticket), (*string)(&value))
		key.digest = digestOf(value)
		for _, ticket := range wanting[key] {
			ticket.Attributes = value
		}
		delete(wanting, key)
		return err
	}, `SELECT a.* FROM unnest($2::text[], $3::uuid[]) wanted(ticket_id, digest), LATERAL (
		SELECT ticket_id, value FROM allot_attributes WHERE workspace_id = $1 AND ticket_id = wanted.ticket_id AND digest = wanted.digest LIMIT 1) a`,
		texts(ids), uuids(digests))
	if err != nil || len(wanting) == 0 {
		return err
	}
	// An erasure may have taken them since the tickets were read. They are then empty, not lost.
	erased, err := all[desk.ID](ctx, w.db, `SELECT wanted FROM unnest($2::text[]) wanted, LATERAL (
		SELECT FROM allot_events WHERE workspace_id = $1 AND ticket_id = wanted AND type || '' = $3 LIMIT 1) e`, texts(ids), desk.EventTicketErased)
	for key, tickets := range wanting {
		if slices.Contains(erased, key.ticket) {
			for _, ticket := range tickets {
				ticket.Attributes = ""
			}
		}
	}
	return err
}

// attached fails if attach could not find a ticket's attributes.
func attached(tickets ...*desk.Ticket) error {
	for _, ticket := range tickets {
		if _, _, found := reference(ticket); found {
			return fmt.Errorf("the attributes of %s are missing or damaged", ticket.Ref())
		}
	}
	return nil
}
