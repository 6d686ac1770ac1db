package httpapi

import (
	"net/url"
	"regexp"

	"allot/internal/desk"
)

const (
	headerActor = "X-Actor"
	// headerActorEncoded is for browsers, which can't send UTF-8 in a header. It is a
	// header of its own because X-Actor keeps any text as it came, however it is spelt.
	headerActorEncoded = "X-Actor-Encoded"
)

// extendedValue is RFC 8187's, and captures the text. It also takes the few marks that encodeURIComponent leaves alone.
var extendedValue = regexp.MustCompile(`^(?i:UTF-8)'[A-Za-z0-9-]*'([!-~]*)$`)

// actor returns on whose behalf the request is, or "".
func (c *call) actor() (string, error) {
	encoded := c.Get(headerActorEncoded)
	if encoded == "" {
		return c.label(headerActor, maxHeaderLength)
	}
	if c.Get(headerActor) != "" {
		return "", desk.Invalid("send the %s header or %s, but not both", headerActor, headerActorEncoded)
	}
	parts := extendedValue.FindSubmatch([]byte(encoded))
	if parts == nil {
		return "", desk.Invalid("the %s header must be UTF-8'' and then percent-encoded text, as in UTF-8''Jos%%C3%%A9", headerActorEncoded)
	}
	name, err := url.PathUnescape(string(parts[1]))
	if err != nil {
		return "", desk.Invalid("the %s header is not percent-encoded properly: %v", headerActorEncoded, err)
	}
	if err := desk.CheckLabel(name, maxHeaderLength); err != nil {
		return "", desk.Invalid("the %s header %v", headerActorEncoded, err)
	}
	return name, nil
}
