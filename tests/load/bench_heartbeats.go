package main

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"allot/tests/internal/stack"
)

// heartbeats measures commands by turns with and without a roster's heartbeats. The roster is there in both.
func (b *bench) heartbeats(ctx context.Context) error {
	return b.onOwnStack(ctx, stack.Options{}, func(s *system) error {
		staff := roster{b.Roster, "roster-"}
		// Half of the rounds send no heartbeats, so the timeout allows for those.
		if err := s.hire(ctx, staff, 2*b.Round); err != nil {
			return err
		}
		actors, err := s.spread(ctx, b.Clients)
		if err != nil {
			return err
		}
		var wires [pulseWorkers]*wire
		hearts := pulse{roster: staff, send: func(_ context.Context, worker int, id string) error {
			_, err := wires[worker].call("/v1/assignees/"+id+"/heartbeat", "{}")
			return err
		}}
		var beaten time.Duration
		alone := s.closedLoop(actors)
		beside := func(ctx context.Context, length time.Duration) (f figure, err error) {
			for i := range wires {
				if wires[i], err = s.dial(ctx, length, s.addrs...); err != nil {
					return f, err
				}
				defer wires[i].hangUp()
				wires[i].unkeyed = true
			}
			began := time.Now()
			err = hearts.during(ctx, func(ctx context.Context) (err error) {
				f, err = alone(ctx, length)
				return err
			})
			beaten += time.Since(began)
			return f, err
		}
		title := fmt.Sprintf("Assign and release, clients: %d; %v", b.Clients, staff)
		f, err := b.alternate(ctx, "Commands beside heartbeats", b.Round, thenSettle(alone, s), thenSettle(beside, s))
		if err != nil {
			return err
		}
		absences, err := staff.absences(ctx, s.api, 0)
		b.screen.section(title, f[0].row("Without heartbeats"), f[1].row("Beside heartbeats"), figureOf(hearts.answered, beaten).row("Heartbeats answered"))
		b.screen.section("Heartbeats", atLeast("Commands beside them, against without", f[1].rate/f[0].rate, 0.9),
			none("Refused", hearts.refused), none("Assignees called absent", absences))
		return err
	})
}

// hire creates a roster whose members may be silent for twice as long as usual, and then some more.
func (s *system) hire(ctx context.Context, staff roster, more time.Duration) error {
	if err := staff.layOut(ctx, s.api); err != nil {
		return err
	}
	return s.post(ctx, staff.Assignees, "/v1/assignees", func(i int) string {
		member := staff.member(i, i%2 == 0)
		member.PresenceTimeoutSeconds = 2*member.PresenceTimeoutSeconds + int(more.Seconds())
		body, _ := json.Marshal(member) // Every field encodes.
		return string(body)
	})
}
