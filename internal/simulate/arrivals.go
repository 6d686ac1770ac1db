package simulate

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"allot/internal/desk"
)

// stream returns random numbers that depend on nothing but the seed and the name.
// So a change of staff meets the same arrivals and handling times.
func stream(seed desk.Int, name string) *rand.Rand {
	return rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "%d %s", seed, name)))) //nolint:gosec // It has to repeat.
}

// generate puts a scenario's arrivals on the agenda, one ahead for each stream.
func (w *world) generate(s *Scenario) error {
	var expected float64
	for i := range s.arrivals {
		a := &s.arrivals[i]
		if refusal := desk.Decide(a.ticket("trial"), w, w.now, 0).Refusal; refusal != nil {
			return a.source.refused(refusal)
		}
		schedule, _ := w.entities[desk.Ref{Kind: desk.KindSchedule, ID: a.ScheduleID}].(*desk.Schedule)
		if schedule == nil && a.ScheduleID != "" {
			return a.source.refused(desk.NotFound(desk.KindSchedule, a.ScheduleID))
		}
		if expected += a.PerHour.or(0) * w.end.Sub(w.start).Hours(); expected > maxTickets {
			return fmt.Errorf("%s.per_hour, over all the hours, brings the tickets to %.0f, and the most is %d", a.source.path, expected, maxTickets)
		}
		if a.PerHour.or(0) > 0 {
			w.flow(a, schedule, stream(s.file.Seed, a.source.path))
		}
	}
	return nil
}

func (w *world) flow(a *arrival, schedule *desk.Schedule, random *rand.Rand) {
	var (
		count   int64
		open    = true
		changes time.Time
		arrive  func()
	)
	planNext := func() {
		if at := w.now.Add(duration(random.ExpFloat64() * 3600 / a.PerHour.or(0))); at.Before(w.end) {
			w.agenda.add(at, arrive)
		}
	}
	arrive = func() {
		work := duration(random.ExpFloat64() * a.HandleSeconds.or(0))
		if schedule != nil && !w.now.Before(changes) {
			open, changes = schedule.At(w.now)
		}
		if open {
			count++
			id := a.source.path + "." + strconv.FormatInt(count, 10)
			for w.tickets[desk.ID(id)] != nil { // History has it.
				id += "+"
			}
			w.arrive(a.ticket(desk.ID(id)), []stretch{{work: work, ending: closed}})
		}
		planNext()
	}
	planNext()
}
