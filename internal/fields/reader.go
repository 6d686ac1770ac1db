package fields

import (
	"bytes"
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// input is a document that is being read.
type input struct {
	jsontext.Decoder
	source bytes.Buffer
	origin time.Time
}

var inputs = sync.Pool{New: func() any { return new(input) }}

// reader fills a value, which is zero, from what comes next. That is not null.
type reader func(in *input, value reflect.Value) error

// Read fills the struct that pointer points to from an object in any Form. It skips
// a member that names no field, and leaves alone a field that no member names.
func Read[P any](doc []byte, pointer P) error {
	return read(doc, reflect.ValueOf(pointer).Elem(), time.Time{})
}

// Overlay returns a copy of base in which the members of an object replace its fields.
func Overlay[T any](base *T, members jsontext.Value, origin time.Time) (*T, error) {
	result := new(*base)
	return result, read(members, reflect.ValueOf(result).Elem(), origin)
}

func read(doc []byte, object reflect.Value, origin time.Time) error {
	in := inputs.Get().(*input)
	defer inputs.Put(in)
	in.source, in.origin = *bytes.NewBuffer(doc), origin
	in.Reset(&in.source, jsontext.AllowDuplicateNames(true)) // table.read finds those at less cost.
	if err := tableOf(object.Type()).read(in, object); err != nil {
		return err
	}
	if _, err := in.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("something follows the object")
	}
	return nil
}

func (in *input) expect(kind jsontext.Kind) error {
	if token, err := in.ReadToken(); err != nil || token.Kind() != kind {
		return cmp.Or(err, fmt.Errorf("expected %v", kind))
	}
	return nil
}

// text reads a string, which is valid until the next read.
func (in *input) text() ([]byte, error) {
	value, err := in.ReadValue()
	switch {
	case err != nil:
		return nil, err
	case value[0] == '"' && bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1], nil
	}
	return jsontext.AppendUnquote(nil, value)
}

func (in *input) integer() (int64, error) {
	value, err := in.ReadValue()
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(string(value), 10, 64)
}

// unlessNull leaves the value zero for null.
func (in *input) unlessNull(read reader, value reflect.Value) error {
	if in.PeekKind() == 'n' {
		return in.SkipValue()
	}
	return read(in, value)
}

func (t *table) read(in *input, object reflect.Value) error {
	if err := in.expect('{'); err != nil {
		return err
	}
	seen := append(make([]bool, 0, 64), make([]bool, len(t.fields))...)
	for i := -1; in.PeekKind() == '"'; {
		name, err := in.text()
		if err != nil {
			return err
		}
		switch i = t.find(name, i+1); {
		case i < 0:
			err = in.SkipValue()
		case seen[i]:
			err = jsontext.ErrDuplicateName
		default:
			seen[i], err = true, t.fields[i].readIn(in, object)
		}
		if err != nil {
			return err
		}
	}
	return in.expect('}')
}

func (f *field) readIn(in *input, object reflect.Value) error {
	value := object.FieldByIndex(f.index)
	value.SetZero() // Or an overlay would write through the pointers and lists that its copy shares.
	err := in.unlessNull(f.read, value)
	if f.origin {
		in.origin = at[time.Time](value.Addr().UnsafePointer())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	return nil
}

// readerOf has the short cuts that writerOf has.
func readerOf(t reflect.Type) reader {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return readTime
	case implements[json.UnmarshalerFrom](t):
		return func(in *input, v reflect.Value) error {
			return v.Addr().Interface().(json.UnmarshalerFrom).UnmarshalJSONFrom(&in.Decoder)
		}
	case implements[json.Unmarshaler](t):
		return readItself
	case implements[encoding.TextUnmarshaler](t):
		return readAsText
	}
	switch t.Kind() {
	case reflect.String:
		return func(in *input, v reflect.Value) error {
			text, err := in.text()
			v.SetString(string(text))
			return err
		}
	case reflect.Int64:
		return func(in *input, v reflect.Value) error {
			n, err := in.integer()
			v.SetInt(n)
			return err
		}
	case reflect.Struct:
		return tableOf(t).read
	case reflect.Pointer:
		return pointerReader(readerOf(t.Elem()))
	case reflect.Slice:
		return listReader(readerOf(t.Elem()))
	default:
		return func(in *input, v reflect.Value) error { return json.UnmarshalDecode(&in.Decoder, v.Addr().Interface()) }
	}
}

func readItself(in *input, v reflect.Value) error {
	value, err := in.ReadValue()
	if err != nil {
		return err
	}
	return v.Addr().Interface().(json.Unmarshaler).UnmarshalJSON(value)
}

func readAsText(in *input, v reflect.Value) error {
	text, err := in.text()
	if err != nil {
		return err
	}
	return v.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText(text)
}

func readTime(in *input, v reflect.Value) error {
	if in.PeekKind() != '0' {
		return readAsText(in, v)
	}
	earlier, err := in.integer()
	t := time.UnixMicro(in.origin.UnixMicro() - earlier).UTC()
	if year := t.Year(); err == nil && (in.origin.IsZero() || year < 0 || year > 9999) {
		return errors.New("the time counts from no origin, or leads out of the calendar")
	}
	*v.Addr().Interface().(*time.Time) = t
	return err
}

func pointerReader(read reader) reader {
	return func(in *input, v reflect.Value) error {
		v.Set(reflect.New(v.Type().Elem()))
		return read(in, v.Elem())
	}
}

func listReader(read reader) reader {
	return func(in *input, v reflect.Value) error {
		err := in.expect('[')
		for n := 0; err == nil && in.PeekKind() != ']'; n++ {
			v.Grow(1)
			v.SetLen(n + 1)
			err = in.unlessNull(read, v.Index(n))
		}
		if err != nil {
			return err
		}
		return in.expect(']')
	}
}
