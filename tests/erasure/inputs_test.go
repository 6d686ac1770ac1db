package erasure

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"

	"allot/tests/internal/rig"
)

var spec = sync.OnceValue(func() *openapi3.T {
	return rig.Must(openapi3.NewLoader().LoadFromFile("../../docs/swagger/openapi.json"))
})

// An input is a place in a request that takes free text. Its field is a header, a parameter, or a path in the body.
type input struct{ route, field string }

const (
	actorHeader = "X-Actor"
	keyHeader   = "Idempotency-Key"
	csvBody     = "the file"
)

// inputsOf lists a route's fields by the spec. The two spellings of X-Actor count as one.
func inputsOf(route string) (fields []string) {
	method, path, _ := strings.Cut(route, " ")
	operation := spec().Paths.Value(path).GetOperation(method)
	for _, parameter := range operation.Parameters {
		fields = appendFields(fields, strings.TrimSuffix(parameter.Value.Name, "-Encoded"), parameter.Value.Schema.Value)
	}
	if body := operation.RequestBody; body != nil {
		if media := body.Value.Content.Get("application/json"); media != nil {
			fields = appendFields(fields, "", media.Schema.Value)
		} else {
			fields = append(fields, csvBody)
		}
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}

func appendFields(fields []string, path string, schema *openapi3.Schema) []string {
	for _, part := range schema.AllOf {
		fields = appendFields(fields, path, part.Value)
	}
	for name, property := range schema.Properties {
		fields = appendFields(fields, strings.TrimPrefix(path+"."+name, "."), property.Value)
	}
	switch {
	case schema.Items != nil:
		return appendFields(fields, path+"[]", schema.Items.Value)
	case len(schema.AllOf)+len(schema.Properties)+len(schema.Enum) > 0, schema.Format == "date-time",
		schema.Type.Is("integer"), schema.Type.Is("number"), schema.Type.Is("boolean"):
		return fields
	}
	return append(fields, path)
}

// writingInputs lists the inputs of every route but the queries, which store nothing.
func writingInputs() (inputs []input) {
	for _, path := range slices.Sorted(maps.Keys(spec().Paths.Map())) {
		for method := range spec().Paths.Value(path).Operations() {
			if route := method + " " + path; method != "GET" {
				for _, field := range inputsOf(route) {
					inputs = append(inputs, input{route, field})
				}
			}
		}
	}
	return inputs
}

// A fate is what erasure does to an input.
type fate int

const (
	unclassified fate = iota
	// erased goes with its ticket or its assignee.
	erased
	// hashed is never stored as it was sent.
	hashed
	// kept describes the desk, and not a person. docs/erasure.md lists these.
	kept
)

// onlyChangesTickets reports whether every event that a route writes is a ticket's.
func onlyChangesTickets(route string) bool {
	return strings.Contains(route, "/tickets") || strings.HasSuffix(route, "/next") || strings.HasSuffix(route, "/release")
}

func (in input) fate() fate {
	erasedIf := func(so bool) fate { return map[bool]fate{true: erased, false: kept}[so] }
	switch onAssignee := strings.Contains(in.route, " /v1/assignees"); in.field {
	case "subject", "attributes", "assignee_id", "last_assignee_id", "steps[].assignees[]", "commands[].body", "commands[].path", actorHeader, csvBody:
		return erased
	case keyHeader, "commands[].idempotency_key":
		return hashed
	case "reason":
		return erasedIf(onlyChangesTickets(in.route))
	case "id":
		return erasedIf(onAssignee)
	case "name":
		return erasedIf(onAssignee || in.route == "POST /v1/admin/keys")
	case "queue_id", "queues[]", "overflow_queue_id", "steps[].queues[]", "targets",
		"skills[]", "skill_levels", "steps[].skill_levels", "channel", "channel_limits",
		"schedule_id", "closed[]", "hours[].from", "hours[].to", "zone",
		"url", "types[]", "column[]", "value[]", "encoding":
		return kept
	}
	return unclassified
}

func TestEveryInputIsClassified(t *testing.T) {
	t.Parallel()
	inputs := writingInputs()
	assert.Contains(t, inputs, input{"PUT /v1/queues/{id}", "steps[].assignees[]"})
	for _, in := range inputs {
		assert.NotEqual(t, unclassified, in.fate(), "say in fate what erasure does to %q of %s, and plant a mark in it if it goes", in.field, in.route)
	}
}

// notePlanted records the marks of a JSON value, under each field that they are in.
func (w *world) notePlanted(route, field string, value json.RawMessage) {
	in := input{route, field}
	w.planted[in] = append(w.planted[in], doomedMarks(string(value))...)
	switch {
	case len(value) == 0:
	case value[0] == '{':
		for name, member := range fromJSON[map[string]json.RawMessage](value) {
			w.notePlanted(route, strings.TrimPrefix(field+"."+name, "."), member)
		}
	case value[0] == '[':
		for _, item := range fromJSON[[]json.RawMessage](value) {
			w.notePlanted(route, field+"[]", item)
		}
	}
}

// requirePlantedEverywhere fails unless each input that erasure answers for had a mark that the search then found.
func (w *world) requirePlantedEverywhere(found sightings) {
	for _, in := range writingInputs() {
		stored := slices.ContainsFunc(w.planted[in], func(mark string) bool { return len(found[mark]) > 0 })
		switch fate := in.fate(); {
		case strings.HasSuffix(in.route, "/erase"): // Those are yet to be sent.
		case fate == erased:
			assert.True(w.t, stored, "no mark was stored through %q of %s", in.field, in.route)
		case fate == hashed:
			assert.NotEmpty(w.t, w.planted[in], "no mark was sent in %q of %s", in.field, in.route)
			assert.False(w.t, stored, "%q of %s is stored as it was sent", in.field, in.route)
		}
	}
}
