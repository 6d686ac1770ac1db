package fields

import (
	"bytes"
	"reflect"
	"time"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// Form is one way of writing a struct.
type Form struct {
	bookkeeping, onlySet, packed bool
	// origin is in Unix microseconds.
	origin int64
}

var (
	// Served is exactly what json.Marshal would write, but for the bookkeeping.
	Served = Form{}
	// Whole has the bookkeeping too.
	Whole = Form{bookkeeping: true}
	// Stored has every field but those that are zero or empty, at any depth.
	Stored = Form{bookkeeping: true, onlySet: true}
)

// Packed is Stored with short names, and with times counted from an origin. Without one it is Stored.
func Packed(origin time.Time) Form {
	return Form{bookkeeping: true, onlySet: true, packed: !origin.IsZero(), origin: origin.UnixMicro()}
}

// Append writes the struct that pointer points to as it is Served.
func Append[P any](out []byte, pointer P) []byte { return AppendAs(out, pointer, Served) }

// AppendSet writes it as it is Stored.
func AppendSet[P any](out []byte, pointer P) []byte { return AppendAs(out, pointer, Stored) }

// AppendAs writes it in any form.
func AppendAs[P any](out []byte, pointer P, form Form) []byte {
	object := reflect.ValueOf(pointer)
	return tableOf(object.Type().Elem()).append(out, object.UnsafePointer(), form)
}

func (t *table) append(out []byte, object unsafe.Pointer, form Form) []byte {
	out = append(out, '{')
	fields := t.fields
	if form.packed {
		fields = t.packed
	}
	for i := range fields {
		switch f := &fields[i]; {
		case f.sameIn(object, t.zero):
			if !form.onlySet && f.atZero != "" {
				out = startMember(out, f.atZero)
			}
		case f.unserved && !form.bookkeeping, (form.onlySet || f.optional) && f.isEmptyIn(object):
		case f.origin && form.packed:
			out = f.write(f.start(out, form), f.in(object), Stored)
		default:
			out = f.write(f.start(out, form), f.in(object), form)
		}
	}
	return append(out, '}')
}

// isEmptyIn finds a list, a map or a text that has memory, and nothing in it.
func (f *field) isEmptyIn(object unsafe.Pointer) bool {
	switch f.typ.Kind() { //nolint:exhaustive // The others are empty only when they are zero.
	case reflect.Slice:
		return len(at[[]struct{}](f.in(object))) == 0
	case reflect.String:
		return at[string](f.in(object)) == ""
	case reflect.Map:
		return reflect.NewAt(f.typ, f.in(object)).Elem().Len() == 0
	}
	return false
}

func (f *field) start(out []byte, form Form) []byte {
	if form.packed {
		return startMember(out, f.shortKey)
	}
	return startMember(out, f.key)
}

// startMember adds a comma, unless the object has only just been opened.
func startMember(out []byte, key string) []byte {
	if out[len(out)-1] != '{' {
		out = append(out, ',')
	}
	return append(out, key...)
}

// Changed returns an object with the fields of was that differ in is, or nil if none does.
// Both must point to structs of one type.
func Changed[P any](was, is P, form Form) jsontext.Value {
	object := reflect.ValueOf(was)
	if reflect.TypeOf(is) != object.Type() {
		panic("only structs of one type can be compared")
	}
	old, next := object.UnsafePointer(), reflect.ValueOf(is).UnsafePointer()
	out, fields := append(make([]byte, 0, 128), '{'), tableOf(object.Type().Elem()).fields
	for i := range fields {
		f := &fields[i]
		if f.unserved && !form.bookkeeping || f.sameIn(old, next) {
			continue
		}
		// Two texts, pointers, lists or times may still say the same, so their JSON decides.
		start := len(out)
		out = f.start(out, form)
		first := len(out)
		out = f.write(out, f.in(old), form)
		end := len(out)
		if out = f.write(out, f.in(next), form); bytes.Equal(out[first:end], out[end:]) {
			end = start
		}
		out = out[:end]
	}
	if len(out) == 1 {
		return nil
	}
	return append(out, '}')
}
