package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
)

// allot is as much of a client as this program needs.
type allot struct{ url, key string }

// state is the body of a ticket's PUT. Without a holder, "open" leaves the choice to the router.
type state struct {
	Subject       string `json:"subject"`
	QueueID       string `json:"queue_id"`
	Status        string `json:"status"`
	AssigneeID    string `json:"assignee_id,omitzero"`
	SourceVersion int64  `json:"source_version"`
}

// holding is what the helpdesk takes from Allot's copy of a ticket.
type holding struct {
	ID         string `json:"id"`
	AssigneeID string `json:"assignee_id"`
	Version    int64  `json:"version"`
}

// answer has the members of both successes and refusals.
type answer struct {
	Secret, Code, Detail string
	Applied              bool
	Ticket               holding
}

// send fails on any refusal, and gives its answer too.
func send[B any](ctx context.Context, api allot, method, path string, body B) (a answer, _ error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return a, err
	}
	request, err := http.NewRequestWithContext(ctx, method, api.url+path, bytes.NewReader(encoded))
	if err != nil {
		return a, err
	}
	if api.key != "" {
		request.Header.Set("Authorization", "Bearer "+api.key)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return a, err
	}
	defer func() { _ = response.Body.Close() }()
	if err := json.NewDecoder(response.Body).Decode(&a); err != nil || response.StatusCode >= http.StatusMultipleChoices {
		return a, fmt.Errorf("%s %s: %s %s", method, path, response.Status, a.Detail)
	}
	return a, nil
}
