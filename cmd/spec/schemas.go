package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi2"
)

const definitions = "#/definitions/"

// finishSchemas says of each field what a struct's tags can't.
func finishSchemas(schemas openapi2.Schemas) error {
	for name, schema := range schemas {
		for field, property := range schema.Value.Properties {
			if property.Value == nil {
				continue
			}
			// swag gives a field of an embedded struct the same rules wherever it is embedded.
			for _, other := range takeNames(property.Value.Extensions, "x-optional-in") {
				if schemas[other] == nil {
					return fmt.Errorf("%s.%s is optional in %s, which is not in the spec", name, field, other)
				}
				if other == name {
					schema.Value.Required = slices.DeleteFunc(schema.Value.Required, func(required string) bool { return required == field })
				}
			}
			finishField(property.Value, slices.Contains(schema.Value.Required, field))
		}
	}
	return nil
}

func finishField(field *openapi2.Schema, required bool) {
	// Null clears a field, and without this a Go client sends null for each one that its caller left unset.
	if field.Extensions["x-nullable"] == true && !required {
		extend(&field.Extensions, "x-omitempty", true)
	}
	// Generators take an object that lists no member for one that can have none.
	if field.Type.Is("object") && len(field.Properties) == 0 && field.AdditionalProperties.Schema == nil {
		field.AdditionalProperties.Has = new(true)
	}
}

// takeNames removes an extension that lists schemas, separated by spaces.
func takeNames(extensions map[string]any, extension string) []string {
	names, _ := extensions[extension].(string)
	delete(extensions, extension)
	return strings.Fields(names)
}
