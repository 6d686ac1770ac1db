package judge

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"

	"allot/tests/internal/model"
)

// markStart begins every Tenant's mark, and nothing else in a run.
const markStart = "owner-"

var (
	workspaceLabel = regexp.MustCompile(`[{,]workspace="([^"]*)"`)
	logHead        = regexp.MustCompile(`(?m)^allot_log_head\S* (\S+)$`)
)

// Tenant is one life of a workspace. Ids are the same in all, so whose something is shows only by
// the mark that goes into its names, attributes, request ids and keys' names.
type Tenant struct {
	// ID is the workspace's. One that is made again under the same id has another Mark.
	ID, Mark string
}

// NewTenant takes a serial that no other has.
func NewTenant(id string, serial int64) Tenant {
	return Tenant{id, fmt.Sprintf("%s%d-mark", markStart, serial)}
}

// Shown judges the bytes of an answer, an event or a delivery that a tenant was given.
func (v *Verdict) Shown(to Tenant, what string, data []byte) {
	var f model.Finding
	if other := to.foreign(data); f.Fails(other == nil) {
		f.Say("%s, whose mark is %s, was shown %.60q in %s", to.ID, to.Mark, other, what)
	}
	v.Add(model.Isolation, f)
}

// foreign returns data from the first mark that is another's, or nil.
func (t Tenant) foreign(data []byte) []byte {
	for {
		at := bytes.Index(data, []byte(markStart))
		if at < 0 {
			return nil
		}
		if data = data[at:]; !bytes.HasPrefix(data, []byte(t.Mark)) {
			return data
		}
		data = data[len(t.Mark):]
	}
}

// Scraped judges the metrics that a tenant's own key was given. Only the default
// workspace may see series without its name, which count the work of all.
func (v *Verdict) Scraped(by Tenant, text []byte) {
	v.Shown(by, "its metrics", text)
	var f model.Finding
	for line := range bytes.Lines(text) {
		if line[0] == '#' {
			continue
		}
		owner := "default"
		if label := workspaceLabel.FindSubmatch(line); label != nil {
			owner = string(label[1])
		}
		if owner != by.ID {
			f.Say("%s was shown the series %s", by.ID, bytes.TrimSpace(line))
		}
	}
	v.Add(model.Isolation, f)
}

// ScrapedAtRest also holds the metrics against the head of the tenant's own log, while nothing writes to it.
func (v *Verdict) ScrapedAtRest(by Tenant, text []byte, head int64) {
	v.Scraped(by, text)
	shown := -1.0
	if sample := logHead.FindSubmatch(text); sample != nil {
		shown, _ = strconv.ParseFloat(string(sample[1]), 64) // What isn't a number isn't the head.
	}
	v.Check(model.Isolation, func(f *model.Finding) {
		if f.Fails(shown == float64(head)) {
			f.Say("the metrics of %s give its log's head as %v, but it is %d", by.ID, shown, head)
		}
	})
}
