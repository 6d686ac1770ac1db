package fields

import (
	"encoding"
	"reflect"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Appender is a type that writes its own JSON.
type Appender interface{ AppendJSON(out []byte) []byte }

// writer appends one addressable value. onlySet is passed on to the structs within it.
type writer func(out []byte, value reflect.Value, onlySet bool) []byte

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

// writerOf has a short cut for each type that entities are mostly made of, and leaves the rest to the library.
func writerOf(t reflect.Type) writer {
	switch {
	case implements[Appender](t):
		return func(out []byte, v reflect.Value, _ bool) []byte {
			return v.Addr().Interface().(Appender).AppendJSON(out)
		}
	case t == reflect.TypeFor[time.Time]():
		return func(out []byte, v reflect.Value, _ bool) []byte {
			return append(v.Addr().Interface().(*time.Time).AppendFormat(append(out, '"'), time.RFC3339Nano), '"')
		}
	case t == reflect.TypeFor[jsontext.Value]():
		return func(out []byte, v reflect.Value, _ bool) []byte { return append(out, v.Bytes()...) }
	case implements[json.MarshalerTo](t), implements[json.Marshaler](t), implements[encoding.TextMarshaler](t):
		return writeByLibrary
	}
	switch t.Kind() {
	case reflect.String:
		return func(out []byte, v reflect.Value, _ bool) []byte { return AppendText(out, v.String()) }
	case reflect.Int64:
		return func(out []byte, v reflect.Value, _ bool) []byte { return strconv.AppendInt(out, v.Int(), 10) }
	case reflect.Bool:
		return func(out []byte, v reflect.Value, _ bool) []byte { return strconv.AppendBool(out, v.Bool()) }
	case reflect.Struct:
		table := tableOf(t)
		return func(out []byte, v reflect.Value, onlySet bool) []byte { return appendObject(out, table, v, onlySet) }
	case reflect.Pointer:
		return pointerWriter(writerOf(t.Elem()))
	case reflect.Slice:
		return listWriter(writerOf(t.Elem()))
	case reflect.Map:
		return writeMap
	default:
		return writeByLibrary
	}
}

func pointerWriter(write writer) writer {
	return func(out []byte, v reflect.Value, onlySet bool) []byte {
		if v.IsNil() {
			return append(out, "null"...)
		}
		return write(out, v.Elem(), onlySet)
	}
}

func listWriter(write writer) writer {
	return func(out []byte, v reflect.Value, onlySet bool) []byte {
		out = append(out, '[')
		for i := range v.Len() {
			if i > 0 {
				out = append(out, ',')
			}
			out = write(out, v.Index(i), onlySet)
		}
		return append(out, ']')
	}
}

func writeMap(out []byte, v reflect.Value, onlySet bool) []byte {
	if v.Len() == 0 {
		return append(out, "{}"...)
	}
	return writeByLibrary(out, v, onlySet)
}

func writeByLibrary(out []byte, v reflect.Value, _ bool) []byte {
	value, err := json.Marshal(v.Addr().Interface(), json.Deterministic(true))
	if err != nil {
		panic(err) // Values are built from checked input.
	}
	return append(out, value...)
}

// AppendText writes a JSON string.
func AppendText(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // It fails only on invalid UTF-8, which is refused on the way in.
	return out
}
