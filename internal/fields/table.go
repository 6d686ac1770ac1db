// Package fields treats a struct as the members of its JSON object: it writes all of
// them, only those that are set, or only those in which two structs differ, and reads them back.
//
// It goes by the struct's tags, so a new field needs nothing here. A field tagged
// `served:"no"` is bookkeeping: it is stored, and left out of what is served.
//
// The packed form is for the log. There a field tagged `packed:"x"` goes by that short name. The time whose
// short name is Origin comes first, and every other is a number: how many microseconds it lies before that one.
package fields

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// Origin is the short name of the time that the others count from.
const Origin = "@"

const word = unsafe.Sizeof(uintptr(0))

type field struct {
	offset, size uintptr
	// optional fields are left out while they are zero. inWords means that the memory is whole, aligned words.
	optional, unserved, origin, inWords bool
	// atZero is the whole member while its value is zero.
	atZero string
	// key and shortKey are the names as JSON, with a colon.
	key, shortKey string
	write         writer

	typ         reflect.Type
	name, short string
	index       []int
	read        reader
}

// table has a struct's fields in the order in which they are served, and in the order of the packed form.
type table struct {
	fields, packed []field
	// zero is a struct with nothing set.
	zero unsafe.Pointer
}

// tables holds a *table for each type of struct that has been met.
var tables sync.Map

func tableOf(t reflect.Type) *table {
	if found, met := tables.Load(t); met {
		return found.(*table)
	}
	made := &table{zero: reflect.New(t).UnsafePointer()}
	for _, f := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		one, at := newField(t, f, name, strings.Contains(options, "omit")), len(made.packed)
		if made.find([]byte(one.short), 0) >= 0 || made.find([]byte(name), 0) >= 0 {
			panic("two fields of " + t.String() + " share a name with " + name)
		}
		if one.origin {
			at = 0
		}
		made.fields, made.packed = append(made.fields, one), slices.Insert(made.packed, at, one)
	}
	tables.Store(t, made)
	return made
}

// find returns the place in fields of the one with either name, or -1. Members mostly come in order, so it starts at a guess.
func (t *table) find(name []byte, guess int) int {
	for range t.fields {
		if guess >= len(t.fields) {
			guess = 0
		}
		if f := &t.fields[guess]; f.short == string(name) || f.name == string(name) {
			return guess
		}
		guess++
	}
	return -1
}

// ShortName returns what a field of T is called in the packed form.
func ShortName[T any](name string) string {
	t := tableOf(reflect.TypeFor[T]())
	return t.fields[t.find([]byte(name), 0)].short
}

func newField(in reflect.Type, f reflect.StructField, name string, optional bool) field {
	made := field{
		name: name, short: f.Tag.Get("packed"), optional: optional, unserved: f.Tag.Get("served") == "no",
		typ: f.Type, index: f.Index, write: writerOf(f.Type), read: readerOf(f.Type),
		size: f.Type.Size(), inWords: f.Type.Align() == int(word),
	}
	made.short, made.origin = cmp.Or(made.short, name), made.short == Origin
	made.key, made.shortKey = `"`+name+`":`, `"`+made.short+`":`
	for _, i := range f.Index {
		made.offset, in = made.offset+in.Field(i).Offset, in.Field(i).Type
	}
	if !made.optional && !made.unserved {
		made.atZero = string(made.write([]byte(made.key), reflect.New(f.Type).UnsafePointer(), Served))
	}
	return made
}

// in returns the field's address in the struct at an address.
func (f *field) in(object unsafe.Pointer) unsafe.Pointer { return unsafe.Add(object, f.offset) } //nolint:gosec // It is within the struct.

// sameIn compares the field's memory in two structs. Equal bytes mean equal values, but not the reverse.
// Most fields are zero or unchanged, and this tells that several times faster than reflection.
func (f *field) sameIn(a, b unsafe.Pointer) bool {
	a, b = f.in(a), f.in(b)
	if !f.inWords {
		return unsafe.String((*byte)(a), f.size) == unsafe.String((*byte)(b), f.size) //nolint:gosec // It only reads, within the field.
	}
	for i := uintptr(0); i < f.size; i += word {
		if at[uintptr](unsafe.Add(a, i)) != at[uintptr](unsafe.Add(b, i)) { //nolint:gosec // Likewise.
			return false
		}
	}
	return true
}

// at reads a value whose type has the layout of T.
func at[T any](address unsafe.Pointer) T { return *(*T)(address) }

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}
