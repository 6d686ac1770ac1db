package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"allot/internal/desk"
	reports "allot/internal/report"
)

// idCell quotes an id that a terminal would act on or hide, or that could be taken for another cell.
func idCell(id desk.ID) string {
	text := string(id)
	if quoted := strconv.Quote(text); quoted[1:len(quoted)-1] != text || strings.HasPrefix(text, "(") || strings.TrimSpace(text) != text {
		return quoted
	}
	return cmp.Or(text, "(none)")
}

// roughly gives seconds in the unit that suits them.
func roughly(seconds float64) string {
	switch {
	case seconds >= 48*3600:
		return fmt.Sprintf("%.1f d", seconds/86400)
	case seconds >= 2*3600:
		return fmt.Sprintf("%.1f h", seconds/3600)
	case seconds >= 120:
		return fmt.Sprintf("%.1f min", seconds/60)
	}
	return fmt.Sprintf("%.1f s", seconds)
}

// secondsCells are the mean, p50, p90 and max.
func secondsCells(s *reports.Seconds) []string {
	if s == nil {
		return []string{"-", "-", "-", "-"}
	}
	return []string{roughly(s.Mean), roughly(s.P50), roughly(s.P90), roughly(s.Max)}
}

func shareCell(share *float64) string {
	if share == nil {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100**share)
}
