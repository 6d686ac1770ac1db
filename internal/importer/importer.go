// Package importer puts the rows of a helpdesk's CSV export into a desk.
//
// It reads the file several times rather than hold it: once for what only the whole file can say, once to rehearse
// every row against the desk's own rules, and then, if all is well, once for each stage of writing.
package importer

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"allot/internal/desk"
	"allot/internal/sheet"
)

// Import is one file on its way into a desk.
type Import struct {
	// Kind is desk.KindTicket or desk.KindAssignee.
	Kind    desk.Kind
	File    io.ReadSeeker
	Options Options
	Node    Node
	// Decode reads and checks a command's body, as the node will.
	Decode func(body []byte, into desk.Command) error

	done, total atomic.Int64
}

// writeCost is how many rows are checked in the time that one is written.
const writeCost = 4

// Progress may be called while Run runs. The total is 0 until the rows have been counted.
func (i *Import) Progress() (done, total int64) { return i.done.Load(), i.total.Load() }

// job is the state of a Run.
type job struct {
	*Import
	settings
	link    link
	layout  *layout
	names   names
	desk    *rehearsal
	people  []*record
	plan    []step
	changes changes

	// mu guards report while batches are in flight.
	mu     sync.Mutex
	report Report
	// checked means that every row's faults and warnings have been reported.
	checked bool
}

// Run imports the file. Its faults are in the report: the error is for bad options, and a file or a node that can't be reached.
func (i *Import) Run(ctx context.Context) (Report, error) {
	j := &job{Import: i, link: link{node: i.Node}, report: Report{Columns: map[string]string{}}}
	err := j.run(ctx)
	if fault, ok := errors.AsType[*sheet.Error](err); ok {
		j.fail(fault.Line, "", "%s", fault.Detail)
	} else if err != nil && !errors.Is(err, errReported) {
		return j.report, err
	}
	j.report.sort()
	return j.report, nil
}

func (j *job) run(ctx context.Context) (err error) {
	if j.settings, err = j.Options.check(j.Kind); err != nil {
		return err
	}
	if err := j.readHeader(); err != nil {
		return err
	}
	if j.desk, err = j.readDesk(ctx); err != nil {
		return err
	}
	if err := j.survey(ctx); err != nil {
		return err
	}
	j.total.Store(int64(j.report.Rows) * (1 + writeCost))
	if j.Options.DryRun {
		j.total.Store(int64(j.report.Rows))
	}
	if err := j.rehearse(ctx); err != nil {
		return err
	}
	if err := j.checkRoom(); err != nil {
		return err
	}
	if j.checked = true; !j.Options.DryRun {
		return j.write(ctx)
	}
	for _, s := range j.plan {
		j.report.count(s.effect)
	}
	return nil
}

func (j *job) open() (*sheet.Reader, error) {
	if _, err := j.File.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	return sheet.Open(j.File, j.Options.Encoding, j.known)
}

// eachRow reads the file from its start.
func (j *job) eachRow(ctx context.Context, visit func(index int, row sheet.Row) error) error {
	file, err := j.open()
	for index := 0; err == nil; index++ {
		var row sheet.Row
		if row, err = file.Next(); errors.Is(err, io.EOF) {
			if file.Footer != nil {
				j.warn(file.Footer.Line, "", "this looks like a line of totals, and was passed over")
			}
			return nil
		}
		if err == nil {
			err = errors.Join(ctx.Err(), visit(index, row))
		}
	}
	return err
}

// eachRecord visits the tickets or people that are wanted, by their place in the plan. A faulty row is reported and passed over.
func (j *job) eachRecord(ctx context.Context, wanted func(index int) bool, visit func(index int, r *record) error) error {
	if j.Kind == desk.KindTicket {
		return j.eachRow(ctx, func(index int, row sheet.Row) error {
			if index >= j.report.Rows {
				return errChanged
			}
			if !wanted(index) {
				return nil
			}
			if r := j.readRecord(row); r != nil {
				return visit(index, r)
			}
			return j.tooManyErrors()
		})
	}
	for index, r := range j.people {
		if wanted(index) {
			if err := visit(index, r); err != nil {
				return err
			}
		}
	}
	return nil
}

var errChanged = errors.New("the file changed while it was being imported")
