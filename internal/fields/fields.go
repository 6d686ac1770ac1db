// Package fields treats a struct as the members of its JSON object: it writes all of
// them, only those that are set, or only those in which two structs differ.
//
// It goes by the struct's tags, so a new field needs nothing here. A field tagged
// `served:"no"` is bookkeeping: it is stored, and left out of what is served.
package fields

import (
	"bytes"
	"cmp"
	"errors"
	"reflect"
	"strings"
	"sync"
	"unsafe"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type field struct {
	name string
	// key is the name as JSON, with its colon.
	key   string
	index []int
	// optional fields are left out while they are zero.
	optional bool
	unserved bool
	write    writer
	// Most fields are zero or unchanged, and their bytes tell that several times faster than reflection.
	offset uintptr
	zeros  string
	// atZero is the whole member while its value is zero.
	atZero string
}

// tables holds a []field for each type of struct that has been met.
var tables sync.Map

func tableOf(t reflect.Type) []field {
	if table, found := tables.Load(t); found {
		return table.([]field)
	}
	var table []field
	for _, f := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name != "" && name != "-" {
			table = append(table, newField(t, f, name, strings.Contains(options, "omit")))
		}
	}
	tables.Store(t, table)
	return table
}

func newField(in reflect.Type, f reflect.StructField, name string, optional bool) field {
	made := field{
		name: name, key: `"` + name + `":`, index: f.Index, optional: optional, unserved: f.Tag.Get("served") == "no",
		write: writerOf(f.Type), zeros: string(make([]byte, f.Type.Size())),
	}
	for _, i := range f.Index {
		made.offset, in = made.offset+in.Field(i).Offset, in.Field(i).Type
	}
	if !made.optional && !made.unserved {
		made.atZero = string(made.write([]byte(made.key), reflect.New(f.Type).Elem(), false))
	}
	return made
}

// bytesAt views the field's memory in the struct at an address. Equal bytes mean equal values, but not the reverse.
func (f *field) bytesAt(object unsafe.Pointer) string {
	return unsafe.String((*byte)(unsafe.Add(object, f.offset)), len(f.zeros)) //nolint:gosec // It only reads, within the struct.
}

func (f *field) in(object reflect.Value) reflect.Value { return object.FieldByIndex(f.index) }

// startMember adds a comma, unless the object has only just been opened.
func startMember(out []byte, key string) []byte {
	if out[len(out)-1] != '{' {
		out = append(out, ',')
	}
	return append(out, key...)
}

func isSet(value reflect.Value) bool {
	if kind := value.Kind(); kind == reflect.Slice || kind == reflect.Map {
		return value.Len() > 0
	}
	return !value.IsZero()
}

func appendObject(out []byte, table []field, object reflect.Value, onlySet bool) []byte {
	out = append(out, '{')
	address := object.Addr().UnsafePointer()
	for i := range table {
		f := &table[i]
		if f.bytesAt(address) == f.zeros {
			if !onlySet && f.atZero != "" {
				out = startMember(out, f.atZero)
			}
		} else if value := f.in(object); (onlySet || !f.unserved) && (!onlySet && !f.optional || isSet(value)) {
			out = f.write(startMember(out, f.key), value, onlySet)
		}
	}
	return append(out, '}')
}

// Append writes the served fields of the struct that pointer points to, exactly as json.Marshal would.
func Append[P any](out []byte, pointer P) []byte {
	object := reflect.ValueOf(pointer).Elem()
	return appendObject(out, tableOf(object.Type()), object, false)
}

// AppendSet writes the stored form: every field but those that are zero or empty, at any depth.
func AppendSet[P any](out []byte, pointer P) []byte {
	object := reflect.ValueOf(pointer).Elem()
	return appendObject(out, tableOf(object.Type()), object, true)
}

// Changed returns an object with the fields of was that differ in is, or nil if none does.
// Both must point to structs of one type.
func Changed[P any](was, is P, onlyServed bool) jsontext.Value {
	old, next := reflect.ValueOf(was).Elem(), reflect.ValueOf(is).Elem()
	out, table := append(make([]byte, 0, 192), '{'), tableOf(old.Type())
	oldAt, nextAt := old.Addr().UnsafePointer(), next.Addr().UnsafePointer()
	for i := range table {
		f := &table[i]
		if onlyServed && f.unserved || f.bytesAt(oldAt) == f.bytesAt(nextAt) {
			continue
		}
		a, b := f.in(old), f.in(next)
		if a.Kind() == reflect.String && a.String() == b.String() {
			continue
		}
		// Two pointers, lists or times may still say the same, so their JSON decides.
		start := len(out)
		out = startMember(out, f.key)
		first := len(out)
		out = f.write(out, a, false)
		end := len(out)
		if out = f.write(out, b, false); bytes.Equal(out[first:end], out[end:]) {
			end = start
		}
		out = out[:end]
	}
	if len(out) == 1 {
		return nil
	}
	return append(out, '}')
}

// Overlay returns a copy of base in which the members of an object replace its fields.
// It skips a member that names no field.
func Overlay[T any](base *T, members jsontext.Value) (*T, error) {
	result := new(*base)
	object, in := reflect.ValueOf(result).Elem(), jsontext.NewDecoder(bytes.NewBuffer(members))
	table := tableOf(object.Type())
	if opening, err := in.ReadToken(); err != nil || opening.Kind() != '{' {
		return nil, cmp.Or(err, errors.New("it is not an object"))
	}
	for in.PeekKind() == '"' {
		token, err := in.ReadToken()
		if err != nil {
			return nil, err
		}
		if err := overlayMember(in, token.String(), table, object); err != nil {
			return nil, err
		}
	}
	return result, nil
}

func overlayMember(in *jsontext.Decoder, name string, table []field, object reflect.Value) error {
	for i := range table {
		if table[i].name == name {
			value := table[i].in(object)
			value.SetZero() // Or decoding would write through the pointers and lists that the copy shares.
			return json.UnmarshalDecode(in, value.Addr().Interface())
		}
	}
	return in.SkipValue()
}
