// Package sheet reads CSV as people and spreadsheets save it, and the dates, numbers and names in its cells.
// It knows nothing of what the columns mean.
package sheet

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	separators = ",;\t|"
	// The header is looked for in this many lines, and bytes, from the top.
	maxPreambleLines = 50
	maxPreambleBytes = 256 << 10
)

// Error is a fault in the file.
type Error struct {
	Line   int
	Detail string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Detail) }

// Row is one record, with its cells exactly as the file has them.
type Row struct {
	// Line is where it starts, from 1.
	Line  int
	Cells []string
}

// Cell is empty beyond the end of a short row.
func (r Row) Cell(column int) string {
	if column < 0 || column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

func (r Row) filled() (n int) {
	for _, cell := range r.Cells {
		if Trim(cell) != "" {
			n++
		}
	}
	return n
}

// Reader gives the rows under a header, one at a time.
type Reader struct {
	// Header has its cells made Plain.
	Header Row
	// Footer is a closing line of totals that was passed over, once Next has given io.EOF.
	Footer *Row

	records *scanner
}

// CheckEncoding refuses a name that Open wouldn't know.
func CheckEncoding(name string) error {
	_, err := decoder(name)
	return err
}

func decoder(name string) (transform.Transformer, error) {
	if name == "" {
		return transform.Nop, nil
	}
	found, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("%q is not an encoding such as windows-1252, iso-8859-1, macintosh or utf-16le", name)
	}
	return found.NewDecoder(), nil
}

// Open finds the header and the separator: those under which known counts the most columns.
// The encoding applies to a file without a byte-order mark, and is UTF-8 if empty.
func Open(source io.Reader, encoding string, known func(header []string) int) (*Reader, error) {
	unmarked, err := decoder(encoding)
	if err != nil {
		return nil, err
	}
	raw := bufio.NewReader(source)
	if start, _ := raw.Peek(4); bytes.Equal(start, []byte("PK\x03\x04")) || bytes.Equal(start, []byte("\xd0\xcf\x11\xe0")) {
		return nil, &Error{1, "this is a workbook or an archive: open it in a spreadsheet and save it as CSV"}
	}
	text := bufio.NewReaderSize(transform.NewReader(raw, unicode.BOMOverride(unmarked)), maxPreambleBytes)
	top, err := text.Peek(maxPreambleBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if markup.Match(top) {
		return nil, &Error{1, "this is a workbook in XML or HTML: open it in a spreadsheet and save it as CSV"}
	}
	best, err := findHeader(top, known)
	if err != nil {
		return nil, err
	}
	if _, err := text.Discard(best.offset); err != nil {
		return nil, err
	}
	r := &Reader{records: &scanner{text: text, separator: best.separator, line: best.line}}
	if r.Header, err = r.records.next(); err != nil {
		return nil, err
	}
	for i, cell := range r.Header.Cells {
		r.Header.Cells[i] = Plain(cell)
	}
	for last := len(r.Header.Cells) - 1; last > 0 && r.Header.Cells[last] == ""; last-- {
		r.Header.Cells = r.Header.Cells[:last]
	}
	return r, nil
}

var markup = regexp.MustCompile(`(?i)^\s*<(\?xml|!doctype|html|table)\b`)

// candidate is a line that may be the header.
type candidate struct {
	offset, line  int
	separator     byte
	known, filled int
}

// beats compares with an earlier candidate. One known word is too little for a later line, as a row of data may hold
// one by chance, unless the earlier line is narrower and so a title.
func (c candidate) beats(earlier candidate) bool {
	switch wider := c.filled > earlier.filled; {
	case c.known == earlier.known:
		return wider && (c.line == earlier.line || earlier.filled == 1 || c.known == 0)
	case c.known == 1 && c.line != earlier.line && earlier.filled > 1:
		return wider && earlier.known == 0
	}
	return c.known > earlier.known
}

// findHeader tries each line by itself, so a stray quote in a title can't swallow the header.
func findHeader(top []byte, known func([]string) int) (best candidate, unreadable error) {
	text := bufio.NewReader(nil)
	for offset, line := 0, 1; offset < len(top) && line <= maxPreambleLines; line++ {
		for _, separator := range []byte(separators) {
			text.Reset(bytes.NewReader(top[offset:]))
			row, err := (&scanner{text: text, separator: separator, line: line}).next()
			if fault, ok := errors.AsType[*Error](err); ok && (fault.Detail == notText || fault.Detail == hasNUL) && best.known < 2 {
				return best, err
			} else if err != nil {
				unreadable = cmp.Or(unreadable, err)
			} else if c := (candidate{offset, line, separator, known(row.Cells), row.filled()}); c.filled > 0 && (best.line == 0 || c.beats(best)) {
				best = c
			}
		}
		end := bytes.IndexAny(top[offset:], "\r\n")
		if end < 0 {
			break
		}
		if offset += end + 1; bytes.HasPrefix(top[offset-1:], []byte("\r\n")) {
			offset++
		}
	}
	if best.line == 0 {
		return best, cmp.Or(unreadable, error(&Error{1, "the file is empty"}))
	}
	return best, nil
}

// Next passes over empty rows, repeats of the header as in joined exports, and a last line of totals. It ends with io.EOF.
func (r *Reader) Next() (Row, error) {
	for {
		row, err := r.records.next()
		if err != nil {
			return row, err
		}
		switch filled := row.filled(); {
		case filled == 0 || r.repeatsHeader(row):
		case r.isFooter(row, filled):
			r.Footer = cmp.Or(r.Footer, &row)
		case r.Footer != nil:
			return row, &Error{r.Footer.Line, "this looks like a line of totals, but rows follow it: delete it"}
		default:
			return row, r.checkWidth(row)
		}
	}
}

func (r *Reader) repeatsHeader(row Row) bool {
	for i, name := range r.Header.Cells {
		if !strings.EqualFold(Plain(row.Cell(i)), name) {
			return false
		}
	}
	return true
}

var (
	footerWords = regexp.MustCompile(`(?i)^(# |\x60{3}$|(grand |sub)?total(s|es)?( general| geral)?($|[: ])|(generated|exported|generado|exportado|gerado) |end of |\(?\d+ (rows?|records?|tickets?|filas|linhas|registros)\b)`)
	onlyNumber  = regexp.MustCompile(`^[\d., ]*$`)
)

// isFooter takes a row of a footer's words, with nothing beside them but numbers.
func (r *Reader) isFooter(row Row, filled int) bool {
	first := slices.IndexFunc(row.Cells, func(cell string) bool { return Trim(cell) != "" })
	return len(r.Header.Cells) > 1 && (filled == 1 || !slices.ContainsFunc(row.Cells[first+1:], func(cell string) bool { return !onlyNumber.MatchString(cell) })) &&
		footerWords.MatchString(Trim(row.Cells[first]))
}

func (r *Reader) checkWidth(row Row) error {
	for _, extra := range row.Cells[min(len(row.Cells), len(r.Header.Cells)):] {
		if Trim(extra) != "" {
			return &Error{row.Line, fmt.Sprintf("%.60q lies beyond the header's %d columns: put quotes around a value that contains %q",
				extra, len(r.Header.Cells), r.records.separator)}
		}
	}
	return nil
}
