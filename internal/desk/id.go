package desk

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"allot/internal/fields"
)

// MaxIDLength is in characters.
const MaxIDLength = 128

// ID is the caller's own name for something. The zero ID is JSON's null.
// An ID holds no control character, so one can separate IDs.
type ID string

// ParseID checks text against the rules for ids.
func ParseID(text string) (ID, error) {
	if err := CheckLabel(text, MaxIDLength); err != nil {
		return "", err
	}
	switch {
	case text == "":
		return "", errors.New("must not be empty")
	case text == "." || text == "..":
		return "", errors.New(`must not be "." or "..", which a URL can't carry`)
	case strings.TrimSpace(text) != text:
		return "", errors.New("must not begin or end with a space")
	}
	return ID(text), nil
}

// CheckLabel accepts one line of UTF-8 of up to limit characters.
func CheckLabel(text string, limit int) error {
	switch {
	case !utf8.ValidString(text):
		return errors.New("must be valid UTF-8")
	case utf8.RuneCountInString(text) > limit:
		return fmt.Errorf("must be at most %d characters", limit)
	case strings.ContainsFunc(text, unicode.IsControl):
		return errors.New("must not contain control characters")
	}
	return nil
}

// NewID generates an id that sorts by time of creation.
func NewID() ID { return ID(uuid.Must(uuid.NewV7()).String()) }

// AppendJSON implements fields.Appender.
func (id ID) AppendJSON(out []byte) []byte {
	if id == "" {
		return append(out, "null"...)
	}
	return fields.AppendText(out, string(id))
}

func (id ID) MarshalJSON() ([]byte, error) { return id.AppendJSON(nil), nil }

func (id *ID) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	switch kind := token.Kind(); {
	case kind == 'n':
		*id = ""
	case kind == '"', kind == '0' && !strings.ContainsAny(token.String(), ".eE"):
		*id, err = ParseID(token.String())
	default:
		err = errors.New("must be a string or an integer")
	}
	return err
}
