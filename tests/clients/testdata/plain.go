// This program changes one field through a client that was generated with no options.
package main

import (
	"context"
	"log"
	"net/http"
	"os"
)

func main() {
	api, err := NewClient(os.Getenv("ALLOT_URL"))
	if err != nil {
		log.Fatal(err)
	}
	_, err = api.UpdateTicket(context.Background(), os.Args[1], nil, DeskUpdateTicket{Priority: new(DeskUpdateTicketPriority("high"))},
		func(_ context.Context, request *http.Request) error {
			request.Header.Set("Authorization", "Bearer "+os.Getenv("ALLOT_KEY"))
			return nil
		})
	if err != nil {
		log.Fatal(err)
	}
}
