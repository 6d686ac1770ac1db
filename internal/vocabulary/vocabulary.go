// Package vocabulary knows what helpdesks call our fields, statuses and priorities. The words are in words.txt.
package vocabulary

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

//go:embed words.txt
var words string

// Section is one part of the table.
type Section string

const (
	TicketHeaders    Section = "ticket headers"
	AssigneeHeaders  Section = "assignee headers"
	TicketStatuses   Section = "ticket statuses"
	AssigneeStatuses Section = "assignee statuses"
	Priorities       Section = "priorities"
	// PrioritiesOfGLPI come before Priorities in a file that has a header OfGLPI.
	PrioritiesOfGLPI Section = "priorities of GLPI"
	// Other has the kinds of word below.
	Other Section = "other"
)

const (
	// None stands for an empty cell.
	None = "none"
	// Several heads a column whose cells are lists.
	Several = "several"
	// OfGLPI is a header that no other helpdesk has.
	OfGLPI = "glpi"
)

// Meaning is one of our words.
type Meaning struct {
	Ours string
	// Rank is lower for the better of two words for it.
	Rank int
}

var table = sync.OnceValue(func() map[Section]map[string][]Meaning {
	var (
		all     = map[Section]map[string][]Meaning{}
		section Section
		rank    int
	)
	for line := range strings.Lines(words) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
			section = Section(strings.Trim(line, "[]"))
			all[section] = map[string][]Meaning{}
		} else if ours, theirs, found := strings.Cut(line, ":"); found && line[0] != '#' {
			for word := range strings.SplitSeq(theirs, ",") {
				rank++
				all[section][Key(word)] = append(all[section][Key(word)], Meaning{ours, rank})
			}
		}
	}
	return all
})

// Key is what is left of a word without its letter case, accents, spaces and punctuation. Of punctuation alone, all is left.
func Key(word string) string {
	key := strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(word))
	if key == "" {
		return strings.TrimSpace(word)
	}
	return key
}

// Meanings lists what a word may stand for. A header may have two, as a name that must also serve as the id.
func (s Section) Meanings(word string) []Meaning { return table()[s][Key(word)] }

// Means reports whether the word stands for ours.
func (s Section) Means(word, ours string) bool {
	return slices.ContainsFunc(s.Meanings(word), func(m Meaning) bool { return m.Ours == ours })
}

// numbered is the number in "3 - Moderate" or "High (2)". By itself it says nothing: helpdesks count in both directions.
var numbered = regexp.MustCompile(`^[Pp]?\d+\s*[-–.:)]?\s*|\s*\([Pp]?\d+\)$`)

// Value returns our word for a status or a priority, or "".
func (s Section) Value(word string) string {
	found := s.Meanings(word)
	if found == nil {
		found = s.Meanings(numbered.ReplaceAllString(word, ""))
	}
	if found == nil {
		return ""
	}
	return found[0].Ours
}

// Ours lists our words in the section, in the table's order.
func (s Section) Ours() (ours []string) {
	var all []Meaning
	for _, meanings := range table()[s] {
		all = append(all, meanings...)
	}
	slices.SortFunc(all, func(a, b Meaning) int { return a.Rank - b.Rank })
	for _, m := range all {
		if !slices.Contains(ours, m.Ours) {
			ours = append(ours, m.Ours)
		}
	}
	return ours
}
