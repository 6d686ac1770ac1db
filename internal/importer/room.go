package importer

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"allot/internal/desk"
)

// amounts has a weight under total, and a number of tickets under each channel.
type amounts map[desk.ID]int64

const total desk.ID = ""

func amountsOf(weight int64, channels desk.Numbers) amounts {
	all := amounts{total: weight}
	for channel, n := range channels {
		all[channel] = int64(n)
	}
	return all
}

func limitsOf(a *desk.Assignee) amounts { return amountsOf(a.Capacity, a.ChannelLimits) }
func loadsOf(a *desk.Assignee) amounts  { return amountsOf(a.Load, a.ChannelLoads) }

// move is a row that changes who holds a ticket. Either side may be nobody.
type move struct {
	index, line       int
	from, to, channel desk.ID
	weight            int64
}

// tally has amounts for each holder.
type tally map[desk.ID]amounts

// add counts a ticket n times for a holder.
func (t tally) add(holder desk.ID, m *move, n int64) {
	if holder == "" {
		return
	}
	if t[holder] == nil {
		t[holder] = amounts{}
	}
	if t[holder][total] += n * m.weight; m.channel != "" {
		t[holder][m.channel] += n
	}
}

func (t tally) apply(m *move, n int64) {
	t.add(m.from, m, -n)
	t.add(m.to, m, n)
}

// changes is what the file does to loads.
type changes struct {
	moves []*move
	// gains counts only what each holder is given. net also counts what they lose, and falls as that is written.
	gains, net tally
}

func (c *changes) note(r indexed, was, is *desk.Ticket) {
	if is == nil {
		return
	}
	m := &move{index: r.index, line: r.line, to: is.AssigneeID, channel: is.Channel, weight: is.Weight}
	if was != nil {
		m.from = was.AssigneeID
	}
	if m.from == m.to {
		return
	}
	if c.moves = append(c.moves, m); c.net == nil {
		c.gains, c.net = tally{}, tally{}
	}
	c.gains.add(m.to, m, 1)
	c.net.apply(m, 1)
}

// excess has the load that a change would leave, for each limit that it would pass and that the holder gains under.
func excess(a *desk.Assignee, change, gains amounts) amounts {
	over, loads := amounts{}, loadsOf(a)
	for what, limit := range limitsOf(a) {
		if load := loads[what] + change[what]; load > limit && gains[what] > 0 {
			over[what] = load
		}
	}
	return over
}

// checkFit reports a holder who would end with more than is allowed.
func (j *job) checkFit(a *desk.Assignee, line int) {
	over, limits, column := excess(a, j.changes.net[a.ID], j.changes.gains[a.ID]), limitsOf(a), j.layout.headerOf("assignee_id")
	for _, what := range slices.Sorted(maps.Keys(over)) {
		fault := fmt.Sprintf("%q would have a load of %d, which is %d over their capacity of %d", a.ID, over[what], over[what]-limits[what], limits[what])
		if what != total {
			fault = fmt.Sprintf("%q would hold %d tickets of the channel %q, which is %d over their limit of %d", a.ID, over[what], what, over[what]-limits[what], limits[what])
		}
		switch {
		case over[what] > desk.MaxCapacity:
			j.fail(line, column, "%s, and no capacity may be above %d", fault, desk.MaxCapacity)
		case j.overCapacity == refuse:
			j.fail(line, column, "%s: raise it to fit with --over-capacity raise, or leave them over it with --over-capacity keep", fault)
		case j.overCapacity == raise:
			j.warn(line, column, "%s, so that is raised to %d", fault, over[what])
		default:
			j.warn(line, column, "%s, and is left over it", fault)
		}
	}
}

// checkRoom also moves to the stage of exchanges every row that concerns a holder who has no room yet for all that they gain.
func (j *job) checkRoom() error {
	lastLine := map[desk.ID]int{}
	for _, m := range j.changes.moves {
		lastLine[m.to] = m.line
	}
	for _, id := range slices.Sorted(maps.Keys(j.changes.gains)) {
		j.checkFit(j.desk.assignees[id], lastLine[id])
	}
	// A new holder is in no queue, so the router leaves their room alone.
	for _, holder := range j.desk.newHolders {
		if a := j.desk.assignees[holder.id]; j.overCapacity == raise {
			a.Capacity = max(a.Capacity, j.changes.gains[a.ID][total])
		}
	}
	tight := map[desk.ID]bool{}
	for id, gains := range j.changes.gains {
		tight[id] = len(excess(j.desk.assignees[id], gains, gains)) > 0
	}
	j.changes.moves = slices.DeleteFunc(j.changes.moves, func(m *move) bool { return !tight[m.from] && !tight[m.to] })
	for _, m := range j.changes.moves {
		j.plan[m.index].stage = exchanges
	}
	return j.anyErrors()
}

// exchange writes the rows that need room to be freed or added. The router would take that room at once, so it is made
// and filled in one commit: the holders that these rows link go in one atomic batch, as far as one holds them.
func (j *job) exchange(ctx context.Context, rows []pending) error {
	var (
		losses, gains = map[desk.ID][]*pending{}, map[desk.ID][]*pending{}
		ordered       []pending
		visited       = map[desk.ID]bool{"": true}
	)
	j.changes.net = tally{}
	for i, m := range j.changes.moves {
		rows[i].move = m
		losses[m.from], gains[m.to] = append(losses[m.from], &rows[i]), append(gains[m.to], &rows[i])
		j.changes.net.apply(m, 1)
	}
	for group, first := range j.changes.moves {
		for holders := []desk.ID{first.from, first.to}; len(holders) > 0; holders = holders[1:] {
			id := holders[0]
			if visited[id] {
				continue
			}
			visited[id] = true
			// A loss beside each gain leaves little room open where a group has to be split.
			for i := range max(len(losses[id]), len(gains[id])) {
				for _, side := range [][]*pending{losses[id], gains[id]} {
					if i < len(side) && side[i].group == 0 {
						side[i].group = group + 1
						ordered, holders = append(ordered, *side[i]), append(holders, side[i].move.from, side[i].move.to)
					}
				}
			}
		}
	}
	return j.sendBetween(ctx, ordered, j.makeRoom)
}

// makeRoom lifts limits as far as the rows need, and then puts them where they are to stay.
func (j *job) makeRoom(ctx context.Context, rows []pending) (before, after []Command, _ error) {
	change, peak, line := tally{}, tally{}, map[desk.ID]int{}
	for _, row := range rows {
		m := row.move
		if change.apply(m, 1); m.to != "" {
			line[m.to] = m.line
			if peak[m.to] == nil {
				peak[m.to] = amounts{}
			}
			for _, what := range []desk.ID{total, m.channel} {
				if highest, seen := peak[m.to][what]; !seen || change[m.to][what] > highest {
					peak[m.to][what] = change[m.to][what]
				}
			}
		}
	}
	// The desk is in use, so the holders may have changed since the rehearsal.
	holders, err := j.link.find(ctx, desk.KindAssignee, slices.Sorted(maps.Keys(peak)))
	if err != nil {
		return nil, nil, err
	}
	for _, entity := range holders {
		a := entity.(*desk.Assignee)
		j.checkFit(a, line[a.ID])
		own, lifted, staying, loads := limitsOf(a), limitsOf(a), limitsOf(a), loadsOf(a)
		for what, highest := range peak[a.ID] {
			if limit, limited := own[what]; limited {
				if lifted[what] = max(limit, loads[what]+highest); j.overCapacity == raise {
					staying[what] = max(limit, loads[what]+min(change[a.ID][what], j.changes.net[a.ID][what]))
				}
			}
		}
		if !maps.Equal(lifted, own) {
			before = append(before, setLimits(a.ID, lifted))
		}
		if !maps.Equal(lifted, staying) {
			after = append(after, setLimits(a.ID, staying))
		}
	}
	return before, after, j.anyErrors()
}

func setLimits(id desk.ID, limits amounts) Command {
	channels := maps.Clone(limits)
	delete(channels, total)
	return put(desk.KindAssignee, id, desk.MustMarshal(struct {
		Import        bool    `json:"import"`
		Capacity      int64   `json:"capacity"`
		ChannelLimits amounts `json:"channel_limits,omitempty"`
	}{true, limits[total], channels}))
}
