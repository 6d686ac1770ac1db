package judge

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

// standIn starts the id that replaces an erased assignee's.
const standIn = "erased-"

// ticketText is what a ticket's erasure blanks in its events.
var ticketText = []string{".reason", ".on_behalf_of", ".ticket.subject", ".ticket.attributes", ".before.ticket.subject", ".before.ticket.attributes"}

// Erases is true of the events that an erasure writes.
func Erases(event model.Event) bool {
	return event.Type == client.EventTicketErased || event.Type == client.EventAssigneeErased
}

// Permit comes before an erasure is asked for. An assignee's must be folded before the next is permitted,
// as its event doesn't say who they were.
func (j *Journal) Permit(erasure Erasure) {
	if j.erasures[erasure.ID] = erasure; erasure.Assignee {
		j.leaver = erasure.ID
	}
}

func (j *Journal) permits(id string) bool {
	_, permitted := j.erasures[id]
	return permitted
}

// foldErasure holds an erasure's event against the entity before it: the text goes, the revision rises, and all else stays.
func (j *Journal) foldErasure(event model.Event) {
	var is, want model.Entity
	if is = event.First(); event.Ticket == nil {
		j.desk.Rename(j.leaver, is.ID)
		j.facts.Rename(j.leaver, is.ID)
		want, j.leaver = j.desk.Assignees[is.ID], ""
		want.UpdateID, want.Name = want.UpdateID+1, ""
	} else if j.permits(is.Original()) {
		want = j.desk.Tickets[is.ID]
		want.Version, want.Subject, want.Attributes = want.Version+1, "", ""
		// The leaver's job may have rewritten this event before it was read.
		if renamed := standInOf(is); renamed != "" && standInOf(want) == "" {
			want = want.Renamed(j.leaver, renamed)
		}
	}
	if want.UpdatedAt = is.UpdatedAt; is.Attributes == "{}" {
		is.Attributes = ""
	}
	if j.order.Fails(is == want && (is.Status == model.Closed || is.Status == model.Removed)) {
		j.order.Say("event %d (%s) left %v, where the erasures that were asked for give %v", event.Sequence, event.Type, is, want)
	}
}

func standInOf(entity model.Entity) string {
	_, rest, found := strings.Cut(entity.String(), `"`+standIn)
	if rest, _, _ = strings.Cut(rest, `"`); found {
		return standIn + rest
	}
	return ""
}

// Reread takes an event above the floor again. It may differ only by what a permitted erasure does to it.
func (j *Journal) Reread(doc []byte) {
	var event model.Event
	_ = json.Unmarshal(doc, &event) // What doesn't decode has no sequence.
	at, found := slices.BinarySearchFunc(j.kept, event.Sequence, func(e keptEvent, sequence int64) int { return cmp.Compare(e.sequence, sequence) })
	if j.durable.Fails(found) {
		j.durable.Say("event %d is served, but was never read or is below the floor of %d", event.Sequence, j.floor)
		return
	}
	if kept := &j.kept[at]; !bytes.Equal(kept.json, doc) {
		if err := j.redacts(kept.json, doc, event.Ticket != nil && j.permits(event.Ticket.Original())); err != nil {
			j.durable.Say("event %d changed: %v", event.Sequence, err)
		}
		kept.json = doc
	}
}

func (j *Journal) redacts(first, second []byte, ofErasedTicket bool) error {
	var was, is map[string]any
	if err := cmp.Or(json.Unmarshal(first, &was), json.Unmarshal(second, &is)); err != nil {
		return err
	}
	if is["redacted"] != true && !reflect.DeepEqual(was, is) {
		return fmt.Errorf("it is not marked as redacted, but was %s and is %s", first, second)
	}
	if was["redacted"] = true; is["redacted"] == true && !ofErasedTicket && !bytes.Contains(second, []byte(standIn)) {
		return fmt.Errorf("it is marked as redacted, but no erasure concerns it: %s", second)
	}
	is["redacted"] = true
	return differences("", was, is, func(path string, was, is any) bool {
		text, _ := was.(string)
		replacement, _ := is.(string)
		if blank := is == nil || reflect.DeepEqual(is, map[string]any{}); blank {
			return ofErasedTicket && slices.Contains(ticketText, path) || strings.HasSuffix(path, "assignee.name") && j.named(text)
		}
		return strings.HasPrefix(replacement, standIn) && j.erasures[strings.TrimSuffix(text, KeyMark)].Assignee
	})
}

// named is true of the name of an assignee whose erasure is permitted.
func (j *Journal) named(name string) bool {
	id, marked := strings.CutSuffix(name[strings.LastIndexByte(name, ' ')+1:], NameMark)
	return marked && j.erasures[id].Assignee
}

// differences names the first place where two JSON values differ in a way that is not allowed. An absent member is null.
func differences(path string, was, is any, allowed func(path string, was, is any) bool) error {
	if reflect.DeepEqual(was, is) || allowed(path, was, is) {
		return nil
	}
	before, after := members(was), members(is)
	if before == nil || after == nil || reflect.TypeOf(was) != reflect.TypeOf(is) {
		return fmt.Errorf("%s was %v, and is %v", path, was, is)
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(after))) {
		if err := differences(path+"."+name, before[name], after[name], allowed); err != nil {
			return err
		}
	}
	return nil
}

// members is nil for what is neither an object nor an array.
func members(value any) map[string]any {
	if list, is := value.([]any); is {
		byIndex := map[string]any{}
		for i, member := range list {
			byIndex[strconv.Itoa(i)] = member
		}
		return byIndex
	}
	object, _ := value.(map[string]any)
	return object
}
