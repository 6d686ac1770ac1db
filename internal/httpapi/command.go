package httpapi

import (
	"cmp"
	"context"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofiber/fiber/v2"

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
}

// targeted is a command on the entity that the path names.
type targeted interface{ Target(desk.ID) }

// command serves every route that changes the desk.
func (s *Server) command(c *call, cmd desk.Command) error {
	if err := c.desk.Commands.Shed(c.caller.In.CommandsPerSecond); err != nil {
		return err
	}
	var (
		id    desk.ID
		badID error
	)
	if cmd, ok := cmd.(targeted); ok {
		id, badID = c.id()
		cmd.Target(id)
	}
	key, badKey := c.idempotencyKey()
	onBehalfOf, badActor := c.label("X-Actor", maxHeaderLength)
	body, badBody := c.body()
	if err := cmp.Or(badID, badKey, badActor, badBody, c.params().done()); err != nil {
		return err
	}
	if err := decode(body, cmd); err != nil {
		return err
	}

	request := command.Request{Command: cmd, Actor: c.caller.Name, CorrelationID: c.requestID, Size: len(body)}
	if onBehalfOf != "" {
		request.OnBehalfOf = &onBehalfOf
	}
	if key != "" {
		request.Idempotency = command.NewIdempotency(c.caller.Name, key, c.method, c.route, id, body)
	}
	outcome, err := c.desk.do(request)
	if err != nil {
		return err
	}
	if outcome.Replayed {
		c.Set("Idempotent-Replayed", "true")
	}
	if outcome.Refusal != nil {
		return outcome.Refusal
	}
	return c.sendJSON(encodeAnswer(c.Response().SwapBody(nil)[:0], outcome))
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

// encodeAnswer appends a CommandResponse.
func encodeAnswer(body []byte, outcome command.Outcome) (int, []byte) {
	body = fields.Append(body, &CommandResponse{outcome.Entities, outcome.Sequence})
	if outcome.Created {
		return fiber.StatusCreated, body
	}
	return fiber.StatusOK, body
}

// StoredOutcome is the first answer to an idempotency key.
type StoredOutcome struct {
	Status int            `json:"status" example:"200"`
	Body   jsontext.Value `json:"body" swaggertype:"object"`
}

// @Summary		Look up the outcome of an Idempotency-Key
// @Description	404 while no outcome is stored. A command that is still on its way may yet store one, so to be sure, send it again.
// @ID				getCommand
// @Tags			Tickets
// @Param			key		path		string	true	"The Idempotency-Key"
// @Success		200		{object}	StoredOutcome
// @Failure		default	{object}	Problem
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
	var stored StoredOutcome
	if outcome.Refusal != nil {
		problem := problemOf(outcome.Refusal)
		stored.Status, stored.Body = problem.Status, problem.encode()
	} else {
		stored.Status, stored.Body = encodeAnswer(nil, outcome)
	}
	return send(c, fiber.StatusOK, stored)
}
