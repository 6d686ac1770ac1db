package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"allot/internal/desk"
	"allot/tests/internal/client"
)

const (
	largeMemoryLimit = 400e6
	largeHolder      = "holder"
	largeSeeders     = 16
	pageReaders      = 32
)

// largeAttributes are as long as is allowed, differ from all others, and don't compress well.
func largeAttributes() string {
	const open, end = `{"text":"`, `"}`
	var text strings.Builder
	for text.Len() < desk.MaxAttributesBytes {
		text.WriteString(rand.Text())
	}
	return open + text.String()[:desk.MaxAttributesBytes-len(open+end)] + end
}

// holdLarge gives one assignee that many tickets with large attributes.
func (s *system) holdLarge(ctx context.Context, tickets int) error {
	if _, err := s.api.CreateAssignee(ctx, client.NewAssignee{ID: largeHolder, Capacity: new(maxCapacity)}); err != nil {
		return err
	}
	err := together(ctx, largeSeeders, func(ctx context.Context, first int) (err error) {
		for i := first; i < tickets && err == nil; i += largeSeeders {
			_, err = s.api.CreateTicket(ctx, client.NewTicket{ID: "large-" + strconv.Itoa(i), Holder: client.IfRoom(largeHolder), Attributes: []byte(largeAttributes())})
		}
		return err
	})
	return errors.Join(err, s.keepRouterBusy(ctx), s.settle(ctx))
}

// removal counts from the request until the read model has caught up, while another client of the same workspace sends commands.
func (b *bench) removal(ctx context.Context) error {
	return b.onEachBuild(ctx, func(s *system, build string) error {
		title := "Removing an assignee who holds " + number(b.Large) + " tickets with 16 KiB attributes" + build
		defer b.screen.progress(title, unknownTotal).finish()
		if err := s.holdLarge(ctx, b.Large); err != nil {
			return err
		}
		var (
			took    time.Duration
			waits   latencies
			refused int
		)
		resident, err := s.peakMemory(ctx, func() error {
			return sample(ctx, 10*time.Millisecond, func() error {
				began := time.Now()
				_, err := s.api.CreateTicket(ctx, client.NewTicket{})
				if waits.add(time.Since(began)); client.ProblemOf(err) != nil {
					refused++
					return nil
				}
				return err
			}, func() error {
				began := time.Now()
				_, err := s.api.RemoveAssignee(ctx, largeHolder, client.Note{})
				took = time.Since(began)
				return errors.Join(err, s.settle(ctx))
			})
		})
		if err == nil {
			b.screen.section(title, row{"The removal", millis(took)}, memory("Node's memory", resident, largeMemoryLimit),
				under("Longest wait of another command", waits.percentile(100), 2*time.Second), none("Other commands refused", refused))
		}
		return err
	})
}

// pages has many clients ask for the longest page of large tickets, from each store in turn.
func (b *bench) pages(ctx context.Context) error {
	return b.onEachBuild(ctx, func(s *system, build string) error {
		title := fmt.Sprintf("%d clients that list 1,000 tickets with 16 KiB attributes%s", pageReaders, build)
		defer b.screen.progress(title, unknownTotal).finish()
		if err := s.holdLarge(ctx, b.Large); err != nil {
			return err
		}
		var rows []row
		for _, source := range []struct{ name, query string }{{"Eventual", ""}, {"Strong", "&consistency=strong"}} {
			var pages, bytes, refused atomic.Int64
			began := time.Now()
			resident, err := s.peakMemory(ctx, func() error {
				return together(ctx, pageReaders, func(ctx context.Context, _ int) error {
					for first := true; first || time.Since(began) < time.Duration(b.Rounds)*b.Round; first = false {
						switch raw, err := s.api.Do(ctx, http.MethodGet, "/v1/tickets?limit=1000"+source.query, nil); {
						case err != nil:
							return err
						case raw.HTTPStatus == http.StatusOK:
							pages.Add(1)
							bytes.Add(int64(len(raw.Body)))
						default:
							refused.Add(1)
						}
					}
					return nil
				})
			})
			if err != nil {
				return err
			}
			rows = append(rows,
				row{source.name + " pages", rate(int(pages.Load()), time.Since(began)), fmt.Sprintf("of %.1f MB", float64(bytes.Load())/1e6/float64(max(1, pages.Load())))},
				memory("  node's memory", resident, largeMemoryLimit), none("  refused", int(refused.Load())))
		}
		b.screen.section(title, rows...)
		return nil
	})
}
