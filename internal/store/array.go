package store

import (
	"encoding/binary"
	"time"

	"github.com/google/uuid"
	"github.com/lib/pq/oid"
)

// Arrays go to Postgres in its binary format. The text format of pq.Array would escape
// every quote of every JSON document, and Postgres would have to unescape them again.

func appendWord(out []byte, n int) []byte {
	return binary.BigEndian.AppendUint32(out, uint32(n)) //nolint:gosec // Sizes are far below 4 GiB, and -1 is null.
}

// endSized fills in the length of what was appended since start, which was just after a word left for that.
func endSized(out []byte, start int) []byte {
	appendWord(out[:start-4], len(out)-start)
	return out
}

const arrayHeaderBytes = 20

func appendArrayHeader(out []byte, element oid.Oid, length int) []byte {
	const dimensions, hasNulls, lowerBound = 1, 0, 1
	for _, word := range [...]int{dimensions, hasNulls, int(element), length, lowerBound} {
		out = appendWord(out, word)
	}
	return out
}

func appendTexts[T ~string](out []byte, values []T) []byte {
	out = appendArrayHeader(out, oid.T_text, len(values))
	for _, value := range values {
		out = append(appendWord(out, len(value)), value...)
	}
	return out
}

func texts[T ~string](values []T) []byte { return appendTexts(nil, values) }

func uuids(values []uuid.UUID) []byte {
	out := appendArrayHeader(make([]byte, 0, arrayHeaderBytes+20*len(values)), oid.T_uuid, len(values))
	for _, value := range values {
		out = append(appendWord(out, len(value)), value[:]...)
	}
	return out
}

// table is an array of one of the row types in sql/1_rows.sql. Its rows are
// written as add, then a call for each column after the workspace, then end.
type table struct {
	bytes []byte
	rows  int
	// start and columns are of the row being written.
	start, columns int
}

func (t *table) add(workspace WorkspaceID) *table {
	if t.rows == 0 {
		t.bytes = appendArrayHeader(t.bytes, oid.T_record, 0)
	}
	t.bytes = appendWord(t.bytes, 0)
	t.start, t.columns = len(t.bytes), 0
	t.bytes = appendWord(t.bytes, 0)
	t.bytes = appendWord(t.column(oid.T_int4, 4), int(workspace))
	return t
}

func (t *table) end() {
	appendWord(t.bytes[:t.start], t.columns)
	t.bytes, t.rows = endSized(t.bytes, t.start), t.rows+1
	appendArrayHeader(t.bytes[:0], oid.T_record, t.rows)
}

func (t *table) column(kind oid.Oid, size int) []byte {
	t.columns++
	return appendWord(appendWord(t.bytes, int(kind)), size)
}

// with adds a column whose value is appended in place.
func (t *table) with(kind oid.Oid, appendValue func([]byte) []byte) *table {
	t.bytes = t.column(kind, 0)
	start := len(t.bytes)
	t.bytes = endSized(appendValue(t.bytes), start)
	return t
}

func (t *table) null(kind oid.Oid) *table {
	t.bytes = t.column(kind, -1)
	return t
}

// text takes "" for null.
func (t *table) text(value string) *table {
	if value == "" {
		return t.null(oid.T_text)
	}
	t.bytes = append(t.column(oid.T_text, len(value)), value...)
	return t
}

func (t *table) uuid(value uuid.UUID) *table {
	t.bytes = append(t.column(oid.T_uuid, len(value)), value[:]...)
	return t
}

func (t *table) boolean(value bool) *table {
	if t.bytes = append(t.column(oid.T_bool, 1), 0); value {
		t.bytes[len(t.bytes)-1] = 1
	}
	return t
}

func (t *table) eightBytes(kind oid.Oid, value int64) *table {
	t.bytes = binary.BigEndian.AppendUint64(t.column(kind, 8), uint64(value)) //nolint:gosec // The format is two's complement.
	return t
}

func (t *table) bigint(value int64) *table { return t.eightBytes(oid.T_int8, value) }

func (t *table) time(value time.Time) *table {
	const epoch = 946_684_800_000_000 // Postgres counts microseconds from 2000.
	return t.eightBytes(oid.T_timestamptz, value.UnixMicro()-epoch)
}

// deadline takes the zero time for null.
func (t *table) deadline(value time.Time) *table {
	if value.IsZero() {
		return t.null(oid.T_timestamptz)
	}
	return t.time(value)
}

// joinTables returns the rows of several tables as one array. Postgres takes "record" for any row type of a user's.
func joinTables(tables []*table) []byte {
	if len(tables) == 1 && tables[0].rows > 0 {
		return tables[0].bytes
	}
	size, rows := arrayHeaderBytes, 0
	for _, t := range tables {
		size, rows = size+len(t.bytes), rows+t.rows
	}
	out := appendArrayHeader(make([]byte, 0, size), oid.T_record, rows)
	for _, t := range tables {
		out = append(out, t.bytes[min(arrayHeaderBytes, len(t.bytes)):]...)
	}
	return out
}
