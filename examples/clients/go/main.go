// This program calls Allot through a client that oapi-codegen generates. docs/clients.md has the commands.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"os"
	"sync"

	"github.com/oapi-codegen/nullable"

	"example/allot"
)

func main() {
	ctx := context.Background()
	api := must(allot.NewClientWithResponses(cmp.Or(os.Getenv("ALLOT_URL"), "http://127.0.0.1:8080"), allot.WithRequestEditorFn(addKey)))

	// Two callers read the same update_id, and both try to fill the one slot.
	assignee := ok(api.CreateAssigneeWithResponse(ctx, nil, allot.DeskCreateAssignee{
		Name: nullable.NewNullableWithValue("Gil"), Capacity: nullable.NewNullableWithValue[int64](1),
	})).JSON201.Assignee.MustGet()
	var (
		tickets [2]allot.DeskTicket
		answers [2]*allot.AssignResponse
		racers  sync.WaitGroup
	)
	for i := range tickets {
		tickets[i] = ok(api.CreateTicketWithResponse(ctx, nil, allot.DeskCreateTicket{
			Subject:    nullable.NewNullableWithValue("Cannot sign in"),
			Attributes: nullable.NewNullableWithValue(map[string]any{"plan": "gold"}),
		})).JSON201.Ticket.MustGet()
	}
	for i, ticket := range tickets {
		racers.Go(func() {
			answers[i] = must(api.AssignWithResponse(ctx, ticket.Id, nil, allot.DeskAssign{AssigneeId: assignee.Id, UpdateId: &assignee.UpdateId}))
		})
	}
	racers.Wait()
	winner, loser := answers[0], answers[1]
	if winner.JSON200 == nil {
		winner, loser = loser, winner
	}
	fmt.Println("race:", winner.StatusCode(), loser.StatusCode())
	conflict := loser.ApplicationproblemJSON409
	fmt.Println("conflict:", conflict.Code, "load", conflict.Assignee.MustGet().Load)

	// A field that is left out stays, and null clears one.
	id := tickets[0].Id
	show("one field:", ok(api.UpdateTicketWithResponse(ctx, id, nil, allot.DeskUpdateTicket{
		Priority: nullable.NewNullableWithValue(allot.DeskUpdateTicketPriorityHigh),
	})).JSON200)
	show("null:", ok(api.UpdateTicketWithResponse(ctx, id, nil, allot.DeskUpdateTicket{
		Subject: nullable.NewNullNullable[string](),
	})).JSON200)

	// A retry gets the first outcome.
	once := &allot.CloseTicketParams{IdempotencyKey: new("close-" + id)}
	ok(api.CloseTicketWithResponse(ctx, id, once, allot.DeskClose{}))
	fmt.Println("replayed:", *ok(api.CloseTicketWithResponse(ctx, id, once, allot.DeskClose{})).Headers200.IdempotentReplayed)

	// Each result of a batch is what its own route would answer.
	result := ok(api.BatchWithResponse(ctx, nil, allot.HttpapiBatch{Commands: []allot.HttpapiBatchCommand{
		{Method: http.MethodPost, Path: "/v1/tickets/" + url.PathEscape(id) + "/close"},
	}})).JSON200.Results[0]
	fmt.Println("batch:", result.Status, must(result.Body.AsHttpapiConflictProblem()).Code)
}

func show(what string, response *allot.HttpapiCommandResponse) {
	ticket, subject := response.Ticket.MustGet(), "null"
	if !ticket.Subject.IsNull() {
		subject = ticket.Subject.MustGet()
	}
	fmt.Printf("%s %s, %s, %s\n", what, ticket.Priority, subject, ticket.Attributes["plan"])
}

func addKey(_ context.Context, request *http.Request) error {
	if key := os.Getenv("ALLOT_KEY"); key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	return nil
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

type response interface {
	StatusCode() int
	GetBody() []byte
}

// ok also stops at a refusal, which the client doesn't take for an error.
func ok[T response](answer T, err error) T {
	if must(answer, err).StatusCode() >= http.StatusBadRequest {
		log.Fatalf("%s", answer.GetBody())
	}
	return answer
}
