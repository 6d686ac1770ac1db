package trace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"allot/tests/internal/client"
)

// MaxIDLength leaves room, within the API's 128 characters, for the prefix of a run.
const MaxIDLength = 112

var (
	states     = []client.TicketStatus{client.Open, client.Assigned, client.Parked, client.Closed}
	priorities = []client.Priority{client.Low, client.Normal, client.High, client.Urgent}
)

func parseRow(c cells) (Row, error) {
	row := Row{Ticket: plain(c.ticket), Team: plain(c.team)}
	var atErr, stateErr, priorityErr error
	row.At, atErr = parseTime(c.at)
	row.State, stateErr = oneOf("state", c.state, states)
	if c.priority != "" {
		row.Priority, priorityErr = oneOf("priority", c.priority, priorities)
	}
	// Exports often keep the last holder on a parked or closed ticket.
	if row.State == client.Assigned {
		row.Assignee = plain(c.assignee)
	}
	if err := cmp.Or(atErr, stateErr, priorityErr, checkID("ticket", row.Ticket), checkID("team", row.Team), checkID("assignee", row.Assignee)); err != nil {
		return Row{}, err
	}
	switch {
	case row.Ticket == "":
		return Row{}, errors.New("ticket is empty")
	case row.State == client.Assigned && row.Assignee == "":
		return Row{}, fmt.Errorf("ticket %q is assigned, but assignee is empty", row.Ticket)
	}
	return row, nil
}

// plain removes differences that no reader can see: kinds and runs of spaces, and how accents are encoded.
func plain(id string) string { return norm.NFC.String(strings.Join(strings.Fields(id), " ")) }

func oneOf[T ~string](column, value string, allowed []T) (T, error) {
	if lower := T(strings.ToLower(value)); slices.Contains(allowed, lower) {
		return lower, nil
	}
	return "", fmt.Errorf("%s %q is not one of %v", column, value, allowed)
}

func checkID(column, id string) error {
	switch {
	case strings.ContainsRune(id, utf8.RuneError):
		return fmt.Errorf("%s %q is not UTF-8: save the file as CSV UTF-8", column, id)
	case strings.ContainsFunc(id, unicode.IsControl):
		return fmt.Errorf("%s %q has a control character", column, id)
	case utf8.RuneCountInString(id) > MaxIDLength:
		return fmt.Errorf("%s %q is longer than %d characters", column, id, MaxIDLength)
	}
	return nil
}

// timeLayouts all start with the year, as 01/02/2024 is two different days.
var timeLayouts = func() (layouts []string) {
	for _, date := range []string{"2006-1-2", "2006/1/2"} {
		for _, clock := range []string{"T15:04:05", " 15:04:05", "T15:04", " 15:04"} {
			for _, zone := range []string{"Z07:00", "", "Z0700", "Z07", " Z07:00", " Z0700", " UTC"} {
				layouts = append(layouts, date+clock+zone)
			}
		}
		layouts = append(layouts, date)
	}
	return layouts
}()

func parseTime(value string) (time.Time, error) {
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, strings.ToUpper(value)); err == nil {
			return at.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("at %q is not a time with the year first, like 2024-02-01T09:30:00Z or 2024-02-01 09:30", value)
}
