package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// maxRemarks bounds a report's errors, and its warnings. At that many errors the import stops looking.
const maxRemarks = 100

// Report is what an import did, or with dry_run would do.
type Report struct {
	Rows int `json:"rows" example:"4"`
	// These three count tickets or assignees. They are 0 if the file was refused.
	Created   int `json:"created" example:"3"`
	Updated   int `json:"updated" example:"1"`
	Unchanged int `json:"unchanged" example:"0"`
	// The header that each field was read from.
	Columns        map[string]string `json:"columns"`
	IgnoredColumns []string          `json:"ignored_columns"`
	// The first 100.
	Errors []Remark `json:"errors"`
	// What was done with a row that could have been meant otherwise. The first 100.
	Warnings []Remark `json:"warnings"`
}

// Remark is about one place in the file. One that would repeat an earlier one is left out.
type Remark struct {
	// From 1, counting every line of the file.
	Line int `json:"line" example:"2"`
	// Its header, or empty if the remark is about the whole row.
	Column string `json:"column" example:"Status"`
	Detail string `json:"detail"`
}

func (r Remark) String() string {
	if r.Column == "" {
		return fmt.Sprintf("line %d: %s", r.Line, r.Detail)
	}
	return fmt.Sprintf("line %d, column %q: %s", r.Line, r.Column, r.Detail)
}

// effect is what a PUT does to its entity.
type effect uint8

const (
	unchanged effect = iota
	updated
	created
)

func (r *Report) count(e effect) {
	*[]*int{unchanged: &r.Unchanged, updated: &r.Updated, created: &r.Created}[e]++
}

func (r *Report) sort() {
	for _, remarks := range [][]Remark{r.Errors, r.Warnings} {
		slices.SortStableFunc(remarks, func(a, b Remark) int { return cmp.Compare(a.Line, b.Line) })
	}
}

// errReported ends an import whose report says why.
var errReported = errors.New("see the report")

func (j *job) add(to *[]Remark, remark Remark) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(*to) < maxRemarks && !slices.ContainsFunc(*to, func(r Remark) bool { return r.Column == remark.Column && r.Detail == remark.Detail }) {
		*to = append(*to, remark)
	}
}

func (j *job) fail(line int, column, format string, args ...any) {
	j.add(&j.report.Errors, Remark{line, column, fmt.Sprintf(format, args...)})
}

func (j *job) warn(line int, column, format string, args ...any) {
	if !j.checked {
		j.add(&j.report.Warnings, Remark{line, column, fmt.Sprintf(format, args...)})
	}
}

func (j *job) stopAt(errs int) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.report.Errors) >= errs {
		return errReported
	}
	return nil
}

func (j *job) anyErrors() error     { return j.stopAt(1) }
func (j *job) tooManyErrors() error { return j.stopAt(maxRemarks) }
