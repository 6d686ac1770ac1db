package store

import (
	"encoding/binary"
	"time"

	"github.com/google/uuid"
	"github.com/lib/pq/oid"
)

// array encodes one column of rows in Postgres's binary array format. The text
// format of pq.Array would escape every quote of every JSON document, and
// Postgres would have to unescape them again.
func array[R any](element oid.Oid, rows []R, appendValue func([]byte, R) []byte) []byte {
	const dimensions, hasNulls, lowerBound = 1, 0, 1
	out := make([]byte, 0, 20+24*len(rows))
	for _, word := range [...]int{dimensions, hasNulls, int(element), len(rows), lowerBound} {
		out = binary.BigEndian.AppendUint32(out, uint32(word)) //nolint:gosec // All are small and positive.
	}
	for i, row := range rows {
		start := len(out) + 4
		out = appendValue(append(out, 0, 0, 0, 0), row)
		binary.BigEndian.PutUint32(out[start-4:], uint32(len(out)-start)) //nolint:gosec // A value is far below 4 GiB.
		if i == 0 && len(out)*len(rows) > 2*cap(out) {
			// Values of one column are alike in size, so grow once.
			out = append(make([]byte, 0, min(len(out)*len(rows)*9/8, 1<<20)), out...)
		}
	}
	return out
}

func texts[R any, T ~string | ~[]byte](rows []R, value func(R) T) []byte {
	return array(oid.T_text, rows, func(out []byte, row R) []byte { return append(out, value(row)...) })
}

func uuids[R any](rows []R, value func(R) uuid.UUID) []byte {
	return array(oid.T_uuid, rows, func(out []byte, row R) []byte {
		id := value(row)
		return append(out, id[:]...)
	})
}

func booleans[R any](rows []R, value func(R) bool) []byte {
	return array(oid.T_bool, rows, func(out []byte, row R) []byte {
		if value(row) {
			return append(out, 1)
		}
		return append(out, 0)
	})
}

func bigints[R any](rows []R, value func(R) int64) []byte {
	return array(oid.T_int8, rows, func(out []byte, row R) []byte { return appendInt(out, value(row)) })
}

func timestamps[R any](rows []R, value func(R) time.Time) []byte {
	const epoch = 946_684_800_000_000 // Postgres counts microseconds from 2000.
	return array(oid.T_timestamptz, rows, func(out []byte, row R) []byte { return appendInt(out, value(row).UnixMicro()-epoch) })
}

func appendInt(out []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(out, uint64(n)) //nolint:gosec // The format is two's complement.
}

func itself[T any](value T) T { return value }
