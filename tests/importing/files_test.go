package importing

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestEachHelpdesksExportIsRecognised(t *testing.T) {
	_, root := start(t)
	for name, want := range map[string][]string{
		"freshdesk.csv": {
			"1041|assigned|Inés Mora|Inés Mora|high|Payments|2025-02-04 15:20:00", "1042|parked||Tom Reed|low|Shipping|2025-02-17 07:05:00",
			"1043|closed||Inés Mora|normal|Shipping|2025-02-21 11:00:00", "1044|open|||urgent|Payments|2025-03-03 22:45:00",
		},
		"glpi.csv": {
			"7310|assigned|Luz Peña|Luz Peña|urgent|Sistemas|2025-06-02 07:15:00", "7311|parked||Iván Soto|low|Sistemas|2025-06-03 08:40:00",
			"7312|open|||normal||2025-06-04 09:00:00",
		},
		"jira.csv": {
			"OPS-31|assigned|Rui Sá|Rui Sá|urgent||2025-09-09 13:30:00", "OPS-32|closed||Rui Sá|low||2025-09-30 22:10:00",
			"OPS-33|open|||normal||2025-12-15 07:00:00",
		},
	} {
		s, n := root.another(), len(want)
		require.Equal(t, [4]int{n, n, 0, 0}, s.send(200, "tickets?zone=Europe/Madrid&dry_run=true", fixture(name)).counts())
		require.Zero(t, s.head())
		r := s.send(200, "tickets?zone=Europe/Madrid", fixture(name))
		require.Equal(t, [4]int{n, n, 0, 0}, r.counts())
		require.Equal(t, want, s.tickets())
		head := s.head()
		require.Equal(t, [4]int{n, 0, 0, n}, s.send(200, "tickets?zone=Europe/Madrid", fixture(name)).counts())
		require.Equal(t, head, s.head())
		s.requireSound()
		switch name {
		case "glpi.csv":
			require.Equal(t, []remark{{2, "Asignado a - Técnico", `of several in one cell, the first was taken: "Luz Peña", and not "Iván Soto"`}}, r.Warnings)
		case "jira.csv":
			require.Equal(t, "Issue key", r.Columns["id"])
			require.Equal(t, []string{"Issue id", "Labels"}, r.Ignored)
		}
	}
}

func TestFilesAsPeopleSaveThemChangeNothingAfterTheCleanOne(t *testing.T) {
	_, s := start(t)
	clean := fixture("freshdesk.csv")
	header, _, _ := strings.Cut(clean, "\n")
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	require.Equal(t, 4, s.send(200, "tickets", clean).Created)
	want := s.export("tickets")
	for name, file := range map[string]string{
		"semicolons":         "sep=;\n" + with(", twice", ", twice", ",", ";"),
		"UTF-16 with tabs":   rig.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(with(", twice", ", twice", ",", "\t"))),
		"mark and CRLF":      "\ufeff" + with("\n", "\r\n"),
		"CR":                 with("\n", "\r"),
		"titles":             "Tickets\n\"Last month\nGroup:,All\n,,\n" + clean,
		"empty rows":         with("\n", "\n,,,\n\n"),
		"trailing separator": with("\n", ",\n"),
		"joined exports":     with("1043", header+"\n1043"),
		"totals":             clean + "\nTotal,4\n",
		"spaces":             with(", twice", ", twice", ",", " , ", "Inés Mora", "Ine\u0301s\u00a0 Mora"),
		"letter case":        with("Ticket ID", "TICKET_ID", "Open", "OPEN", "Inés Mora,Shipping", "INÉS MORA,shipping", "No Agent", "-"),
		"thousands":          with("\n104", "\n1\u202f04"),
		"a fraction of zero": with("1041", "1041.0"),
		"code fence":         "```csv\n" + clean + "```\n",
		"month names":        with("04/02/2025 16:20", `"Tuesday, February 4th, 2025 at 4:20 PM"`, "03/03/2025", "3 de marzo de 2025"),
		"month first":        with("04/02", "2/4", "05/02", "2/5", "17/02", "2/17", "21/02", "2/21"),
		"several holders":    with("Inés Mora,Payments", `"Inés Mora, Tom Reed",Payments`),
	} {
		other := s.another()
		other.send(200, "tickets", file)
		require.Equal(t, want, other.export("tickets"), name)
		require.Equal(t, [4]int{4, 0, 0, 4}, s.send(200, "tickets", file).counts(), name)
	}
}

func TestAFaultNamesItsPlaceAndItsOptionAndWritesNothing(t *testing.T) {
	_, root := start(t)
	const good = "id,status,agent,group,created\nfine,open,ana,Q,2025-01-01\n"
	latin := rig.Must(charmap.Windows1252.NewEncoder().String(good + "x,open,José,,\n"))
	for _, c := range []struct {
		file    string
		want    remark
		settles string
	}{
		{good + "x,open,,,03/04/2025\ny,open,,,05/04/2025\n", remark{3, "created", "--dates"}, "dates=mdy"},
		{good + "x,open,,,13/04/2025\ny,open,,,04/13/2025\n", remark{4, "created", "can only be mdy"}, ""},
		{good + "x,open,,,31/02/2025\n", remark{3, "created", "is not a date"}, "column=created_at="},
		{good + "x,open,,,2025-01-01 10:00 CST\n", remark{3, "created", "--zone"}, "zone=America/Chicago"},
		{good + "x,Triage,,,\ny,Triage,,,\n", remark{3, "status", `--value "status:Triage=OURS"`}, "value=status:triage=parked"},
		{"id,priority\nx,1\n", remark{2, "priority", "--value"}, "value=priority:1=low"},
		{"id,ref\nx,\"1\n\"\nx,2\n", remark{4, "id", `"x" is on line 2 too`}, "column=id=Ref"},
		{"Nr,Betreff\n1,Ticket\n", remark{1, "", "--column id=HEADER"}, "column=id=Nr"},
		{"id,status,status\nx,open,closed\n", remark{2, "status", "status=#3"}, "column=status=%233"},
		{good + ",open,,,\n", remark{3, "id", "has no id"}, ""},
		{good + "1.23457E+11,open,,,\n", remark{3, "id", "rounded"}, ""},
		{good + "..,open,,,\n", remark{3, "id", "a URL can't carry"}, ""},
		{"id,weight\nx,101\n", remark{2, "weight", "between 1 and 100"}, ""},
		{"id,attributes\nx,[1]\n", remark{2, "attributes", "must be an object"}, ""},
		{good + "x,open,,,,more\n", remark{3, "", "beyond the header"}, ""},
		{good + "x,\"open\n", remark{3, "", "never closed"}, ""},
		{latin, remark{3, "", "--encoding"}, "encoding=windows-1252"},
		{"PK\x03\x04rest", remark{1, "", "save it as CSV"}, ""},
		{"", remark{1, "", "empty"}, ""},
		{numbered("id,agent", "%d,busy", 6), remark{7, "agent", `"busy" would have a load of 6, which is 2 over their capacity of 4`}, "over_capacity=raise"},
	} {
		errs := root.send(400, "tickets", c.file).Errors
		require.Len(t, errs, 1, c.file)
		require.Contains(t, errs[0].Detail, c.want.Detail)
		c.want.Detail = errs[0].Detail
		require.Equal(t, c.want, errs[0])
		if c.settles != "" {
			root.send(200, "tickets?dry_run&"+c.settles, c.file)
		}
	}
	for _, option := range []string{"zone=Mars", "dates=ymd", "over_capacity=no", "encoding=x", "column=colour=a", "value=subject:a=b", "value=status:a=b"} {
		name, _, _ := strings.Cut(option, "=")
		require.Contains(t, root.expect(400, "POST /v1/import/tickets?"+option, good), "--"+strings.ReplaceAll(name, "_", "-"))
	}
	require.Len(t, root.send(400, "tickets", numbered("id,status", "%d,odd%[1]d", 500)).Errors, 100)
	require.Zero(t, root.head())

	root.send(200, "tickets", "id,created,Last update\nx,03/04/2025,04/25/2025\n")
	require.Equal(t, []string{"x|open|||normal||2025-03-04 00:00:00"}, root.tickets(), "an ignored column decides too")
}

func TestNamesAreSpeltAsTheDeskOrTheFirstRowHasThem(t *testing.T) {
	_, s := start(t)
	s.do("PUT /v1/queues/BILLING", `PUT /v1/assignees/Ana`, `PUT /v1/tickets/a {"subject":"kept","priority":"high"}`)
	r := s.send(200, "tickets", "id,subject,priority,agent,group\na,,,ana,billing\nb,,,\"Okafor, Ben\",Support\nB,,,\"okafor, ben\",SUPPORT\n")
	require.Equal(t, [4]int{3, 2, 1, 0}, r.counts())
	require.Equal(t, []string{"B:Okafor, Ben", "a:Ana", "b:Okafor, Ben"}, s.holders())
	require.Equal(t, []struct{ ID string }{{"BILLING"}, {"Support"}}, items[struct{ ID string }](s, "/v1/queues?consistency=strong"))
	require.Empty(t, s.assignee("Okafor,+Ben").Queues)
	require.Contains(t, s.export("tickets"), "\na,kept,assigned,high,")
}

func TestWhatMayBeASlipIsTakenAsWrittenAndPointedOut(t *testing.T) {
	_, s := start(t)
	s.do(`PUT /v1/assignees/u-1 {"name":"Ana"}`, `PUT /v1/tickets/old {"source_version":5}`)
	r := s.send(200, "tickets", "id,agent,group,source_version\na,Ana,Sales,\nb,,Sales.,\n\"1,234\",,,\nold,,,5E+00\nThanks\n")
	require.Equal(t, [4]int{5, 4, 0, 1}, r.counts())
	require.Len(t, r.Warnings, 5)
	for i, want := range []string{`"u-1" has that name`, `kept apart from "Sales"`, "has formatted", "--column source_version=", "stands alone"} {
		require.Equal(t, i+2, r.Warnings[i].Line)
		require.Contains(t, r.Warnings[i].Detail, want)
	}
}

func TestMajorIsTheHighestPriorityOnlyInGLPI(t *testing.T) {
	_, s := start(t)
	s.send(200, "tickets", "ID,Priority,Opening date\nglpi,Major,2025-01-01\n")
	s.send(200, "tickets", "Issue key,Priority,Created\njira,Major,2025-01-01\n")
	require.Equal(t, []string{"glpi|open|||urgent||2025-01-01 00:00:00", "jira|open|||high||2025-01-01 00:00:00"}, s.tickets())
}

func TestAnAssigneesRowsAreOnePerson(t *testing.T) {
	_, s := start(t)
	require.Equal(t, [4]int{3, 2, 0, 0}, s.send(200, "assignees", fixture("agents.csv")).counts())
	require.Contains(t, s.export("assignees"), `a-17,Inés Mora,available,6,"[""Payments"",""Shipping""]"`)
	require.Contains(t, s.export("assignees"), `a-18,Tom Reed,away,3,"[""Shipping""]"`)
	require.Equal(t, [4]int{1, 0, 0, 1}, s.send(200, "assignees", "id,groups\nA-17,\"shipping, payments\"\n").counts())
	errs := s.send(400, "assignees", fixture("agents.csv")+"a-18,Tom Reed,Payments,false,9\n").Errors
	require.Equal(t, 5, errs[0].Line)
	require.Contains(t, errs[0].Detail, `on line 4 too, with another "Capacity"`)
}

func TestTheLogTellsWhatAnImportCreatedAlreadyUnderWay(t *testing.T) {
	_, s := start(t)
	s.send(200, "tickets", fixture("freshdesk.csv"))
	s.send(200, "tickets", "id,status\n1044,closed\n")
	var born []string
	events := items[client.Event](s, "/v1/events")
	for i, e := range events {
		require.Equal(t, "import", e.Command)
		if i > 0 && e.Ticket != nil && e.Ticket.Version == 2 && events[i-1].Type == client.EventTicketCreated && e.RecordedAt.Equal(events[i-1].RecordedAt) {
			born = append(born, e.Ticket.ID+" "+string(e.Type))
		}
	}
	require.ElementsMatch(t, []string{"1041 ticket.assigned", "1042 ticket.parked", "1043 ticket.closed"}, born)
	require.Len(t, events, 2+2+4+3+1, "queues, holders, tickets, their steps, and the later close")
}

func TestRolesAndSizes(t *testing.T) {
	_, s := start(t)
	as := func(role string) space {
		return space{s.WithKey(rig.Must(s.CreateKey(t.Context(), client.Key{Name: role, Role: role})).Secret), t, s.id}
	}
	reader, writer := as("reader"), as("writer")
	large := numbered("id,notes", "%d,"+strings.Repeat("x", 100<<10), 20)
	reader.expect(403, "POST /v1/import/tickets", large)
	require.Equal(t, 20, writer.send(200, "tickets", large).Created)
	require.Equal(t, 21, strings.Count(reader.export("tickets"), "\n"))
	require.Contains(t, writer.expect(413, "POST /v1/import/tickets", strings.Repeat("x", 32<<20+1)), "32 MiB")
}
