package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/lib/pq"
)

// pairsPerRound is high as the difference sought is smaller than a machine's drift.
const pairsPerRound = 10

// wholeLives is clients that each create a ticket, assign it to their own assignee and close it, over and over.
func (s *system) wholeLives(ctx context.Context, clients int) ([]actor, error) {
	c, err := s.cast(ctx, clients, 0, func() {})
	return actorsOf(clients, func(i int) actor {
		applied := 0
		return func(w *wire) error {
			ticket := c.ticket(i) + "-" + strconv.Itoa(applied/3)
			path, body := "/v1/tickets", `{"id":"`+ticket+`"}`
			switch applied % 3 {
			case 1:
				path, body = path+"/"+ticket+"/assign", ifRoom(c.assignee(i))
			case 2:
				path, body = path+"/"+ticket+"/close", "{}"
			}
			_, err := w.call(path, body)
			if err == nil {
				applied++
			}
			return err
		}
	}), err
}

// ticksPerSecond is the unit of /proc.
const ticksPerSecond = 100

// processorTime is in seconds, by process id.
type processorTime map[int64]float64

func (after processorTime) since(before processorTime) (sum float64) {
	for pid, seconds := range after {
		sum += seconds - before[pid]
	}
	return sum
}

// cpuSeconds returns the processor time so far of the node and of each of its connections to Postgres. Only Linux gives any.
func (s *system) cpuSeconds(ctx context.Context, db *sql.DB) (processorTime, error) {
	var pids pq.Int64Array
	err := db.QueryRowContext(ctx, `SELECT array_agg(pid) FROM pg_stat_activity WHERE backend_type = 'client backend'`).Scan(&pids)
	used := processorTime{}
	for _, pid := range append(pids, int64(s.stack.Nodes[0].PID())) {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)) // A connection may just have closed.
		_, afterName, _ := strings.Cut(string(stat), ") ")
		if fields := strings.Fields(afterName); len(fields) > 12 {
			user, badUser := strconv.ParseFloat(fields[11], 64)
			kernel, badKernel := strconv.ParseFloat(fields[12], 64)
			used[pid], err = (user+kernel)/ticksPerSecond, errors.Join(err, badUser, badKernel)
		}
	}
	return used, err
}

// paired holds the logarithms of ratios, one for each pair of rounds.
type paired []float64

// percent is how far their geometric mean is above 1.
func (p paired) percent() (mean float64, text string) {
	var sum, squares float64
	for _, x := range p {
		sum, squares = sum+x, squares+x*x
	}
	n := float64(len(p))
	mean = 100 * (math.Exp(sum/n) - 1)
	return mean, fmt.Sprintf("%.1f%%, with a standard error of %.1f", mean, 100*math.Sqrt((squares-sum*sum/n)/(n-1)/n))
}

// reportingRound gives a round's commands a second, and its processor time for each. Renaming the reports'
// table halts them and nothing else: the reporter then fails on one small query a second.
func (b *bench) reportingRound(ctx context.Context, db *sql.DB, commands contender, halted bool) (rate, cpu float64, err error) {
	if halted {
		if _, err := db.ExecContext(ctx, `ALTER TABLE allot_reports RENAME TO halted`); err != nil {
			return 0, 0, err
		}
		defer func() {
			_, undoing := db.ExecContext(ctx, `ALTER TABLE halted RENAME TO allot_reports`)
			err = errors.Join(err, undoing, awaitReports(ctx, b.stack.DatabaseURL))
		}()
	}
	before, badBefore := b.allot.cpuSeconds(ctx, db)
	first, badFirst := b.allot.api.Head(ctx)
	f, err := commands(ctx, b.Round/2)
	if !halted {
		err = errors.Join(err, awaitReports(ctx, b.stack.DatabaseURL))
	}
	after, badAfter := b.allot.cpuSeconds(ctx, db)
	last, badLast := b.allot.api.Head(ctx)
	return f.rate, after.since(before) / float64(last-first), errors.Join(err, badBefore, badFirst, badAfter, badLast)
}

// reporting compares short rounds of commands with the reports kept and halted.
func (b *bench) reporting(ctx context.Context) (err error) {
	db, err := sql.Open("postgres", b.stack.DatabaseURL)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	releasing, badReleasing := b.allot.spread(ctx, b.Clients/2)
	closing, badClosing := b.allot.wholeLives(ctx, b.Clients/2)
	if err := errors.Join(badReleasing, badClosing); err != nil {
		return err
	}
	commands, pairs := thenSettle(b.allot.closedLoop(append(releasing, closing...)), b.allot), b.Rounds*pairsPerRound
	running := b.screen.progress("Commands with and without the reports", pairs)
	defer running.finish()
	if _, _, err := b.reportingRound(ctx, db, commands, false); err != nil {
		return err
	}
	var (
		slower, dearer paired
		meanRate       float64
	)
	for pair := range pairs {
		rate, cpu := map[bool]float64{}, map[bool]float64{}
		// Taking turns to go first cancels a steady drift.
		for _, halted := range []bool{pair%2 == 0, pair%2 != 0} {
			if rate[halted], cpu[halted], err = b.reportingRound(ctx, db, commands, halted); err != nil {
				return err
			}
		}
		slower, meanRate = append(slower, math.Log(rate[true]/rate[false])), meanRate+rate[false]/float64(pairs)
		if cpu[true] > 0 {
			dearer = append(dearer, math.Log(cpu[false]/cpu[true]))
		}
		running.step()
	}
	cost := func(name string, p paired) row {
		mean, text := p.percent()
		return judged(name, text, mean < 5, "under 5%")
	}
	rows := []row{{"Commands with the reports", number(int(meanRate)) + " a second"}, cost("More time for each", slower)}
	if len(dearer) > 1 {
		rows = append(rows, cost("More processor time for each", dearer))
	}
	b.screen.section(fmt.Sprintf("Keeping the reports, in %d pairs of rounds of %v", pairs, (b.Round/2).Round(time.Millisecond)), rows...)
	return nil
}
