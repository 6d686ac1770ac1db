package readmodel

import (
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"allot/internal/desk"
	"allot/internal/fields"
)

// A workspace's keys start with "allot:{IDENTITY:WORKSPACE}:FORMAT:". The part in braces is a hash
// tag, so they share one slot of a Redis Cluster, and a script can change them together. After that:
//
//	live, next      watermarks: "nonce generation sequence event-id holes .erasures-drops\ncomplete-at", or "dirty"
//	hold            exists while a repair has the live watermark stand still
//	tidy            names the live generation while no other is known to have left keys behind
//	GEN:KIND:ID     "checksum revision score\tindex\tindex\n", then the JSON that is served
//	GEN:index:NAME  a sorted set of ids
//	GEN:counts      each index's true size, events by type, and as "@" the sequence that they are for
//
// Scripts never parse the JSON: cjson would round its numbers.
type keys struct {
	// family starts the workspace's keys of every format, and root those of this one.
	family, root string
}

func keysOf(identity string, workspace int32) keys {
	family := "allot:{" + identity + ":" + strconv.Itoa(int(workspace)) + "}:"
	return keys{family, family + strconv.Itoa(desk.Format) + ":"}
}

func (k keys) slot(slot Slot) string           { return k.root + string(slot) }
func (k keys) live() []string                  { return []string{k.slot(Live)} }
func (k keys) bothSlots() []string             { return []string{k.slot(Live), k.slot(Next)} }
func (k keys) hold() string                    { return k.root + "hold" }
func (k keys) tidy() string                    { return k.root + "tidy" }
func (k keys) prefix(generation string) string { return k.root + generation + ":" }

// ofNewerFormat reports whether a key of the family is a later release's, which this one must leave alone.
func (k keys) ofNewerFormat(key string) bool {
	text, _, _ := strings.Cut(strings.TrimPrefix(key, k.family), ":")
	format, err := strconv.Atoi(text)
	return err == nil && format > desk.Format
}

func entityKey(ref desk.Ref) string { return string(ref.Kind) + ":" + string(ref.ID) }

// Index names end with their one id, so no two can collide.
const (
	queuesIndex    = "queues"
	schedulesIndex = "schedules"
)

func filterIndex[S ~string](kind desk.Kind, status S, queue desk.ID) string {
	return string(kind) + "s:" + string(status) + ":" + string(queue)
}

func heldIndex(assignee desk.ID) string       { return "held:" + string(assignee) }
func waitingIndex(queue desk.ID) string       { return "waiting:" + string(queue) }
func eventCounter(what desk.EventType) string { return "events:" + string(what) }

func kindOfIndex(name string) desk.Kind {
	switch {
	case name == queuesIndex:
		return desk.KindQueue
	case name == schedulesIndex:
		return desk.KindSchedule
	case strings.HasPrefix(name, "assignees:"):
		return desk.KindAssignee
	}
	return desk.KindTicket
}

// indexes names the indexes that list an entity, which may be nil.
func indexes(entity desk.Entity) (names []string) {
	switch e := entity.(type) {
	case *desk.Ticket:
		names = append(make([]string, 0, 6), filterIndex(desk.KindTicket, "", ""), filterIndex(desk.KindTicket, e.Status, ""))
		if e.AssigneeID != "" {
			names = append(names, heldIndex(e.AssigneeID))
		}
		if e.QueueID != "" {
			names = append(names, filterIndex(desk.KindTicket, "", e.QueueID), filterIndex(desk.KindTicket, e.Status, e.QueueID))
		}
		if e.Waiting() {
			names = append(names, waitingIndex(e.QueueID))
		}
	case *desk.Assignee:
		for _, queue := range append([]desk.ID{""}, e.Queues...) {
			names = append(names, filterIndex(desk.KindAssignee, e.Status, queue))
			if e.Status != desk.AssigneeRemoved {
				names = append(names, filterIndex(desk.KindAssignee, "", queue))
			}
		}
	case *desk.Queue:
		if !e.Deleted {
			names = append(names, queuesIndex)
		}
	case *desk.Schedule:
		if !e.Deleted {
			names = append(names, schedulesIndex)
		}
	}
	return names
}

// score orders a queue's waiting tickets by age.
func score(entity desk.Entity) int64 {
	if ticket, ok := entity.(*desk.Ticket); ok && ticket.Waiting() {
		return ticket.CreatedAt.UnixMilli()
	}
	return 0
}

// scoreIn is 0 for every other index, which is what orders those by id.
func scoreIn(index string, entity desk.Entity) int64 {
	if strings.HasPrefix(index, waitingIndex("")) {
		return score(entity)
	}
	return 0
}

func appendIndexes(out []byte, names []string) []byte {
	for _, name := range names {
		out = append(append(out, '\t'), name...)
	}
	return out
}

const checksumLength = 8

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// view gives a text's bytes with no copy, so nobody may change them.
func view(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) } //nolint:gosec // They are only read.

// checksum covers the key too, so a value under the wrong key fails it.
func checksum(key string, rest []byte) uint32 {
	return crc32.Update(crc32.Checksum(view(key), castagnoli), castagnoli, rest)
}

// appendValue appends what is stored for an entity that those indexes list.
func appendValue(out []byte, key string, entity desk.Entity, names []string) []byte {
	start := len(out)
	out = strconv.AppendInt(append(out, "checksum "...), entity.Revision(), 10)
	out = strconv.AppendInt(append(out, ' '), score(entity), 10)
	out = fields.Append(append(appendIndexes(out, names), '\n'), entity)
	hex.Encode(out[start:], binary.BigEndian.AppendUint32(nil, checksum(key, out[start+checksumLength:])))
	return out
}

// decodeValue returns the JSON of a value that is whole and, if any are given, is listed by those indexes.
func decodeValue(key, value string, listedBy ...string) ([]byte, error) {
	if value == "" {
		return nil, ErrMissing
	}
	end := strings.IndexByte(value, '\n')
	if end < checksumLength {
		return nil, ErrDamaged
	}
	bytes := view(value)
	if sum, err := strconv.ParseUint(value[:checksumLength], 16, 32); err != nil || uint32(sum) != checksum(key, bytes[checksumLength:]) {
		return nil, ErrDamaged
	}
	for _, name := range listedBy {
		if !slices.Contains(strings.Split(value[:end], "\t"), name) {
			return nil, ErrDamaged
		}
	}
	return bytes[end+1:], nil
}
