package main

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"time"
)

const (
	batchClients = 4
	batchLength  = 128
)

// batched is clients that each send batches on tickets and assignees of their own, with a key for every command.
// A ticket has that many commands in a row: with 1 no two of a batch share a row, and with 2 each assignment is followed by its release.
func (s *system) batched(ctx context.Context, inARow int) ([]actor, error) {
	each := batchLength / inARow
	c, err := s.cast(ctx, batchClients*each, batchClients*each, func() {})
	return actorsOf(batchClients, func(client int) actor {
		var (
			sent int
			body []byte
		)
		return func(w *wire) error {
			body = append(body[:0], `{"commands":[`...)
			for n := range batchLength {
				i, applied := client*each+n/inARow, sent*inARow+n%inARow
				body = strconv.AppendInt(append(body, `{"method":"POST","idempotency_key":"bench-`...), keysUsed.Add(1), 10)
				body = append(append(body, `","path":"/v1/tickets/`...), c.ticket(i)...)
				if applied%2 == 0 {
					body = append(body, `/assign","body":{"assignee_id":"`+c.assignee(i)+`","update_id":`+strconv.Itoa(applied)+`}},`...)
				} else {
					body = append(body, `/release"},`...)
				}
			}
			w.unkeyed = true
			answer, err := w.call("/v1/batch", string(body[:len(body)-1])+"]}")
			if sent++; err == nil && bytes.Count(answer, []byte(`{"status":200,`)) != batchLength {
				err = fmt.Errorf("a batch was not applied whole: %.300s", answer)
			}
			return err
		}
	}), err
}

// inCommands counts each request of a contender as a batch's worth.
func inCommands(batches contender) contender {
	return func(ctx context.Context, length time.Duration) (figure, error) {
		f, err := batches(ctx, length)
		f.rate *= batchLength
		return f, err
	}
}

func (b *bench) batches(ctx context.Context) error {
	var ways []way
	for i, name := range []string{"A ticket each", "Both on one ticket"} {
		actors, err := b.allot.batched(ctx, i+1)
		if err != nil {
			return err
		}
		ways = append(ways, way{name, thenSettle(inCommands(b.allot.closedLoop(actors)), b.allot)})
	}
	return b.againstBareSQL(ctx, fmt.Sprintf("Assign and release through /v1/batch, %d at a time, clients: %d", batchLength, batchClients), 4, ways...)
}
