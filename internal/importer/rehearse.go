package importer

import (
	"context"
	"errors"
	"hash/crc32"
	"math"
	"strings"
	"time"

	"allot/internal/desk"
)

// rehearsalRows is how many rows' tickets are read from the node, and kept, at a time.
const rehearsalRows = 1000

// rehearsal is a copy of the desk for the rules to decide from. It has every assignee, queue and schedule, and a few tickets.
type rehearsal struct {
	entities map[desk.Ref]desk.Entity
	// tickets has nil for one that doesn't exist.
	tickets map[desk.ID]desk.Entity
	// assignees are as the node has them, or as a holder will be created.
	assignees map[desk.ID]*desk.Assignee
	byName    map[string]desk.ID
	// alike has the first id that was seen for each vocabulary.Key.
	alike map[desk.Ref]desk.ID
	// newQueues, newHolders and newRemoved have to be there before the rows.
	newQueues, newHolders, newRemoved []named
}

// named is an entity, and the first line to name it.
type named struct {
	id   desk.ID
	line int
}

// Get implements desk.State.
func (d *rehearsal) Get(ref desk.Ref) (desk.Entity, bool) {
	if ref.Kind == desk.KindTicket {
		ticket, loaded := d.tickets[ref.ID]
		return ticket, loaded
	}
	return d.entities[ref], true
}

// Found implements desk.State. No PUT searches.
func (*rehearsal) Found(desk.Ref) []desk.Ref { return nil }

func (d *rehearsal) set(entity desk.Entity) {
	if ref := entity.Ref(); ref.Kind == desk.KindTicket {
		d.tickets[ref.ID] = entity
	} else {
		d.entities[ref] = entity
	}
}

func (d *rehearsal) has(kind desk.Kind, id desk.ID) bool {
	return d.entities[desk.Ref{Kind: kind, ID: id}] != nil
}

// addAssignee lifts their limits for tickets, since only the whole file says whether those fit: see checkRoom.
func (j *job) addAssignee(d *rehearsal, a *desk.Assignee) {
	copied := *a
	if d.assignees[a.ID] = a; j.Kind == desk.KindTicket {
		copied.Capacity, copied.ChannelLimits = math.MaxInt32, nil
	}
	d.set(&copied)
}

func (j *job) readDesk(ctx context.Context) (*rehearsal, error) {
	d := &rehearsal{entities: map[desk.Ref]desk.Entity{}, assignees: map[desk.ID]*desk.Assignee{}, byName: map[string]desk.ID{}, alike: map[desk.Ref]desk.ID{}}
	for _, listing := range []desk.Listing{
		{Kind: desk.KindSchedule}, {Kind: desk.KindQueue}, {Kind: desk.KindAssignee}, {Kind: desk.KindAssignee, Status: string(desk.AssigneeRemoved)},
	} {
		all, err := j.link.list(ctx, listing)
		if err != nil {
			return nil, err
		}
		for _, entity := range all {
			d.lookalike(entity.Ref())
			switch d.set(entity); e := entity.(type) {
			case *desk.Queue:
				j.names.queues.Add(string(e.ID))
				j.names.onDesk.Add(string(e.ID))
			case *desk.Assignee:
				j.names.holders.Add(string(e.ID))
				j.names.onDesk.Add(string(e.ID))
				if j.addAssignee(d, e); e.Name != nil {
					d.byName[strings.ToLower(*e.Name)] = e.ID
				}
			}
		}
	}
	return d, nil
}

// step is all that is remembered of a record between the rehearsal and its PUT.
type step struct {
	stage  stage
	effect effect
	// withoutDeleted is what body is to be given.
	withoutDeleted bool
	// sum tells whether the file still has the record that was checked.
	sum uint32
}

func checksum(r *record, body []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE([]byte(r.id)), crc32.IEEETable, body)
}

type indexed struct {
	index int
	*record
}

// rehearse decides every PUT on the copy. That finds each refusal before anything is written, and is all of a dry run.
func (j *job) rehearse(ctx context.Context) error {
	var (
		lines = map[desk.ID]int{}
		chunk []indexed
	)
	if j.plan = make([]step, len(j.people)); j.Kind == desk.KindTicket {
		j.plan = make([]step, j.report.Rows)
	}
	flush := func() error {
		var ids []desk.ID
		for _, r := range chunk {
			ids = append(ids, r.id)
		}
		if j.desk.tickets = map[desk.ID]desk.Entity{}; j.Kind == desk.KindTicket {
			if err := j.loadTickets(ctx, ids...); err != nil {
				return err
			}
		}
		for _, r := range chunk {
			if err := j.try(ctx, r); err != nil {
				return err
			}
		}
		j.done.Add(int64(len(chunk)))
		chunk = chunk[:0]
		return j.tooManyErrors()
	}
	if err := j.eachRecord(ctx, func(int) bool { return true }, func(index int, r *record) error {
		if first := lines[r.id]; first != 0 {
			j.fail(r.line, j.layout.headerOf("id"), "the id %q is on line %d too: keep one row, or take the ids from another column with --column id=HEADER", r.id, first)
			return j.tooManyErrors()
		}
		if lines[r.id], chunk = r.line, append(chunk, indexed{index, r}); len(chunk) == rehearsalRows {
			return flush()
		}
		return nil
	}); err != nil {
		return err
	}
	return flush()
}

func (j *job) loadTickets(ctx context.Context, ids ...desk.ID) error {
	found, err := j.link.find(ctx, desk.KindTicket, ids)
	for _, id := range ids {
		j.desk.tickets[id] = nil
	}
	for _, ticket := range found {
		j.desk.set(ticket)
	}
	return err
}

func (j *job) try(ctx context.Context, r indexed) error {
	was, _ := j.desk.tickets[r.id].(*desk.Ticket)
	deleted := j.missingDeleted(r.record)
	s := step{withoutDeleted: was != nil && len(deleted) > 0}
	body := j.body(r.record, s.withoutDeleted)
	var command interface {
		desk.Command
		Target(desk.ID)
	} = new(desk.PutAssignee)
	if j.Kind == desk.KindTicket {
		command = new(desk.PutTicket)
	}
	command.Target(r.id)
	if err := j.Decode(body, command); err != nil {
		j.refused(r.line, err)
		return nil
	}
	j.provide(r.record, deleted)
	decision := desk.Decide(command, j.desk, time.Now().UTC(), 0)
	for ; decision.Missing != nil; decision = desk.Decide(command, j.desk, time.Now().UTC(), 0) {
		if err := j.loadTickets(ctx, decision.Missing.ID); err != nil {
			return err
		}
	}
	for _, id := range deleted {
		delete(j.desk.entities, desk.Ref{Kind: desk.KindQueue, ID: id})
	}
	if decision.Refusal != nil {
		j.refused(r.line, decision.Refusal)
		return nil
	}
	for _, event := range decision.Events {
		for _, change := range event.Changes() {
			j.desk.set(change.Is)
		}
		s.effect = updated
	}
	if decision.Answer.Created {
		s.effect = created
	}
	if decision.Answer.Outdated {
		j.warn(r.line, j.layout.headerOf("source_version"), "a row whose source_version is not above the stored one changes nothing: to apply such rows, add --column source_version=")
	}
	s.stage, s.sum = stageOf(decision.Answer.Ticket, was == nil && len(deleted) > 0), checksum(r.record, body)
	j.plan[r.index] = s
	j.changes.note(r, was, decision.Answer.Ticket)
	return nil
}

// refused reports a PUT's refusal under the column that it is about. A refusal starts with its field, or with what is missing.
func (j *job) refused(line int, err error) {
	field, _, _ := strings.Cut(strings.Replace(err.Error(), ".", " ", 1), " ")
	if refusal, ok := errors.AsType[*desk.Error](err); ok && refusal.Code != desk.CodeInvalidRequest {
		field += "_id"
	}
	j.fail(line, j.layout.headerOf(field), "%v", err)
}
