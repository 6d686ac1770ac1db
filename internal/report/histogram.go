package report

import (
	"iter"
	"slices"
)

const (
	pageSize = 64
	// mostListed is where pages begin to cost less than sorting a list.
	mostListed = 96
)

// histogram counts by bin, from zeroBin up. Most rows have few durations, which it lists. It pages the rest.
// DDSketch's own stores sort or move their counts as they grow, which took most of a large report's time.
type histogram struct {
	listed []int16
	pages  []*[pageSize]int64
}

func (h *histogram) add(bin int, n int64) {
	if h.pages == nil {
		if n <= int64(mostListed-len(h.listed)) {
			for range n {
				h.listed = append(h.listed, int16(bin)) //nolint:gosec // None is above highestBin.
			}
			return
		}
		h.pages = make([]*[pageSize]int64, (highestBin-zeroBin)/pageSize+1)
		for _, listed := range h.listed {
			h.add(int(listed), 1)
		}
		h.listed = nil
	}
	place := bin - zeroBin
	page := &h.pages[place/pageSize]
	if *page == nil {
		*page = new([pageSize]int64)
	}
	(*page)[place%pageSize] += n
}

// all yields bins in order, with their counts. A bin may come more than once.
func (h *histogram) all() iter.Seq2[int, int64] {
	return func(yield func(int, int64) bool) {
		slices.Sort(h.listed)
		for _, bin := range h.listed {
			if !yield(int(bin), 1) {
				return
			}
		}
		for p, page := range h.pages {
			for i := 0; page != nil && i < pageSize; i++ {
				if page[i] > 0 && !yield(p*pageSize+i+zeroBin, page[i]) {
					return
				}
			}
		}
	}
}

// atRank returns the bin of the duration with that rank, counted from 1.
func (h *histogram) atRank(rank int64) int {
	for bin, n := range h.all() {
		if rank -= n; rank <= 0 {
			return bin
		}
	}
	return zeroBin
}
