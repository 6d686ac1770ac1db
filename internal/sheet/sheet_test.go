package sheet

import (
	"encoding/csv"
	"errors"
	"io"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

var spellings = []string{
	"2025-03-04T15:30:00Z", "2025-03-04 16:30", "2025/3/4 16:30:00", "2025-03-04t10:30:00.000-0500", "2025-03-04 15:30 UTC", "2025-03-04 12:30 GMT-3",
	"04/03/2025 16:30", "4.3.2025, 16.30", "04-03-25 4:30 pm", "4/3/2025 4:30 p. m.", "04/03/2025 às 16h30", "16:30 04/03/2025", "2025-03-04 16:30 CET",
	"04/Mar/25 4:30 PM", "Tuesday, March 4th, 2025 at 4:30PM", "Tue, 04 Mar 2025 15:30:00 +0000", "Tue Mar  4 16:30:00 2025", "mar., 4 mar. 2025 16:30",
	"martes, 4 de marzo de 2025, 16:30", "terça-feira, 4 de março de 2025 16:30", "Tue Mar 04 2025 16:30:00 GMT+0100 (Central European Standard Time)",
	"20250304T153000Z", "45720.6875", "1741102200", "1741102200000",
}

func read(cell string, order Order) (time.Time, error) {
	zone, _ := time.LoadLocation("Europe/Madrid")
	d, err := ParseDate(cell)
	if err != nil {
		return time.Time{}, err
	}
	return d.Time(order, zone)
}

func TestDates(t *testing.T) {
	want := map[string]string{
		"1 ago 99": "1999-07-31 22:00:00", "5/5/2025 12:00 AM": "2025-05-04 22:00:00", "2025-03-30 02:30": "2025-03-30 01:00:00",
		"2025-10-26 02:30": "2025-10-26 00:30:00", "2025-10-26 02:30 CET": "2025-10-26 01:30:00",
	}
	for _, cell := range spellings {
		want[cell] = "2025-03-04 15:30:00"
	}
	for cell, moment := range want {
		at, err := read(cell, DayFirst)
		require.NoError(t, err)
		require.Equal(t, moment, at.Format(time.DateTime), cell)
	}
	for _, cell := range []string{
		"", "soon", "04/03/2025", "30/02/2025", "13/13/2025", "March 2025", "4 March", "2025-03-04 25:00", "2025-03-04 13:00 PM", "2025-03-04 10:00 EST",
		"2025-03-04 10:00 +99", "2025-03-04 10:00 [Asia/Tokyo]", "4/3/202", "2025", "2025-03-04 10:00 11:00",
	} {
		_, err := read(cell, "")
		require.Error(t, err, cell)
	}
}

func FuzzDate(f *testing.F) {
	for i, cell := range spellings {
		f.Add(cell, int64(i)<<26)
	}
	f.Fuzz(func(t *testing.T, cell string, seconds int64) {
		if d, err := ParseDate(cell); err == nil {
			dayFirst, dayErr := d.Time(DayFirst, time.UTC)
			monthFirst, monthErr := d.Time(MonthFirst, time.UTC)
			if dayErr == nil && monthErr == nil {
				require.Equal(t, d.Ambiguous(), !dayFirst.Equal(monthFirst))
			}
		}
		want := time.Unix(seconds&(1<<31-1), 0).UTC()
		for layout, order := range map[string]Order{"2/1/06 15:04:05": DayFirst, "01-02-2006 3:04:05 PM": MonthFirst, time.RFC1123Z: "", time.ANSIC: ""} {
			d, err := ParseDate(want.Format(layout))
			require.NoError(t, err)
			got, err := d.Time(order, time.UTC)
			require.NoError(t, err)
			require.Equal(t, want, got, layout)
		}
	})
}

func readAll(file string) (rows []Row, _ error) {
	r, err := Open(strings.NewReader(file), "", func(header []string) int { return strings.Count("|"+strings.Join(header, "||")+"|", "|id|") })
	for err == nil {
		var row Row
		if row, err = r.Next(); err == nil {
			rows = append(rows, row)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return rows, err
}

// FuzzReader takes its input as a file, which gives rows or a fault with a line, and then as a cell, which comes back exactly.
func FuzzReader(f *testing.F) {
	for _, seed := range []string{"", "id;a\r1;\"x\r\ny\"\r", "Title \"\n\nid\tb\n1\t5\" disk\n", "\xff\xfei\x00d\x00", "id,a\n\"open", "=1", "'", " \"x\" "} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rows, err := readAll(text)
		if err != nil {
			fault, ok := errors.AsType[*Error](err)
			require.True(t, ok, err)
			require.Positive(t, fault.Line)
		}
		for i, row := range rows {
			require.True(t, utf8.ValidString(strings.Join(row.Cells, ",")))
			require.True(t, i == 0 || row.Line > rows[i-1].Line)
		}
		if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			return
		}
		var file strings.Builder
		require.NoError(t, csv.NewWriter(&file).WriteAll([][]string{{"id", "text"}, {"1", Guard(text)}}))
		rows, err = readAll(file.String())
		require.NoError(t, err)
		require.Len(t, rows, 1)
		require.Equal(t, text, Unguard(rows[0].Cell(1)))
		require.NotRegexp(t, `^\s*[=+@-]`, rows[0].Cell(1))
	})
}
