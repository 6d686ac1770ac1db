package report

import (
	"encoding/hex"
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// golden is sampleDay as format 2 stores it. Stored data must open whole, so it may not change.
const golden = "002d7f0102030405060705c1d6dfb585881080c8ceb40d0400010101ff0602cd010105010101013b010101d31b01005f070000018095f52a"

func sampleDay() Day {
	day := Day{}
	for measure := Created; measure < Waited; measure++ {
		for range measure + 1 {
			day.Add(Fact{Measure: measure})
		}
	}
	for _, micros := range []int64{0, 1, 60_000_000, 60_000_001, 3_600_000_000} {
		day.Add(Fact{Measure: Waited, Micros: micros})
	}
	day.Add(Fact{Measure: Handled, At: microsInADay - 1, Micros: 90_000_000})
	return day
}

// rowsOf reads parts of the day before 1970.
func rowsOf(interval Interval, within int64, parts ...[]byte) ([]Row, error) {
	table := NewTable(Question{From: new(time.Unix(-86400, 0)), To: new(time.Unix(0, 0)), Interval: interval, Zone: time.UTC, Within: within})
	for _, part := range parts {
		if err := table.Add(-1, "q", part); err != nil {
			return nil, err
		}
	}
	return table.Rows(), nil
}

func TestTheStoredFormIsFixed(t *testing.T) {
	require.Equal(t, golden, hex.EncodeToString(sampleDay().Encode()))
	stored, err := hex.DecodeString(golden)
	require.NoError(t, err)
	rows, err := rowsOf(Total, 60, stored)
	require.NoError(t, err)
	require.InEpsilon(t, 60, rows[0].WaitSeconds.P50, 0.01)
	require.Equal(t, Figures{
		Created: 1, Closed: 2, Offers: 3, Declined: 4, Expired: 5, Overdue: 6, Assigned: 7, ServiceLevel: new(0.6),
		WaitSeconds: &Seconds{744, rows[0].WaitSeconds.P50, 3600, 3600}, HandleSeconds: &Seconds{90, 90, 90, 90},
	}, rows[0].Figures)
}

func TestStoringFactsInAnyStepsAndPartsChangesNoFigure(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0)) //nolint:gosec // It must repeat.
		within, quarters := r.Int64N(100), 1+r.Int64N(quartersInADay)
		direct, whole, parts := Tally{Within: within}, Day{}, [][]byte{nil}
		for range 1 + r.IntN(8) {
			step := Day{}
			for range 1 + r.IntN(1<<r.IntN(8)) {
				// Sums stay below 2^53, so they are exact in any order.
				micros := []int64{0, within * microsPerSecond, within*microsPerSecond + 1, int64(math.Pow(1e12, r.Float64()))}[min(3, r.IntN(8))]
				fact := Fact{Measure: min(Measure(r.IntN(12)), Waited+Measure(r.IntN(2))), At: -1 - r.Int64N(quarters*Quarter.Microseconds()), Micros: micros}
				step.Add(fact)
				whole.Add(fact)
				direct.Add(fact)
			}
			if r.IntN(3) == 0 {
				parts = append(parts, nil)
			}
			require.NoError(t, step.Merge(parts[len(parts)-1]))
			parts[len(parts)-1] = step.Encode()
		}
		rows, err := rowsOf(Total, within, parts...)
		require.NoError(t, err)
		require.Equal(t, direct.Figures(), rows[0].Figures, "seed %d", seed)
		merged := Day{}
		for _, part := range parts {
			require.NoError(t, merged.Merge(part))
		}
		require.Equal(t, whole.Encode(), merged.Encode(), "seed %d", seed)
	}
}

func TestADayThatIsCutShortIsDamaged(t *testing.T) {
	day := sampleDay()
	delete(day, quartersInADay-1)
	for stored := day.Encode(); len(stored) > 1; {
		stored = stored[:len(stored)-1]
		require.ErrorIs(t, Day{}.Merge(stored), ErrDamaged, "%x", stored)
	}
}

// Any bytes are refused, or give figures that can be served and stored again.
func FuzzStoredDay(f *testing.F) {
	f.Add(sampleDay().Encode())
	f.Add([]byte("\x00\x0a\x00\x00\x02\xff\xf0\x03\x01\x01\x01\x02"))                                 // The sum is not a number.
	f.Add([]byte("\x00\x0c\x01\xff\xff\xff\xff\xff\xff\xff\xff\x7f\x00\x00\x00\x04\x01\x01\x00\x00")) // A count overflows.
	f.Fuzz(func(t *testing.T, stored []byte) {
		day := Day{}
		rows, err := rowsOf(Hour, DefaultWithin, stored)
		if require.Equal(t, err, day.Merge(stored)); err != nil {
			require.ErrorIs(t, err, ErrDamaged)
			return
		}
		served, err := json.Marshal(rows)
		require.NoError(t, err)
		require.NotRegexp(t, `:-`, string(served))
		again, first := Day{}, day.Encode()
		if again.Merge(first) == nil { // Cells of one quarter may add up to more than one may hold.
			require.Equal(t, first, again.Encode())
		}
	})
}
