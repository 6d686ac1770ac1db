package httpapi

import (
	"cmp"
	"fmt"

	"github.com/gofiber/fiber/v2"

	"allot/internal/desk"
)

// EventList is a page of the log.
type EventList struct {
	Items []desk.Event `json:"items"`
	// Pass it as after. It also moves past events that the filter skipped.
	NextAfter int64 `json:"next_after"`
	// The end of the log.
	Head int64 `json:"head"`
	// The last event that was pruned, or 0.
	Floor int64 `json:"floor"`
}

// @Summary List events
// @Description Reads Postgres, so it is the audit trail too. A page may be short or empty: go on until next_after reaches head.
// @ID listEvents
// @Tags Events
// @Param after query int false "Start after this sequence. The default is 0, which starts at the floor" minimum(0)
// @Param type query string false "Event types, separated by commas"
// @Param ticket_id query string false " "
// @Param assignee_id query string false "Matches both sides of a transfer"
// @Param involving query string false "An assignee: events that change them, or a ticket that they hold just before or after. An agent key must name its own"
// @Param queue_id query string false "The queue's own events, and those of a ticket that is in it just before or after"
// @Param since query string false "Only events recorded at this time or later" format(date-time)
// @Param until query string false "Only events recorded before this time" format(date-time)
// @Param limit query int false "The default is 100" minimum(1) maximum(1000)
// @Param wait_ms query int false "If there is no event yet, wait this long for one" minimum(0) maximum(30000)
// @Success 200 {object} EventList
// @Failure 410 {object} Problem
// @Router /v1/events [get]
func (s *Server) listEvents(c *call) error {
	p := c.params()
	after, filter, limit, wait := p.sequence("after"), p.eventFilter(), p.limit(), p.wait(0)
	if filter.Since, filter.Until = p.time("since"), p.time("until"); filter.Since != nil && filter.Until != nil && filter.Until.Before(*filter.Since) {
		p.fail("until must not be before since")
	}
	line, forbidden := c.permitEvents(filter)
	if err := cmp.Or(p.done(), forbidden); err != nil {
		return err
	}
	page, err := c.desk.Events.List(s.open, after, filter, limit, wait)
	if err != nil {
		return err
	}
	body := []byte(`{"items":[`)
	for i, record := range page.Records {
		if i > 0 {
			body = append(body, ',')
		}
		body = append(body, line(record)...)
	}
	return c.sendJSON(fiber.StatusOK, fmt.Appendf(body, `],"next_after":%d,"head":%d,"floor":%d}`, page.NextAfter, page.Head, page.Floor))
}
