// Command spec finishes what swag writes from the annotations, and writes it as Swagger 2.0 and as OpenAPI 3.
// It adds whatever many routes or fields share, so that no annotation has to say it. `make generate` runs it.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/getkin/kin-openapi/openapi2"

	"allot/internal/httpapi"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "Usage: spec DIRECTORY < what-swag-wrote.json")
		os.Exit(2)
	}
	if err := run(os.Stdin, os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "spec:", err)
		os.Exit(1)
	}
}

func run(annotated io.Reader, directory string) error {
	out, err := os.OpenRoot(directory)
	if err != nil {
		return err
	}
	defer func() { _ = out.Close() }() // Each file is closed as it is written.

	var swagger openapi2.T
	if err := json.NewDecoder(annotated).Decode(&swagger); err != nil {
		return err
	}
	if err := finishSchemas(swagger.Definitions); err != nil {
		return err
	}
	if err := finishRoutes(&swagger, httpapi.Routes()); err != nil {
		return err
	}
	// The conversion shares memory with its input and changes it, so this is written first.
	if err := write(out, "swagger.json", &swagger); err != nil {
		return err
	}
	openAPI, err := convert(&swagger)
	if err != nil {
		return err
	}
	return write(out, "openapi.json", openAPI)
}

func write(out *os.Root, name string, spec json.Marshaler) error {
	content, err := json.MarshalIndent(spec, "", "  ")
	if err != nil {
		return err
	}
	return out.WriteFile(name, append(content, '\n'), 0o644)
}

// extend sets one of the x- members of an object.
func extend[T any](extensions *map[string]any, name string, value T) {
	if *extensions == nil {
		*extensions = map[string]any{}
	}
	(*extensions)[name] = value
}
