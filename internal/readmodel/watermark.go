package readmodel

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"

	"allot/internal/desk"
)

// Slot is one of the two places for a generation.
type Slot string

const (
	// Live is the generation that queries read.
	Live Slot = "live"
	// Next is the generation that a rebuild fills.
	Next Slot = "next"
)

// Watermark says how much of the log a generation holds.
type Watermark struct {
	Generation string
	desk.Position
	// Holes are the sequences, in order, of events that were dead-lettered.
	Holes []int64
	// Erasures is the number of the last erasure that the generation is known to be clean of.
	Erasures int64
	// Drops counts the dropped tickets that it has taken out.
	Drops int64
	// CompleteAt is when it last held the whole log, and ReadAt when this was
	// read. Both are on Redis's clock, so the nodes' clocks don't matter.
	CompleteAt, ReadAt time.Time

	Slot Slot

	nonce string
}

// Lag is how old the data may be.
func (w Watermark) Lag() time.Duration { return max(0, w.ReadAt.Sub(w.CompleteAt)) }

// IncompleteAfter returns the sequence before the first hole, if there is one.
func (w Watermark) IncompleteAfter() *int64 {
	if len(w.Holes) == 0 {
		return nil
	}
	return new(w.Holes[0] - 1)
}

// position is what a write compares before it applies.
func (w Watermark) position() string {
	text := fmt.Sprintf("%s %s %d %s", w.nonce, w.Generation, w.Sequence, w.EventID)
	for _, hole := range w.Holes {
		text += " " + strconv.FormatInt(hole, 10)
	}
	if text += " ."; w.Erasures > 0 {
		text += strconv.FormatInt(w.Erasures, 10)
	}
	if w.Drops > 0 {
		text += "-" + strconv.FormatInt(w.Drops, 10)
	}
	return text
}

func (w Watermark) encode() string {
	return w.position() + "\n" + strconv.FormatInt(w.CompleteAt.UnixMicro(), 10)
}

func parseWatermark(slot Slot, text string, now time.Time) (Watermark, error) {
	position, stamp, _ := strings.Cut(text, "\n")
	words := strings.Split(position, " ")
	if len(words) < 5 || strings.Trim(words[0]+words[1], "0123456789abcdef") != "" || words[0] == "" || words[1] == "" {
		return Watermark{}, ErrUnusable
	}
	w := Watermark{Slot: slot, nonce: words[0], Generation: words[1], ReadAt: now}
	// A part that doesn't parse fails the round trip below.
	w.Sequence, _ = strconv.ParseInt(words[2], 10, 64)
	w.EventID, _ = uuid.Parse(words[3])
	for _, word := range words[4 : len(words)-1] {
		hole, _ := strconv.ParseInt(word, 10, 64)
		w.Holes = append(w.Holes, hole)
	}
	erasures, drops, _ := strings.Cut(strings.TrimPrefix(words[len(words)-1], "."), "-")
	w.Erasures, _ = strconv.ParseInt(erasures, 10, 64)
	w.Drops, _ = strconv.ParseInt(drops, 10, 64)
	micros, _ := strconv.ParseInt(stamp, 10, 64)
	if w.CompleteAt = time.UnixMicro(micros).UTC(); w.Sequence < 0 || w.encode() != text {
		return Watermark{}, ErrUnusable
	}
	return w, nil
}

// readKeys returns the watermark and, from the same instant, the values of the keys.
func readKeys(ctx context.Context, client redis.Cmdable, k keys, slot Slot, keys ...string) (Watermark, []any, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	values, clock, err := getWithClock(ctx, client, append(keys, k.slot(slot)))
	if err != nil {
		return Watermark{}, nil, err
	}
	text, _ := values[len(keys)].(string)
	w, err := parseWatermark(slot, text, clock)
	return w, values[:len(keys)], err
}

// getWithClock reads the clock second, so that it can only overstate lag.
func getWithClock(ctx context.Context, client redis.Cmdable, keys []string) ([]any, time.Time, error) {
	if _, isCluster := client.(*redis.ClusterClient); isCluster {
		// No pipeline here: while the slot moves, go-redis can retry one of its commands on two servers at once.
		reply, err := getScript.Run(ctx, client, keys).Slice()
		if err != nil {
			return nil, time.Time{}, err
		}
		micros, _ := reply[len(keys)].(int64)
		return reply[:len(keys)], time.UnixMicro(micros), nil
	}
	pipeline := client.Pipeline()
	values, clock := pipeline.MGet(ctx, keys...), pipeline.Time(ctx)
	_, err := pipeline.Exec(ctx)
	return values.Val(), clock.Val(), err
}

// readReply splits the reply of a script that reads: watermark, time, "whole" and the rest.
func readReply(cmd *redis.Cmd) (Watermark, []string, error) {
	words, err := cmd.StringSlice()
	if err != nil {
		return Watermark{}, nil, err
	}
	micros, badClock := strconv.ParseInt(words[1], 10, 64)
	w, err := parseWatermark(Live, words[0], time.UnixMicro(micros))
	if err = errors.Join(err, badClock); err != nil {
		return w, nil, err
	}
	if len(words) < 3 {
		return w, nil, ErrDamaged
	}
	return w, words[3:], nil
}

// Watermark reads a slot's watermark, or fails with ErrUnusable.
func (m *Model) Watermark(ctx context.Context, slot Slot) (Watermark, error) {
	w, _, err := readKeys(ctx, m.client, m.keys(), slot)
	return w, err
}

// Fence voids every write that was prepared before it.
func (m *Model) Fence(ctx context.Context) error {
	return m.write(ctx, fenceScript, m.keys().bothSlots(), randomHex())
}

func randomHex() string {
	bytes := make([]byte, 5)
	_, _ = rand.Read(bytes) // It never fails.
	return hex.EncodeToString(bytes)
}

// Continues reports whether no fence or rebuild lies between an earlier watermark and this one, nor a restore to before it.
func (w Watermark) Continues(earlier Watermark) bool {
	return w.nonce == earlier.nonce && w.Generation == earlier.Generation && w.Sequence >= earlier.Sequence
}
