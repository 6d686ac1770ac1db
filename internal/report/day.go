package report

import (
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"math/bits"
	"slices"
	"time"
)

// Quarter is the grain of the stored reports. Every zone in use starts its hours on one.
const Quarter = 15 * time.Minute

const (
	quartersInADay = 96
	// maxCount is far more than a quarter-hour can hold, and keeps a damaged cell from overflowing a sum.
	maxCount     = 1 << 40
	microsInADay = int64(24 * time.Hour / time.Microsecond)
)

// ErrDamaged means that a stored day can't be read.
var ErrDamaged = errors.New("a stored report is damaged")

// DayOf returns the day in UTC, counted from 1970, of a time in microseconds.
func DayOf(at int64) int64 {
	if at < 0 {
		at -= microsInADay - 1
	}
	return at / microsInADay
}

// Day is a tally for each quarter-hour of a day in UTC in which anything happened.
//
// Stored, it is a list of cells. All numbers are unsigned varints, and a list has its length first.
//
//	cell       quarter, length of the rest, a bit for each count that isn't 0, those counts, waits, [list of step and count by second], handling
//	durations  how many; if one, its value; if more, their sum (a float's bytes, reversed), the longest, and a list of step and count by bin
//
// A step is the rise from the key before, starting at -1. The seconds are there only with more than one wait.
type Day map[int64]*Tally

func (d Day) at(quarter int64) *Tally {
	if d[quarter] == nil {
		d[quarter] = &Tally{bySecond: map[int64]int64{}}
	}
	return d[quarter]
}

// Add takes a fact of the day.
func (d Day) Add(fact Fact) {
	d.at((fact.At - DayOf(fact.At)*microsInADay) / Quarter.Microseconds()).Add(fact)
}

// Merge adds a stored day.
func (d Day) Merge(stored []byte) error { return read(stored, d.at) }

// Encode returns the day as it is stored.
func (d Day) Encode() (out []byte) {
	var cell []byte
	for _, quarter := range slices.Sorted(maps.Keys(d)) {
		cell = d[quarter].encode(cell[:0])
		out = append(appendNumbers(out, quarter, int64(len(cell))), cell...)
	}
	return out
}

func appendNumbers(out []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		out = binary.AppendUvarint(out, uint64(n)) //nolint:gosec // None is negative.
	}
	return out
}

func appendCounts(out []byte, counts map[int64]int64) []byte {
	out = appendNumbers(out, int64(len(counts)))
	last := int64(zeroBin)
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		out, last = appendNumbers(out, key-last, counts[key]), key
	}
	return out
}

func (t *Tally) encode(out []byte) []byte {
	out = append(out, 0)
	present := len(out) - 1
	for i, n := range t.counts {
		if n > 0 {
			out[present] |= 1 << i
			out = appendNumbers(out, n)
		}
	}
	if out = t.wait.encode(out); t.wait.count > 1 {
		out = appendCounts(out, t.bySecond)
	}
	return t.handle.encode(out)
}

func (d *durations) encode(out []byte) []byte {
	switch out = appendNumbers(out, d.count); d.count {
	case 0:
		return out
	case 1:
		return appendNumbers(out, d.max)
	}
	counts := map[int64]int64{}
	for bin, n := range d.binned.all() {
		counts[int64(bin)] += n
	}
	return appendCounts(appendNumbers(binary.AppendUvarint(out, bits.ReverseBytes64(math.Float64bits(d.sum))), d.max), counts)
}

// reader gives zeros once it has failed. It moves an index, as moving a slice costs a write barrier for each number.
type reader struct {
	bytes  []byte
	at     int
	failed bool
}

func (r *reader) left() int64 { return int64(len(r.bytes) - r.at) }

func (r *reader) bits() uint64 {
	n, length := binary.Uvarint(r.bytes[r.at:])
	if length <= 0 {
		r.at, r.failed = len(r.bytes), true
		return 0
	}
	r.at += length
	return n
}

func (r *reader) number(most int64) int64 {
	// Most numbers take one byte.
	if r.at < len(r.bytes) {
		if n := int64(r.bytes[r.at]); n <= min(most, math.MaxInt8) {
			r.at++
			return n
		}
	}
	if n := r.bits(); n <= uint64(most) { //nolint:gosec // No limit is negative.
		return int64(n) //nolint:gosec // It is within the limit.
	}
	r.at, r.failed = len(r.bytes), true
	return 0
}

// counts reads a list, and returns the sum of its counts.
func (r *reader) counts(highest int64, add func(key, n int64)) (sum int64) {
	for left, key := r.number(r.left()), int64(zeroBin); left > 0 && !r.failed; left-- {
		key += r.number(highest - key)
		n := r.number(maxCount)
		add(key, n)
		sum += n
	}
	return sum
}

// highestBin bounds the memory that a damaged cell can ask for.
var highestBin = int64(bins.Index(math.MaxInt64))

// read adds each cell of a stored day to the tally that into gives for its quarter. It skips those that get nil.
func read(stored []byte, into func(quarter int64) *Tally) error {
	for day := (reader{bytes: stored}); day.left() > 0; {
		quarter, length := day.number(quartersInADay-1), day.number(math.MaxInt64)
		if day.failed || length > day.left() {
			return ErrDamaged
		}
		cell := reader{bytes: stored[day.at:][:length]}
		day.at += int(length)
		if tally := into(quarter); tally != nil {
			if cell.tally(tally); cell.failed || cell.left() > 0 {
				return ErrDamaged
			}
		}
	}
	return nil
}

func (r *reader) tally(t *Tally) {
	present := r.bits()
	for i := range t.counts {
		if present&(1<<i) != 0 {
			t.counts[i] += r.number(maxCount)
		}
	}
	if n := r.durations(t, Waited, &t.wait); n > 1 && r.counts(math.MaxInt64-1, t.addWaits) != n {
		r.failed = true
	}
	r.durations(t, Handled, &t.handle)
}

func (r *reader) durations(t *Tally, measure Measure, d *durations) (count int64) {
	switch count = r.number(maxCount); count {
	case 0:
	case 1:
		t.Add(Fact{Measure: measure, Micros: r.number(math.MaxInt64 - microsPerSecond)})
	default:
		sum := math.Float64frombits(bits.ReverseBytes64(r.bits()))
		d.count, d.sum = d.count+count, d.sum+sum
		d.max = max(d.max, r.number(math.MaxInt64))
		if r.counts(highestBin, func(bin, n int64) { d.binned.add(int(bin), n) }) != count || !(sum >= 0 && sum <= float64(count)*math.MaxInt64) {
			r.failed = true
		}
	}
	return count
}
