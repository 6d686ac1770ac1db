package httpapi

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofiber/fiber/v2"

	"allot/internal/auth"
	"allot/internal/command"
	"allot/internal/desk"
	"allot/internal/fields"
)

const headerIdempotencyKey = "Idempotency-Key"

// CommandResponse is the authoritative state after a command.
type CommandResponse struct {
	desk.Entities
	// The token: the sequence of the command's last event. Pass it to a query as min_sequence.
	Sequence int64 `json:"sequence" example:"4"`
	// False only for a PUT whose source_version is not above the stored one.
	Applied bool `json:"applied" example:"true"`
}

// targeted is a command on the entity that the path names.
type targeted interface{ Target(desk.ID) }

// endpoint is a method and the pattern of a path.
type endpoint struct{ method, route string }

// commandRoute is a route that changes the desk.
type commandRoute struct {
	endpoint
	role auth.Role
	// blank returns a command for a body to be decoded into.
	blank func() desk.Command
}

// command registers one, for requests and for batches.
func (s *Server) command(method, path string, role auth.Role, blank func() desk.Command) {
	route := commandRoute{endpoint{method, path}, role, blank}
	s.commands[route.endpoint] = route
	s.route(method, path, role, route.serve)
	s.lastRoute().Command = true
}

func (r commandRoute) serve(c *call) error {
	if err := c.desk.Commands.Shed(c.caller.In.CommandsPerSecond, 1); err != nil {
		return err
	}
	sender, badSender := c.sender()
	key, badKey := c.idempotencyKey()
	body, badBody := c.body()
	if err := cmp.Or(badKey, badSender, badBody, c.params().done()); err != nil {
		return err
	}
	request, err := r.request(sender, c.Params("id"), key, body)
	if err != nil {
		return err
	}
	outcome, err := c.desk.do(request)
	if err := cmp.Or(err, c.noteOutcome(outcome)); err != nil {
		return err
	}
	return c.sendJSON(encodeAnswer(c.buffer(), outcome))
}

// sender returns a request with all that says who it is from, and no command.
func (c *call) sender() (command.Request, error) {
	request := command.Request{Actor: c.caller.Name, Agent: c.caller.Agent, CorrelationID: c.requestID}
	onBehalfOf, err := c.actor()
	if onBehalfOf != "" {
		request.OnBehalfOf = &onBehalfOf
	}
	return request, err
}

// request adds a command to its sender. The id is as the path spells it.
func (r commandRoute) request(request command.Request, spelledID, key string, body []byte) (_ command.Request, err error) {
	request.Command, request.Size = r.blank(), len(body)
	var id desk.ID
	if cmd, ok := request.Command.(targeted); ok {
		if id, err = parsePathID(spelledID); err != nil {
			return request, err
		}
		cmd.Target(id)
	}
	if key != "" {
		request.Idempotency = command.NewIdempotency(request.Scope(), key, r.method, r.route, id, body)
	}
	if err = unmarshal(body, request.Command); err == nil && request.Agent != nil {
		err = request.Agent.Permit(request.Command)
	}
	if err != nil {
		return request, err
	}
	return request, check(body, request.Command)
}

// noteOutcome marks a replay, and returns the refusal if there is one.
func (c *call) noteOutcome(outcome command.Outcome) error {
	if outcome.Replayed {
		c.Set("Idempotent-Replayed", "true")
	}
	if outcome.Refusal != nil {
		return outcome.Refusal
	}
	return nil
}

// do takes a command to the one write path, by the way that suits it.
func (d *Desk) do(request command.Request) (command.Outcome, error) {
	switch request.Command.(type) {
	case *desk.Next:
		return d.Router.Next(context.Background(), request)
	case *desk.Beat:
		return d.Commands.DoTogether(request), nil
	}
	return d.Commands.Do(request), nil
}

// idempotencyKey returns the header as it was spelled, or "" if it is absent.
func (c *call) idempotencyKey() (string, error) {
	key := strings.Clone(c.Get(headerIdempotencyKey))
	if err := command.CheckKey(key); err != nil {
		return "", desk.Invalid("the %s header %v", headerIdempotencyKey, err)
	}
	return key, nil
}

// encodeAnswer appends a CommandResponse, or an atomic batch's BatchResponse.
func encodeAnswer(body []byte, outcome command.Outcome) (int, []byte) {
	if outcome.Parts != nil {
		return fiber.StatusOK, encodeParts(body, outcome)
	}
	body = fields.Append(body, &CommandResponse{outcome.Entities, outcome.Sequence, !outcome.Outdated})
	if outcome.Created {
		return fiber.StatusCreated, body
	}
	return fiber.StatusOK, body
}

// StoredOutcome is a command's answer, as its own route gives it.
type StoredOutcome struct {
	Status int64          `json:"status" example:"200"`
	Body   jsontext.Value `json:"body" swaggertype:"object" extensions:"x-any-of=httpapi.CommandResponse httpapi.BatchResponse httpapi.ConflictProblem httpapi.Problem"`
}

// appendOutcome appends a StoredOutcome.
func appendOutcome(body []byte, outcome command.Outcome) []byte {
	const start = `{"status":`
	status, statusAt := 0, len(body)+len(start)
	if body = append(body, start+`000,"body":`...); outcome.Refusal != nil {
		problem := problemOf(outcome.Refusal)
		status, body = problem.Status, append(body, problem.encode()...)
	} else {
		status, body = encodeAnswer(body, outcome)
	}
	copy(body[statusAt:], strconv.Itoa(status))
	return append(body, '}')
}

// @Summary		Look up the outcome of an Idempotency-Key
// @Description	404 while no outcome is stored. A command that is still on its way may yet store one, so to be sure, send it again.
// @ID				getCommand
// @Tags			Tickets
// @Param			key		path		string	true	"The Idempotency-Key"
// @Success		200		{object}	StoredOutcome
// @Router			/v1/commands/{key} [get]
func (s *Server) getCommand(c *call) error {
	key, err := c.segment("key")
	if err = cmp.Or(err, c.params().done()); err != nil {
		return err
	}
	if err := command.CheckKey(key); err != nil {
		return desk.Invalid("the key in the path %v", err)
	}
	outcome, err := c.desk.Commands.Lookup(context.Background(), c.caller.Name, key)
	if err != nil {
		return err
	}
	return c.sendJSON(fiber.StatusOK, appendOutcome(c.buffer(), outcome))
}
