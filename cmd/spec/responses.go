package main

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi3"

	"allot/internal/desk"
	"allot/internal/httpapi"
)

const problemMediaType = "application/problem+json"

// header is one of a response.
type header struct{ name, kind, description string }

var (
	requestID    = header{"X-Request-ID", "string", "The request's own, or a generated one"}
	replayed     = header{"Idempotent-Replayed", "boolean", "True if this is the stored outcome of an earlier request with this Idempotency-Key"}
	retryAfter   = header{"Retry-After", "integer", "Seconds to wait before trying again"}
	authenticate = header{"WWW-Authenticate", "string", "Bearer"}
)

func setHeaders(response *openapi2.Response, headers ...header) {
	if response.Headers == nil {
		response.Headers = map[string]*openapi2.Header{}
	}
	for _, h := range headers {
		response.Headers[h.name] = &openapi2.Header{Parameter: openapi2.Parameter{Type: &openapi3.Types{h.kind}, Description: h.description}}
	}
}

// failure is an error response that routes share. The server encodes its example, and so gives it its status.
type failure struct {
	name, description string
	example           *desk.Error
	headers           []header
}

const conflict = "The desk's state refuses it. `code` says why, and the body has the current state of what it concerns"

var (
	invalid = failure{
		"Invalid", "The request is wrong, and `detail` names the field",
		desk.Invalid(`unknown query parameter "colour"`), nil,
	}
	unauthenticated = failure{
		"Unauthenticated", "The key is missing, wrong, expired or revoked",
		desk.Refuse(desk.CodeUnauthenticated, "send an API key in the header Authorization: Bearer KEY"),
		[]header{authenticate},
	}
	forbidden = failure{
		"Forbidden", "The key lacks the role, or belongs to another workspace",
		desk.Refuse(desk.CodeForbidden, `key "helpdesk" belongs to the workspace "acme", and can act on no other`), nil,
	}
	notFound = failure{
		"NotFound", "Something that the request names does not exist, and `resource` says what sort",
		desk.NotFound("workspace", "acme"),
		[]header{replayed},
	}
	alreadyExists = failure{
		"AlreadyExists", conflict,
		desk.Refuse(desk.CodeAlreadyExists, "that id is taken"),
		[]header{replayed},
	}
	staleUpdateID = failure{"StaleUpdateID", conflict, &desk.Error{
		Code: desk.CodeStaleUpdateID, Detail: `assignee "mia" has changed: update_id is 1, not 0`,
		Assignee: &desk.Assignee{ID: "mia", Status: desk.AssigneeAvailable, Capacity: 1, Load: 1, UpdateID: 1},
	}, []header{replayed}}
	staleVersion = failure{
		"StaleVersion", conflict,
		desk.Refuse(desk.CodeStaleVersion, "it has changed: version is 2, not 1"),
		[]header{replayed},
	}
	invalidState = failure{
		"InvalidState", conflict,
		desk.Refuse(desk.CodeInvalidState, "its present state does not allow this"),
		[]header{replayed},
	}
	pruned = failure{
		"Pruned", "The events that it asks for have been pruned",
		desk.Pruned(8, 20), nil,
	}
	keyReused = failure{
		"KeyReused", "The Idempotency-Key was used for another request",
		desk.Refuse(desk.CodeKeyReused, "this Idempotency-Key was used for another request"), nil,
	}
	rateLimited = failure{
		"RateLimited", "The workspace is past its rate of commands",
		desk.Refuse(desk.CodeRateLimited, "this workspace may send 200 commands a second"),
		[]header{retryAfter},
	}
	unavailable = failure{
		"Unavailable", "Try again. After `outcome_unknown` a command may have applied, so send it with the same Idempotency-Key",
		desk.Refuse(desk.CodeUnavailable, "Postgres is unavailable, or this node is shutting down"),
		[]header{retryAfter},
	}
	otherError = failure{
		"OtherError", "Any other error, such as 413 `too_large` or 500 `internal`",
		desk.Refuse(desk.CodeInternal, "something went wrong; the node's log has the cause under this X-Request-ID"),
		[]header{requestID},
	}
)

// addErrors gives the operation the errors that its kind of route has. Only a route that is no command has to annotate its 409.
func (o operation) addErrors(shared map[string]*openapi2.Response) {
	failures := []failure{otherError}
	if !o.public() {
		failures = append(failures, invalid, unauthenticated, forbidden, notFound)
	}
	if o.Path != "/healthz" {
		failures = append(failures, unavailable)
	}
	if o.idempotent() {
		failures = append(failures, keyReused, rateLimited)
	}
	if o.idempotent() || o.Responses.Value("409") != nil {
		failures = append(failures, o.likeliestConflict())
	}
	if o.Responses.Value("410") != nil {
		failures = append(failures, pruned)
	}
	for _, f := range failures {
		status, response := f.response()
		// A route keeps an error that has a schema of its own.
		if own := o.Responses.Value(status); own == nil || own.Schema.Ref == response.Schema.Ref {
			shared[f.name] = response
			o.Responses.Set(status, &openapi2.Response{Ref: "#/responses/" + f.name})
		} else if own.Examples == nil {
			own.Examples = response.Examples
		}
	}
}

func (o operation) likeliestConflict() failure {
	switch fields := o.body.Properties; {
	case fields["id"] != nil && !strings.Contains(o.Path, ":"):
		return alreadyExists
	case fields["update_id"] != nil:
		return staleUpdateID
	case fields["version"] != nil && o.Method == http.MethodPatch:
		return staleVersion
	}
	return invalidState
}

func (f failure) response() (status string, _ *openapi2.Response) {
	code, body := httpapi.Refusal(f.example)
	status, schema := strconv.Itoa(code), "httpapi.Problem"
	switch code {
	case http.StatusConflict:
		schema = "httpapi.ConflictProblem"
	case http.StatusInternalServerError:
		status = "default"
	}
	response := &openapi2.Response{
		Description: f.description, Schema: &openapi2.SchemaRef{Ref: definitions + schema},
		Examples: map[string]any{problemMediaType: json.RawMessage(body)},
	}
	setHeaders(response, f.headers...)
	return status, response
}
