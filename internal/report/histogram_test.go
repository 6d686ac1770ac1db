package report

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAHistogramRanksAsASortedListDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{2, mostListed, mostListed + 1, 1000} {
		var h histogram
		plain := []int{int(highestBin), zeroBin}
		h.add(plain[0], 1)
		h.add(plain[1], 1)
		for len(plain) < size {
			bin, n := 800+random.IntN(200), min(1+random.IntN(3), size-len(plain))
			h.add(bin, int64(n))
			plain = append(plain, slices.Repeat([]int{bin}, n)...)
		}
		slices.Sort(plain)
		for i, bin := range plain {
			require.Equal(t, bin, h.atRank(int64(i+1)), "rank %d of %d", i+1, size)
		}
	}
}
