package httpapi

import (
	"context"

	"github.com/gofiber/fiber/v2"

	"allot/internal/desk"
	"allot/internal/webhook"
)

// SubscriptionResponse is one subscription.
type SubscriptionResponse struct {
	Subscription webhook.Subscription `json:"subscription"`
}

// NewSubscriptionResponse is the only answer that has the secret.
type NewSubscriptionResponse struct {
	SubscriptionResponse
	// Verifies the signatures. It is shown only now.
	Secret string `json:"secret" example:"whsec_…"`
}

// SubscriptionList is a page of subscriptions.
type SubscriptionList struct {
	Items      []webhook.Subscription `json:"items"`
	NextCursor *string                `json:"next_cursor" extensions:"x-nullable"`
}

// @Summary Subscribe a webhook
// @Description Each event is POSTed as its JSON, in order and at least once, signed to the Standard Webhooks spec.
// @ID subscribe
// @Tags Events
// @Security Key
// @Param body body webhook.Subscribe false " "
// @x-body {"id": "helpdesk", "url": "https://helpdesk.example/allot", "types": ["ticket.assigned"], "paused": true}
// @Success 201 {object} NewSubscriptionResponse
// @Failure 409 {object} ConflictProblem
// @Failure default {object} Problem
// @Router /v1/subscriptions [post]
func (s *Server) subscribe(c *call) error {
	request := new(webhook.Subscribe)
	return respond(c, fiber.StatusCreated, request, func() (NewSubscriptionResponse, error) {
		sub, secret, err := s.Webhooks.Subscribe(context.Background(), *request)
		return NewSubscriptionResponse{SubscriptionResponse{sub}, secret}, err
	})
}

// @Summary List subscriptions
// @ID listSubscriptions
// @Tags Events
// @Security Key
// @Param page query PageParams false " "
// @Success 200 {object} SubscriptionList
// @Failure default {object} Problem
// @Router /v1/subscriptions [get]
func (s *Server) listSubscriptions(c *call) error {
	const list = "subscription"
	p := c.params()
	limit, after := p.limit(), p.cursor(list)
	if err := p.done(); err != nil {
		return err
	}
	subscriptions, err := s.Webhooks.Subscriptions(context.Background(), after, limit+1)
	if err != nil {
		return err
	}
	page := SubscriptionList{Items: subscriptions}
	if len(subscriptions) > limit {
		page = SubscriptionList{subscriptions[:limit], new(encodeCursor(list, subscriptions[limit-1].ID))}
	}
	return send(c, fiber.StatusOK, page)
}

// @Summary Read a subscription, with its lag and last error
// @ID getSubscription
// @Tags Events
// @Security Key
// @Param id path string true "Its id" extensions(x-example=helpdesk)
// @Success 200 {object} SubscriptionResponse
// @Failure default {object} Problem
// @Router /v1/subscriptions/{id} [get]
func (s *Server) getSubscription(c *call) error {
	return onSubscription(c, new(noInput), s.Webhooks.Subscription)
}

// @Summary Change, pause or rewind a subscription
// @ID amendSubscription
// @Tags Events
// @Security Key
// @Param id path string true "Its id" extensions(x-example=helpdesk)
// @Param body body webhook.Amend false " "
// @x-body {"after": 0}
// @Success 200 {object} SubscriptionResponse
// @Failure default {object} Problem
// @Router /v1/subscriptions/{id} [patch]
func (s *Server) amendSubscription(c *call) error {
	request := new(webhook.Amend)
	return onSubscription(c, request, func(ctx context.Context, id desk.ID) (webhook.Subscription, error) {
		return s.Webhooks.Amend(ctx, id, *request)
	})
}

// @Summary Delete a subscription, with its dead letters
// @ID unsubscribe
// @Tags Events
// @Security Key
// @Param id path string true "Its id" extensions(x-example=helpdesk)
// @Success 200 {object} SubscriptionResponse
// @Failure default {object} Problem
// @Router /v1/subscriptions/{id} [delete]
func (s *Server) unsubscribe(c *call) error {
	return onSubscription(c, new(noInput), s.Webhooks.Unsubscribe)
}

func onSubscription(c *call, in input, act func(context.Context, desk.ID) (webhook.Subscription, error)) error {
	id, err := c.id()
	if err != nil {
		return err
	}
	return respond(c, fiber.StatusOK, in, func() (SubscriptionResponse, error) {
		sub, err := act(context.Background(), id)
		return SubscriptionResponse{sub}, err
	})
}
