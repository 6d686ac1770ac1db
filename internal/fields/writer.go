package fields

import (
	"encoding"
	"reflect"
	"strconv"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Appender is a type that writes its own JSON.
type Appender interface{ AppendJSON(out []byte) []byte }

// writer appends the value at an address.
type writer func(out []byte, value unsafe.Pointer, form Form) []byte

// writerOf has a short cut for each type that entities are mostly made of, and leaves the rest to the library.
func writerOf(t reflect.Type) writer {
	switch {
	case implements[Appender](t):
		return func(out []byte, v unsafe.Pointer, _ Form) []byte {
			return reflect.NewAt(t, v).Interface().(Appender).AppendJSON(out)
		}
	case t == reflect.TypeFor[time.Time]():
		return writeTime
	case t == reflect.TypeFor[jsontext.Value]():
		return func(out []byte, v unsafe.Pointer, _ Form) []byte { return append(out, at[jsontext.Value](v)...) }
	case implements[json.MarshalerTo](t), implements[json.Marshaler](t), implements[encoding.TextMarshaler](t):
		return libraryWriter(t)
	}
	switch t.Kind() {
	case reflect.String:
		return func(out []byte, v unsafe.Pointer, _ Form) []byte { return AppendText(out, at[string](v)) }
	case reflect.Int64:
		return func(out []byte, v unsafe.Pointer, _ Form) []byte { return strconv.AppendInt(out, at[int64](v), 10) }
	case reflect.Float64:
		return func(out []byte, v unsafe.Pointer, _ Form) []byte {
			return jsontext.AppendFloat(out, at[float64](v), 64)
		}
	case reflect.Bool:
		return func(out []byte, v unsafe.Pointer, _ Form) []byte { return strconv.AppendBool(out, at[bool](v)) }
	case reflect.Struct:
		return unpackedIfItReadsItself(t, tableOf(t).append)
	case reflect.Pointer:
		return pointerWriter(writerOf(t.Elem()))
	case reflect.Slice:
		return unpackedIfItReadsItself(t, listWriter(writerOf(t.Elem()), t.Elem().Size()))
	default:
		return libraryWriter(t)
	}
}

// unpackedIfItReadsItself keeps short names and counted times from a type that wouldn't know them.
func unpackedIfItReadsItself(t reflect.Type, write writer) writer {
	if !implements[json.UnmarshalerFrom](t) && !implements[json.Unmarshaler](t) {
		return write
	}
	return func(out []byte, v unsafe.Pointer, form Form) []byte {
		form.packed = false
		return write(out, v, form)
	}
}

func writeTime(out []byte, v unsafe.Pointer, form Form) []byte {
	t := at[time.Time](v)
	if _, offset := t.Zone(); form.packed && offset == 0 && t.Nanosecond()%int(time.Microsecond) == 0 {
		return strconv.AppendInt(out, form.origin-t.UnixMicro(), 10)
	}
	return append(t.AppendFormat(append(out, '"'), time.RFC3339Nano), '"')
}

func pointerWriter(write writer) writer {
	return func(out []byte, v unsafe.Pointer, form Form) []byte {
		if v = at[unsafe.Pointer](v); v == nil {
			return append(out, "null"...)
		}
		return write(out, v, form)
	}
}

func listWriter(write writer, size uintptr) writer {
	return func(out []byte, v unsafe.Pointer, form Form) []byte {
		out = append(out, '[')
		list := at[[]struct{}](v)
		for i := range uintptr(len(list)) {
			if i > 0 {
				out = append(out, ',')
			}
			out = write(out, unsafe.Add(unsafe.Pointer(unsafe.SliceData(list)), i*size), form) //nolint:gosec // It is within the list.
		}
		return append(out, ']')
	}
}

func libraryWriter(t reflect.Type) writer {
	return func(out []byte, v unsafe.Pointer, _ Form) []byte {
		value, err := json.Marshal(reflect.NewAt(t, v).Interface(), json.Deterministic(true))
		if err != nil {
			panic(err) // Values are built from checked input.
		}
		return append(out, value...)
	}
}

// AppendText writes a JSON string.
func AppendText(out []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c == '"' || c == '\\' || c >= utf8.RuneSelf {
			out, _ = jsontext.AppendQuote(out, text) // It fails only on invalid UTF-8, which is refused on the way in.
			return out
		}
	}
	return append(append(append(out, '"'), text...), '"')
}
