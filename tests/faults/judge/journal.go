package judge

import (
	"hash/crc64"

	"allot/tests/internal/model"
)

// Journal is what a run keeps of the whole log: each entity's last version, and the events above the floor.
type Journal struct {
	desk  *model.Desk
	facts model.Facts
	floor int64
	// kept has the events above the floor, and last the sequence of each ticket's last event.
	kept []keptEvent
	last map[string]int64
	// erasures are those that were asked for, by their subjects' ids.
	erasures map[string]Erasure
	// leaver is the last assignee among them.
	leaver         string
	order, durable model.Finding
}

// keptEvent is an event as it was last read.
type keptEvent struct {
	sequence int64
	id       string
	json     []byte
}

// NewJournal starts before the first event.
func NewJournal() *Journal {
	return &Journal{desk: model.NewDesk("", 0), last: map[string]int64{}, erasures: map[string]Erasure{}}
}

// Head is the sequence of the last event folded.
func (j *Journal) Head() int64 { return j.desk.Head }

// Fold takes the next event, and the JSON that it came as.
func (j *Journal) Fold(event model.Event, json []byte) {
	if Erases(event) {
		j.foldErasure(event)
	}
	j.order.NoGap(j.desk.Fold(event))
	j.facts.Add(event)
	j.kept = append(j.kept, keptEvent{event.Sequence, event.ID, json})
	if event.Ticket != nil {
		j.last[event.Ticket.ID] = event.Sequence
	}
}

func (j *Journal) digest() (d Digest) {
	for _, event := range j.kept {
		d.Add(event.id)
	}
	return d
}

// Digest stands for a list of event ids, in order.
type Digest struct {
	Events int64
	Sum    uint64
}

var ecma = crc64.MakeTable(crc64.ECMA)

// Add appends an id.
func (d *Digest) Add(id string) { d.Events, d.Sum = d.Events+1, crc64.Update(d.Sum, ecma, []byte(id)) }

// Contents is all that one source says of the present.
type Contents struct {
	Lists map[model.List][]model.Entity
	model.Counts
}

// Contents is what folding the log gives.
func (j *Journal) Contents() Contents { return Contents{j.desk.Lists(), j.desk.Counts()} }

// Ending is what the stores hold once the faults and the clients have stopped.
type Ending struct {
	// Stored is of the events in Postgres.
	Stored           Digest
	Owner, ReadModel Contents
	Reports          Reports
}

// Run judges what only the whole run can answer.
func (v *Verdict) Run(j *Journal, end Ending) {
	if read := j.digest(); j.durable.Fails(end.Stored == read) {
		j.durable.Say("the %d events above %d that were read during the run are not the %d that Postgres now holds", read.Events, j.floor, end.Stored.Events)
	}
	v.Add(model.Durable, j.durable)
	v.Add(model.OrderedLog, j.order)
	folded := j.Contents()
	v.Add(model.OrderedLog, Compare(folded, end.Owner, "Postgres"))
	v.Add(model.Convergence, Compare(folded, end.ReadModel, "the read model"))
	v.Add(model.HonestWatermark, compareReports(j.Reports(), end.Reports))
}

// Compare holds what a source serves against the folded log.
func Compare(folded, served Contents, source string) (f model.Finding) {
	for list, want := range folded.Lists {
		if got, answered := served.Lists[list]; answered {
			f.SameList(list, "the log", want, source, got)
		} else {
			f.Say("%s does not answer %s", source, list)
		}
	}
	f.SameCounts("the log", folded.Counts, source, served.Counts)
	return f
}
