// Package reporting holds the reports against the model's computation over the served events.
package reporting

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
	"allot/tests/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

var kinds = []client.ReportKind{client.ByQueue, client.ByAssignee}

func at(text string) time.Time { return rig.Must(time.Parse(time.RFC3339, text)) }

// allTime is one total of everything.
var allTime = client.ReportQuery{From: at("1500-01-01T00:00:00Z"), To: at("2500-01-01T00:00:00Z")}

func by(interval client.Interval, zone string) client.ReportQuery {
	q := allTime
	q.Interval, q.Zone = interval, zone
	return q
}

// witness keeps the log as it was served, so it can judge the reports at any watermark, and after a prune.
type witness struct {
	*client.Client
	t   *testing.T
	log []model.Event
}

func watch(t *testing.T, api *client.Client) *witness { return &witness{Client: api, t: t} }

func (w *witness) head() int64 { return rig.Must(w.Head(w.t.Context())) }

func (w *witness) factsAt(sequence int64) *model.Facts {
	w.t.Helper()
	if read := int64(len(w.log)); read < sequence {
		for event, err := range w.Log(w.t.Context(), read, client.EventFilter{}) {
			require.NoError(w.t, err)
			w.log = append(w.log, model.EventOf(event))
		}
	}
	facts := new(model.Facts)
	for _, event := range w.log[:sequence] {
		facts.Add(event)
	}
	return facts
}

// report holds every command so far.
func (w *witness) report(kind client.ReportKind, q client.ReportQuery) client.Report {
	w.t.Helper()
	q.MinSequence, q.Wait = w.head(), new(rig.Patience)
	report, err := w.Report(w.t.Context(), kind, q)
	require.NoError(w.t, err)
	require.Equal(w.t, http.StatusOK, report.HTTPStatus)
	require.GreaterOrEqual(w.t, report.Projection.Sequence, q.MinSequence)
	return report
}

// differences compares a report with the log as far as its own watermark.
func (w *witness) differences(kind client.ReportKind, q client.ReportQuery, report client.Report) []string {
	var f model.Finding
	f.SameReport(string(kind)+" by "+string(q.Interval)+" in "+q.Zone, w.factsAt(report.Projection.Sequence).Report(kind, q), report.Items)
	return f.Examples
}

// requireAgreement returns how many rows it compared.
func (w *witness) requireAgreement(queries ...client.ReportQuery) (rows int) {
	w.t.Helper()
	for _, q := range queries {
		for _, kind := range kinds {
			report := w.report(kind, q)
			require.Empty(w.t, w.differences(kind, q, report), "%+v", q)
			require.Nil(w.t, report.Projection.IncompleteAfter)
			rows += len(report.Items)
		}
	}
	return rows
}

// awaitUnaided waits for the head without min_sequence, which would have the request take the steps.
func (w *witness) awaitUnaided() {
	w.t.Helper()
	head := w.head()
	rig.Await(w.t, "the reports to reach the head", func() bool {
		return rig.Must(w.Report(w.t.Context(), client.ByQueue, client.ReportQuery{})).Projection.Sequence >= head
	})
}

// send returns a result for each command, which is empty if it was refused.
func (w *witness) send(commands ...client.Command) (results []client.Result) {
	w.t.Helper()
	batch, err := w.SendBatch(w.t.Context(), client.Batch{Commands: commands})
	require.NoError(w.t, err)
	for i, command := range commands {
		outcome := batch.Results[i]
		require.Contains(w.t, []int{http.StatusOK, http.StatusCreated, http.StatusConflict}, outcome.Status, "%s %s: %s", command.Path, command.Body, outcome.Body)
		result, _ := outcome.Result()
		results = append(results, result)
	}
	return results
}

// must is send for commands that have to succeed.
func (w *witness) must(commands ...client.Command) {
	w.t.Helper()
	rig.Must(w.SendBatch(w.t.Context(), client.Batch{Commands: commands, Atomic: true}))
}

func post[B any](path string, body B) client.Command {
	return client.NewCommand(http.MethodPost, path, body)
}

// step is the body of any command that moves a ticket.
type step struct {
	client.Note
	client.Holder
}

func move(ticket, verb, to string, when time.Time) client.Command {
	body := step{Note: client.Note{OccurredAt: when}}
	if to != "" {
		body.Holder = client.Holder{AssigneeID: to, IfRoom: verb != "accept" && verb != "decline"}
	}
	return post(client.TicketPath(ticket)+"/"+verb, body)
}

func put(ticket string, state client.TicketState, imported bool) client.Command {
	return client.NewCommand(http.MethodPut, client.TicketPath(ticket), struct {
		client.TicketState
		Import bool `json:"import,omitzero"`
	}{state, imported})
}

const roomy = 1000

// staff creates assignees, and queues from which the router gives them nothing.
func (w *witness) staff(queues, assignees []string) {
	w.t.Helper()
	var commands []client.Command
	for _, id := range queues {
		commands = append(commands, post("/v1/queues", client.NewQueue{ID: id, Mode: client.Pull}))
	}
	for _, id := range assignees {
		commands = append(commands, post("/v1/assignees", client.NewAssignee{ID: id, Capacity: new(roomy)}))
	}
	w.must(commands...)
}
