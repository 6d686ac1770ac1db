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

// NewSubscriptionResponse is the only answer that has a secret.
type NewSubscriptionResponse struct {
	SubscriptionResponse
	// Verifies the signatures. It is shown only now.
	Secret string `json:"secret" example:"whsec_…"`
}

// SubscriptionList is a page of subscriptions.
type SubscriptionList List[webhook.Subscription]

// @Summary Subscribe a webhook
// @Description Each event is POSTed as its JSON, or several at once with batch_size, in order and at least once, signed to the Standard Webhooks spec.
// @ID subscribe
// @Tags Events
// @Param body body webhook.Subscribe false " "
// @x-body {"id": "helpdesk", "url": "https://helpdesk.example/allot", "types": ["ticket.assigned"], "paused": true}
// @Success 201 {object} NewSubscriptionResponse
// @Failure 409 {object} ConflictProblem
// @Failure 410 {object} Problem
// @Router /v1/subscriptions [post]
func (s *Server) subscribe(c *call) error {
	request := new(webhook.Subscribe)
	return respond(c, fiber.StatusCreated, request, func() (NewSubscriptionResponse, error) {
		sub, secret, err := c.desk.Webhooks.Subscribe(context.Background(), c.caller, *request)
		return NewSubscriptionResponse{SubscriptionResponse{sub}, secret}, err
	})
}

// @Summary List subscriptions
// @ID listSubscriptions
// @Tags Events
// @Param page query PageParams false " "
// @Success 200 {object} SubscriptionList
// @Router /v1/subscriptions [get]
func (s *Server) listSubscriptions(c *call) error {
	return respondPage(c, "subscription", func(sub webhook.Subscription) desk.ID { return sub.ID }, c.desk.Webhooks.Subscriptions)
}

// @Summary Read a subscription, with its lag and last error
// @ID getSubscription
// @Tags Events
// @Param id path string true "Its id" extensions(x-example=helpdesk)
// @Success 200 {object} SubscriptionResponse
// @Router /v1/subscriptions/{id} [get]
func (s *Server) getSubscription(c *call) error {
	return onSubscription(c, new(noInput), c.desk.Webhooks.Subscription)
}

// @Summary Change, pause or rewind a subscription
// @ID amendSubscription
// @Tags Events
// @Param id path string true "Its id" extensions(x-example=helpdesk)
// @Param body body webhook.Amend false " "
// @x-body {"after": 0}
// @Success 200 {object} SubscriptionResponse
// @Failure 410 {object} Problem
// @Router /v1/subscriptions/{id} [patch]
func (s *Server) amendSubscription(c *call) error {
	request := new(webhook.Amend)
	return onSubscription(c, request, func(ctx context.Context, id desk.ID) (webhook.Subscription, error) {
		return c.desk.Webhooks.Amend(ctx, c.caller, id, *request)
	})
}

// @Summary Replace a subscription's secret
// @Description For overlap_seconds, deliveries carry a signature by each of the new secret and the old, so the receiver can change over when it likes.
// @ID rotateSecret
// @Tags Events
// @Param id path string true "Its id" extensions(x-example=helpdesk)
// @Param body body webhook.Rotate false " "
// @x-body {"overlap_seconds": 3600}
// @Success 200 {object} NewSubscriptionResponse
// @Router /v1/subscriptions/{id}/rotate [post]
func (s *Server) rotateSecret(c *call) error {
	request := new(webhook.Rotate)
	return respondOn(c, fiber.StatusOK, request, func(ctx context.Context, id desk.ID) (NewSubscriptionResponse, error) {
		sub, secret, err := c.desk.Webhooks.Rotate(ctx, c.caller, id, *request)
		return NewSubscriptionResponse{SubscriptionResponse{sub}, secret}, err
	})
}

// @Summary Delete a subscription, with its dead letters
// @ID unsubscribe
// @Tags Events
// @Param id path string true "Its id" extensions(x-example=helpdesk)
// @Success 200 {object} SubscriptionResponse
// @Router /v1/subscriptions/{id} [delete]
func (s *Server) unsubscribe(c *call) error {
	return onSubscription(c, new(noInput), func(ctx context.Context, id desk.ID) (webhook.Subscription, error) {
		return c.desk.Webhooks.Unsubscribe(ctx, c.caller, id)
	})
}

func onSubscription(c *call, in input, act func(context.Context, desk.ID) (webhook.Subscription, error)) error {
	return respondOn(c, fiber.StatusOK, in, func(ctx context.Context, id desk.ID) (SubscriptionResponse, error) {
		sub, err := act(ctx, id)
		return SubscriptionResponse{sub}, err
	})
}
