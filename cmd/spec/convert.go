package main

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
)

const csvMediaType = "text/csv"

// convert returns the spec as OpenAPI 3, with what Swagger 2.0 has no place for.
func convert(swagger *openapi2.T) (*openapi3.T, error) {
	spec, err := openapi2conv.ToV3(swagger)
	if err != nil {
		return nil, err
	}
	spec.Components.SecuritySchemes["Key"].Value = &openapi3.SecurityScheme{
		Type: "http", Scheme: "bearer",
		Description: `Paste the key alone, without "Bearer": that is added for you. Local mode needs no key.`,
	}
	for _, schema := range spec.Components.Schemas {
		convertSchema(schema)
	}
	for _, path := range spec.Paths.Map() {
		for _, operation := range path.Operations() {
			convertOperation(operation)
		}
	}
	// Reading it back resolves the new references, and checks each example as a client would see it.
	content, err := spec.MarshalJSON()
	if err != nil {
		return nil, err
	}
	written, err := openapi3.NewLoader().LoadFromData(content)
	if err != nil {
		return nil, err
	}
	return spec, written.Validate(context.Background())
}

func convertOperation(operation *openapi3.Operation) {
	for _, parameter := range operation.Parameters {
		p := parameter.Value
		p.Description = strings.TrimSpace(p.Description)
		if example, given := p.Extensions["x-example"]; given {
			p.Example = example
			delete(p.Extensions, "x-example")
		}
		widen(p.Schema.Value)
	}
	if operation.RequestBody != nil {
		body := operation.RequestBody.Value
		body.Description, body.Extensions = strings.TrimSpace(body.Description), nil
		for _, media := range body.Content {
			// With no example, Swagger UI would make one up that has every field.
			if media.Example = operation.Extensions["x-body"]; media.Example == nil && media.Schema.Ref != "" {
				media.Example = struct{}{}
			}
		}
		delete(operation.Extensions, "x-body")
	}
	// Swagger 2.0 has one list of media types for all of a route's responses. A client that is given both decodes by the wrong one.
	for status, response := range operation.Responses.Map() {
		maps.DeleteFunc(response.Value.Content, func(mediaType string, _ *openapi3.MediaType) bool {
			return (mediaType == problemMediaType) == (status[0] == '2') || mediaType == csvMediaType && status != "200"
		})
		// It also has one schema for them all.
		if csv := response.Value.Content[csvMediaType]; csv != nil {
			csv.Schema = openapi3.NewStringSchema().NewRef()
		}
	}
}

func convertSchema(ref *openapi3.SchemaRef) {
	if ref == nil || ref.Ref != "" {
		return
	}
	schema := ref.Value
	widen(schema)
	// A validator checks the enum even where null is allowed.
	if schema.Nullable && schema.Enum != nil {
		schema.Enum = append(schema.Enum, nil)
	}
	// openapi-typescript makes a field with a default required.
	if schema.Default != nil {
		schema.Description = strings.TrimSpace(fmt.Sprintf("%s The default is %v.", schema.Description, schema.Default))
		schema.Default = nil
	}
	for _, name := range takeNames(schema.Extensions, "x-any-of") {
		schema.Type, schema.AdditionalProperties = nil, openapi3.AdditionalProperties{}
		schema.AnyOf = append(schema.AnyOf, &openapi3.SchemaRef{Ref: openapi2conv.ToV3Ref(definitions + name)})
	}
	for _, property := range schema.Properties {
		convertSchema(property)
	}
	convertSchema(schema.Items)
	convertSchema(schema.AdditionalProperties.Schema)
}

// widen gives a number 64 bits. Without a format, generators choose 32.
func widen(schema *openapi3.Schema) {
	switch {
	case schema.Type.Is("integer"):
		schema.Format = "int64"
	case schema.Type.Is("number"):
		schema.Format = "double"
	}
}
