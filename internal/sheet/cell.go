package sheet

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

func isBlank(r rune) bool { return unicode.IsSpace(r) || isInvisible(r) }

// isInvisible leaves out the joiners, which some scripts spell with.
func isInvisible(r rune) bool {
	return r == '\ufeff' || r == '\u200b' || r == '\u2060' || r == '\u200e' || r == '\u200f' || r == '\u00ad' || r == '\x1a'
}

// Trim removes spaces of every kind from both ends, and the ="…" that keeps a spreadsheet from taking a cell for a number.
func Trim(cell string) string {
	cell = strings.TrimFunc(cell, isBlank)
	if len(cell) >= 3 && strings.HasPrefix(cell, `="`) && strings.IndexByte(cell[2:], '"') == len(cell)-3 {
		return strings.TrimFunc(cell[2:len(cell)-1], isBlank)
	}
	return cell
}

// Plain removes the differences that no reader can see: kinds and runs of spaces, and how accents are encoded.
func Plain(cell string) string {
	visible := strings.Map(func(r rune) rune {
		if isInvisible(r) {
			return -1
		}
		return r
	}, Trim(cell))
	return norm.NFC.String(strings.Join(strings.Fields(visible), " "))
}

var (
	spacedDigits  = regexp.MustCompile(`^\d{1,3}( \d{3})+$`)
	groupedDigits = regexp.MustCompile(`^[1-9]\d{0,2}([ ,.'’]\d{3})+$`)
	wholeDecimal  = regexp.MustCompile(`^(\+?\d+)[.,]00?$`)
	scientific    = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+\d\d$`)
)

// ID is Plain, and gives a whole number back its digits: without spaces between its thousands, or a fraction of zero.
func ID(cell string) (string, error) {
	id := Plain(cell)
	switch {
	case id == "" || id[0] < '0' || id[0] > '9':
	case spacedDigits.MatchString(id):
		return strings.ReplaceAll(id, " ", ""), nil
	case strings.HasSuffix(id, ".0") && wholeDecimal.MatchString(id):
		return strings.TrimSuffix(id, ".0"), nil
	case scientific.MatchString(id):
		return "", fmt.Errorf("%q is a number that a spreadsheet has rounded: export the file again, or format the column as text", id)
	}
	return id, nil
}

// LooksFormatted reports whether a cell may be a number that a spreadsheet has dressed up, as 2,553 or 2553.0.
func LooksFormatted(cell string) bool {
	id := Trim(cell)
	return strings.ContainsAny(id, ",.'’") && (groupedDigits.MatchString(id) || wholeDecimal.MatchString(id))
}

// Whole reads a whole number, with or without a mark between its thousands or a fraction of zero.
func Whole(cell string) (int64, error) {
	text := norm.NFKC.String(Plain(cell))
	if part := wholeDecimal.FindStringSubmatch(text); part != nil {
		text = part[1]
	} else if groupedDigits.MatchString(text) {
		if strings.HasSuffix(text, ".000") || strings.HasSuffix(text, ",000") {
			return 0, fmt.Errorf("%q may have thousands or decimals: write it with digits alone", text)
		}
		text = strings.NewReplacer(" ", "", ",", "", ".", "", "'", "", "’", "").Replace(text)
	}
	// A spreadsheet shows six digits of a number in this form, so a larger one may have been rounded.
	if n, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64); err == nil && scientific.MatchString(text) && n < 1e6 && n == math.Trunc(n) {
		return int64(n), nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%.60q is not a whole number", cell)
	}
	return n, nil
}

// Names gives names that differ only in letter case one spelling: the first that it was given. The zero value is ready.
type Names struct {
	exact  map[string]bool
	folded map[string]string
}

func fold(name string) string { return cases.Fold().String(Plain(name)) }

// Add makes a spelling stand for itself, even beside another that differs only in case.
func (n *Names) Add(name string) {
	if n.exact == nil {
		n.exact, n.folded = map[string]bool{}, map[string]string{}
	}
	name = strings.Clone(name) // A cell would keep its whole row in memory.
	n.exact[name] = true
	if key := fold(name); n.folded[key] == "" {
		n.folded[key] = name
	}
}

// Has reports whether the name is known in any spelling.
func (n *Names) Has(name string) bool { return n.exact[name] || n.folded[fold(name)] != "" }

// Spell returns a name's one spelling.
func (n *Names) Spell(name string) string {
	if name == "" || n.exact[name] {
		return name
	}
	if first := n.folded[fold(name)]; first != "" {
		return first
	}
	n.Add(name)
	return name
}

var (
	// plainInteger is a number that a spreadsheet shows and saves as it was.
	plainInteger = regexp.MustCompile(`^(0|[1-9]\d{0,10})$`)
	valueLike    = regexp.MustCompile(`(?i)^([$€£(]?[.,]?\d[\d\s.,:/%)-]*(e[+-]?\d+|[ap]m)?|true|false|(\d\d?[ /-])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[ /-]?\d+|\d\d?[ /-](jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))$`)
)

// Guard puts an apostrophe before text that a spreadsheet would run as a formula, or change into a number or a date.
// Empty text becomes a lone apostrophe, which tells it from no text.
func Guard(text string) string {
	first, _ := utf8.DecodeRuneInString(text)
	if text == "" || isBlank(first) || strings.ContainsRune("'=+-@＝＋－＠", first) || valueLike.MatchString(text) && !plainInteger.MatchString(text) {
		return "'" + text
	}
	return text
}

// Unguard undoes Guard.
func Unguard(cell string) string { return strings.TrimPrefix(cell, "'") }

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Lines is Trim for free text. It also makes line ends and accents the same, whatever saved the file.
func Lines(cell string) string { return norm.NFC.String(lineEnds.Replace(Trim(cell))) }
