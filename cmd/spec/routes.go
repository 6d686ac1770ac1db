package main

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi3"

	"allot/internal/auth"
	"allot/internal/httpapi"
)

const idempotencyKey = "Idempotency-Key"

// commandHeaders are what every command takes.
var commandHeaders = openapi2.Parameters{
	requestHeader(idempotencyKey, "Makes a retry safe: the first outcome is stored and replayed"),
	requestHeader("X-Actor", "On whose behalf, for the events"),
	requestHeader("X-Actor-Encoded", "In place of X-Actor, for a client that can send only ASCII. As RFC 8187 has it: `UTF-8''Jos%C3%A9`"),
}

func requestHeader(name, description string) *openapi2.Parameter {
	return &openapi2.Parameter{In: "header", Name: name, Description: description, Type: &openapi3.Types{"string"}}
}

// operation is a route as the server has it, with its annotations.
type operation struct {
	httpapi.Route
	*openapi2.Operation
	// body is the schema of a JSON body, or an empty one.
	body *openapi2.Schema
}

var fiberParameter = regexp.MustCompile(`:(\w+)`)

// finishRoutes requires the annotations and the server's table to have the same routes.
func finishRoutes(spec *openapi2.T, routes []httpapi.Route) error {
	unserved := map[*openapi2.Operation]bool{}
	for _, path := range spec.Paths {
		for _, annotated := range path.Operations() {
			unserved[annotated] = true
		}
	}
	spec.Responses = map[string]*openapi2.Response{}
	for _, route := range routes {
		o := operation{Route: route, body: new(openapi2.Schema)}
		if path := spec.Paths[fiberParameter.ReplaceAllString(route.Path, "{$1}")]; path != nil {
			o.Operation = path.GetOperation(route.Method)
		}
		if o.Operation == nil {
			if strings.HasPrefix(route.Path, "/v1/") {
				return fmt.Errorf("%s %s has no annotations", route.Method, route.Path)
			}
			continue // It is a page.
		}
		delete(unserved, o.Operation)
		if body := o.parameter("body", "body"); body != nil && body.Schema.Ref != "" {
			o.body = spec.Definitions[strings.TrimPrefix(body.Schema.Ref, definitions)].Value
			body.Required = len(o.body.Required) > 0
		}
		o.nameRole()
		o.addHeaders()
		o.addErrors(spec.Responses)
		if err := o.takePlace(spec.Tags); err != nil {
			return err
		}
	}
	for annotated := range unserved {
		return fmt.Errorf("%s has annotations, but is not in the table of routes", annotated.OperationID)
	}
	return nil
}

func (o operation) parameter(in, name string) *openapi2.Parameter {
	if i := slices.IndexFunc(o.Parameters, func(p *openapi2.Parameter) bool { return p.In == in && p.Name == name }); i >= 0 {
		return o.Parameters[i]
	}
	return nil
}

func (o operation) public() bool { return o.Role == "" }

// idempotent is true of every command, and of any other route whose annotations give it the header.
func (o operation) idempotent() bool {
	return o.Command || o.parameter("header", idempotencyKey) != nil
}

func (o operation) nameRole() {
	least, agentsToo := o.Role.Least()
	who := fmt.Sprintf("`%s`", least)
	switch {
	case o.public():
		who, o.Security = "none, as it needs no key", &openapi2.SecurityRequirements{}
	case o.OfDeployment:
		who += ", with a key of the deployment"
	case least != auth.Admin:
		who += " or above"
	}
	if !o.public() {
		extend(&o.Extensions, "x-role", least)
	}
	if agentsToo {
		who += ", or an `agent` for its own assignee and tickets"
		extend(&o.Extensions, "x-agent", true)
	}
	o.Description = strings.TrimSpace(fmt.Sprintf("%s\n\n**Role:** %s.", o.Description, who))
}

func (o operation) addHeaders() {
	for _, header := range commandHeaders {
		if o.idempotent() && o.parameter(header.In, header.Name) == nil {
			o.Parameters = append(o.Parameters, header)
		}
	}
	for status, response := range o.Responses.Map() {
		setHeaders(response, requestID)
		if o.idempotent() {
			setHeaders(response, replayed)
		}
		if status == "202" && o.Method == http.MethodGet {
			setHeaders(response, retryAfter)
		}
	}
}

// takePlace adds the operation to its tag's x-operations. JSON keeps no order of paths, and the examples work in the table's.
func (o operation) takePlace(tags openapi3.Tags) error {
	if len(o.Tags) != 1 || tags.Get(o.Tags[0]) == nil {
		return fmt.Errorf("%s must have one of the tags in doc.go", o.OperationID)
	}
	tag := tags.Get(o.Tags[0])
	before, _ := tag.Extensions["x-operations"].([]string)
	extend(&tag.Extensions, "x-operations", append(before, o.OperationID))
	return nil
}
