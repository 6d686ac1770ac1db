package httpapi

import (
	"bytes"
	"encoding"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofiber/fiber/v2"

	"allot/internal/desk"
)

// body returns the request's JSON. It uses BodyRaw, as Body would decompress without limit.
func (c *call) body() ([]byte, error) {
	if coding := c.Get(fiber.HeaderContentEncoding); coding != "" && !strings.EqualFold(coding, "identity") {
		return nil, desk.Invalid("Content-Encoding %s is not supported; send the body uncompressed", desk.Quote(coding))
	}
	return trimBody(c.BodyRaw()), nil
}

func trimBody(body []byte) []byte {
	if body = bytes.Trim(bytes.TrimPrefix(body, []byte("\uFEFF")), " \t\r\n"); len(body) == 0 {
		return []byte("{}")
	}
	return body
}

// input is a request's body, as a value that can check itself.
type input interface{ Check() error }

// decode refuses by name whatever the input has no place for.
func decode(body []byte, into input) error {
	if err := unmarshal(body, into); err != nil {
		return err
	}
	return check(body, into)
}

// Decode reads and checks a JSON object that comes from elsewhere as if it were a request's body.
func Decode(body []byte, into interface{ Check() error }) error { return decode(trimBody(body), into) }

// check takes an input with the body that it was unmarshalled from.
func check(body []byte, into input) error {
	if bytes.Contains(body, []byte(`\u0000`)) {
		for dec := jsontext.NewDecoder(bytes.NewReader(body)); ; {
			token, err := dec.ReadToken()
			if err != nil {
				break // The body is valid, so this is its end.
			}
			if token.Kind() == '"' && strings.ContainsRune(token.String(), 0) {
				return desk.Invalid("%s must not contain NUL", fieldName(dec.StackPointer()))
			}
		}
	}
	return into.Check()
}

func unmarshal(body []byte, into input) error {
	if body[0] != '{' {
		return desk.Invalid("the body must be a JSON object in UTF-8, but starts with %s", desk.Quote(string(body[:min(len(body), 16)])))
	}
	if err := json.Unmarshal(body, into, json.RejectUnknownMembers(true)); err != nil {
		return explain(err)
	}
	return nil
}

func explain(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		switch {
		case errors.Is(err, jsontext.ErrDuplicateName):
			return desk.Invalid("%s is given twice", fieldName(syntax.JSONPointer))
		case errors.Is(err, io.ErrUnexpectedEOF):
			return desk.Invalid("the body is not valid JSON: it ends too soon")
		case syntax.JSONPointer != "":
			return desk.Invalid("the body is not valid JSON at byte %d, near %s: %v", syntax.ByteOffset, fieldName(syntax.JSONPointer), syntax.Err)
		}
		return desk.Invalid("the body is not valid JSON at byte %d: %v", syntax.ByteOffset, syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return desk.Invalid("the body is not valid: %v", err)
	}
	field := fieldName(semantic.JSONPointer)
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return desk.Invalid("unknown field %s", field)
	case semantic.Err != nil && semantic.JSONKind != '"' && reflect.PointerTo(semantic.GoType).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return desk.Invalid("%s must be a string", field)
	case semantic.Err != nil:
		return desk.Invalid("%s %v", field, semantic.Err)
	case semantic.GoType.Kind() == reflect.Slice:
		return desk.Invalid("%s must be a list", field)
	case semantic.GoType.Kind() == reflect.Map, semantic.GoType.Kind() == reflect.Struct:
		return desk.Invalid("%s must be an object", field)
	case semantic.GoType.Kind() == reflect.Bool:
		return desk.Invalid("%s must be true or false", field)
	}
	return desk.Invalid("%s must be a string", field)
}

func fieldName(pointer jsontext.Pointer) string {
	name := strings.Join(slices.Collect(pointer.Tokens()), ".")
	if quoted := desk.Quote(name); name == "" || strings.Contains(name, " ") || quoted != `"`+name+`"` {
		return quoted
	}
	return name
}
