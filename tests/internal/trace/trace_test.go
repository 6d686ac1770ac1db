package trace

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"allot/tests/internal/client"
)

const (
	header = "at,ticket,team,priority,state,assignee\n"
	first  = "2024-02-01T09:30:00Z,T-1,Billing,high,assigned,José 1\n"
	second = "2024-02-01T09:40:00Z,T-2,,low,assigned,José 1\n"
	third  = "2024-02-01T09:50:00Z,T-1,Billing,high,closed,\n"
	clean  = header + first + second + third
)

func requireClean(t *testing.T, got Trace, err error) {
	t.Helper()
	require.NoError(t, err)
	for i := range got.Rows {
		got.Rows[i].Line = 0
	}
	at := func(minute int) time.Time { return time.Date(2024, 2, 1, 9, minute, 0, 0, time.UTC) }
	require.Equal(t, Trace{
		Rows: []Row{
			{At: at(30), Ticket: "T-1", Team: "Billing", Priority: client.High, State: client.Assigned, Assignee: "José 1"},
			{At: at(40), Ticket: "T-2", Priority: client.Low, State: client.Assigned, Assignee: "José 1"},
			{At: at(50), Ticket: "T-1", Team: "Billing", Priority: client.High, State: client.Closed},
		},
		Tickets: []string{"T-1", "T-2"}, Assignees: []string{"José 1"}, Teams: []string{"Billing"},
	}, got)
	require.Equal(t, map[string]int{"José 1": 2}, got.Peaks())
}

func TestFilesAsPeopleSaveThemReadTheSame(t *testing.T) {
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replace(",", "\t"))
	require.NoError(t, err)
	for name, text := range map[string]string{
		"clean":             clean,
		"BOM and CRLF":      "\ufeff" + replace("\n", "\r\n"),
		"CR":                replace("\n", "\r"),
		"UTF-16 with tabs":  utf16,
		"semicolons":        "sep=;\n" + replace(",", ";"),
		"title rows":        "Ticket \"history\n\nExported today,,,\n" + clean,
		"empty rows":        replace("\n", "\n,,,,,\n\n"),
		"spaces and quotes": replace(",Billing,", ` , "Billing", `),
		"letter case":       replace("ticket", "Ticket", "assigned", "ASSIGNED", "high", "High"),
		"extra column":      "note," + strings.TrimSuffix(replace("\n", "\nx,"), "x,"),
		"trailing commas":   header + strings.ReplaceAll(first+second+third, "\n", ",,\n"),
		"short row":         replace("closed,", "closed"),
		"holder kept":       replace("closed,", "closed,Bo"),
		"joined exports":    header + first + header + second + third,
		"grouped by ticket": header + first + third + second,
		"invisible changes": strings.Replace(clean, "José 1", "Jose\u0301\u00a0 1", 1),
		"names in any case": header + first + strings.Replace(second, "José", "JOSÉ", 1) + strings.Replace(third, "Billing", "billing", 1),
		"month names":       replace("2024-02-01T", "1 Feb 2024 "),
		"no zone":           replace("T09", " 9", ":00Z", ""),
		"offset":            replace("T09", " 11", ":00Z", ":00.000+02"),
	} {
		t.Run(name, func(t *testing.T) {
			got, err := Read(strings.NewReader(text), Options{})
			requireClean(t, got, err)
		})
	}
}

func TestErrorsNameTheLineAndTheValue(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "the file is empty",
		header:                                 "no rows",
		first + second:                         "has no column at or ticket",
		"at,ticket,status,assignee\n":          `line 1: the header "at,ticket,status,assignee" has no column state`,
		"at,ticket,state,State,assignee\n":     "line 1: the header has two columns named state",
		"Title\n\n" + clean + "Later\n":        `line 7: at "Later"`,
		"Title\n" + clean + `2024-03-01,"T-3`:  "line 6: a quote is opened and never closed",
		header + "01/02/2024,T-1,,,open,":      `line 2: at "01/02/2024" may have the day or the month first`,
		header + "2024-02-01,T-1,,,pending,":   `line 2: state "pending" is not one of [open assigned parked closed]`,
		header + "2024-02-01,T-1,,P1,open,":    `line 2: priority "P1"`,
		header + "2024-02-01,,,,open,":         "line 2: ticket is empty",
		header + "2024-02-01,T-1,,,assigned,":  `line 2: ticket "T-1" is assigned, but assignee is empty`,
		header + "2024-02-01,Jos\xe9,,,open,":  "is not UTF-8",
		header + "2024-02-01,T\x011,,,open,":   `line 2: ticket "T\x011" must not contain control characters`,
		header + "2024-02-01,T,,,assigned,A,B": `line 2: "B" lies beyond the header's 6 columns`,
		header + third + first:                 `line 3: at "2024-02-01T09:30:00Z" is earlier than line 2 of ticket "T-1"`,
	} {
		_, err := Read(strings.NewReader(text), Options{})
		require.ErrorContains(t, err, want, "%q", text)
	}
}

func TestGzipIsReadWholeOrNotAtAll(t *testing.T) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write([]byte(clean))
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	path := filepath.Join(t.TempDir(), "trace.csv.GZ")

	require.NoError(t, os.WriteFile(path, packed.Bytes(), 0o600))
	got, err := Open(path, Options{})
	requireClean(t, got, err)

	require.NoError(t, os.WriteFile(path, packed.Bytes()[:packed.Len()-12], 0o600))
	_, err = Open(path, Options{})
	require.ErrorContains(t, err, "cannot be read to its end")
}
