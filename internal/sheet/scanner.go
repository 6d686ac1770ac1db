package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

const (
	maxRowBytes = 8 << 20
	maxColumns  = 16_384

	notText = "this is not UTF-8: save the file as CSV UTF-8, or name its encoding, as in --encoding windows-1252"
	hasNUL  = "this has a NUL character: remove it, or if the file is UTF-16, say so with --encoding utf-16le"
)

// scanner splits text into records. encoding/csv won't do: it drops a carriage return inside quotes, doesn't end a line
// at one, has no limit on a record, and takes a quote within a cell only if it also lets an unclosed one swallow the file.
type scanner struct {
	text      *bufio.Reader
	separator byte
	line      int

	// cells has the record's cells one after another, and ends where each ends.
	cells []byte
	ends  []int
}

// place is where in a cell the scanner is.
type place int

const (
	atStart place = iota
	inBare
	inQuotes
	afterQuotes
)

func (s *scanner) next() (Row, error) {
	first, at, begin := s.line, atStart, 0
	s.cells, s.ends = s.cells[:0], s.ends[:0]
	for read := 0; ; read++ {
		c, err := s.text.ReadByte()
		switch {
		case err == nil:
		case !errors.Is(err, io.EOF) || read == 0:
			return Row{}, err
		case at == inQuotes:
			return Row{}, &Error{first, "a quote is opened and never closed"}
		default:
			return s.row(first)
		}
		if read > maxRowBytes || len(s.ends) > maxColumns {
			return Row{}, &Error{first, fmt.Sprintf("a row may have %d MiB and %d columns; is a quote left open?", maxRowBytes>>20, maxColumns)}
		}
		endsLine := c == '\n' || c == '\r' && !s.follows('\n')
		if endsLine {
			s.line++
		}
		switch {
		case at == inQuotes && c == '"' && !s.follows('"'):
			at = afterQuotes
		case at == inQuotes:
			if s.cells = append(s.cells, c); c == '"' {
				_, _ = s.text.Discard(1) // It has been peeked at.
			}
		case endsLine:
			return s.row(first)
		case c == '\r':
		case c == s.separator:
			at, begin, s.ends = atStart, len(s.cells), append(s.ends, len(s.cells))
		case at == afterQuotes && c == 0:
			return Row{}, &Error{first, hasNUL}
		case at == afterQuotes && c != ' ' && c != '\t':
			return Row{}, &Error{first, `text follows a closing quote: inside quotes, write a quote as ""`}
		case at == afterQuotes:
		case at == atStart && c == '"':
			at, s.cells = inQuotes, s.cells[:begin]
		default:
			if s.cells = append(s.cells, c); c != ' ' {
				at = inBare
			}
		}
	}
}

func (s *scanner) follows(c byte) bool {
	next, _ := s.text.Peek(1) // An error shows at the next read.
	return len(next) == 1 && next[0] == c
}

func (s *scanner) row(line int) (Row, error) {
	row, all, begin := Row{line, make([]string, 0, len(s.ends)+1)}, string(s.cells), 0
	for _, end := range append(s.ends, len(all)) {
		if cell := s.cells[begin:end]; !utf8.Valid(cell) {
			return Row{}, &Error{line, notText}
		} else if bytes.IndexByte(cell, 0) >= 0 {
			return Row{}, &Error{line, hasNUL}
		}
		row.Cells, begin = append(row.Cells, all[begin:end]), end
	}
	return row, nil
}
