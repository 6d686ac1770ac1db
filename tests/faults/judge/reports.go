package judge

import (
	"time"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

// ReportQuery asks for all of a run, by the hours of a zone that is 45 minutes off.
var ReportQuery = client.ReportQuery{
	From: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC), To: time.Date(3000, 1, 1, 0, 0, 0, 0, time.UTC),
	Interval: client.ByHour, Zone: "Asia/Kathmandu", WithinSeconds: new(int64(1)),
}

// Reports are the answers to ReportQuery.
type Reports map[client.ReportKind][]client.ReportRow

// Reports is what every event gives, pruned or not.
func (j *Journal) Reports() Reports {
	return Reports{client.ByQueue: j.facts.Report(client.ByQueue, ReportQuery), client.ByAssignee: j.facts.Report(client.ByAssignee, ReportQuery)}
}

func compareReports(folded, served Reports) (f model.Finding) {
	for kind, want := range folded {
		f.SameReport("the report of "+string(kind), want, served[kind])
	}
	return f
}
