package webhook

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"allot/internal/auth"
	"allot/internal/desk"
	"allot/internal/eventlog"
	"allot/internal/store"
)

const (
	// MaxSubscriptions bounds the workers, and what the supervisor reads in a poll.
	MaxSubscriptions      = 1000
	defaultMaxAttempts    = 8
	maxMaxAttempts        = 1000
	defaultBatchSize      = 1
	maxBatchSize          = eventlog.PageSize
	defaultTimeoutSeconds = 10
	maxTimeoutSeconds     = 30
	maxURLLength          = 2000
)

// Subscribe is a request for a subscription.
type Subscribe struct {
	// Generated if omitted.
	ID  desk.ID `json:"id" validate:"optional"`
	URL string  `json:"url"`
	// Omitted or empty means every type.
	Types []desk.EventType `json:"types" validate:"optional"`
	// Deliver the events after this sequence. The default is the head; 0 replays all that has not been pruned.
	After *desk.Int `json:"after" validate:"optional" swaggertype:"integer" minimum:"0"`
	// How many rejections dead-letter an event.
	MaxAttempts *desk.Int `json:"max_attempts" validate:"optional" swaggertype:"integer" minimum:"1" maximum:"1000" default:"8"`
	// Above 1, the body is {"events": […]} with up to this many.
	BatchSize *desk.Int `json:"batch_size" validate:"optional" swaggertype:"integer" minimum:"1" maximum:"1000" default:"1"`
	// How long the receiver has to answer.
	TimeoutSeconds *desk.Int `json:"timeout_seconds" validate:"optional" swaggertype:"integer" minimum:"1" maximum:"30" default:"10"`
	Paused         bool      `json:"paused" validate:"optional"`
}

// Check refuses what no state could make right.
func (s *Subscribe) Check() error {
	if s.ID == store.ReplicatorConsumer {
		return desk.Invalid("id %q is the replicator's name among dead letters; choose another", s.ID)
	}
	if err := checkURL(&s.URL); err != nil {
		return err
	}
	if isMasked(s.URL) {
		return desk.Invalid("url has %s for a password, as answers show it; send the password itself", mask)
	}
	return checkSettings(&s.Types, s.After, s.MaxAttempts, s.BatchSize, s.TimeoutSeconds)
}

// Amend is a request to change a subscription. Null puts a field back to its default.
type Amend struct {
	// A URL that is sent back masked keeps its password.
	URL   desk.Patch[string]           `json:"url" validate:"optional" swaggertype:"string"`
	Types desk.Patch[[]desk.EventType] `json:"types" validate:"optional" swaggertype:"array,string" extensions:"x-nullable"`
	// Rewinds, or skips ahead, to this sequence.
	After          *desk.Int             `json:"after" validate:"optional" swaggertype:"integer" minimum:"0"`
	MaxAttempts    desk.Patch[*desk.Int] `json:"max_attempts" validate:"optional" swaggertype:"integer" extensions:"x-nullable"`
	BatchSize      desk.Patch[*desk.Int] `json:"batch_size" validate:"optional" swaggertype:"integer" minimum:"1" maximum:"1000" extensions:"x-nullable"`
	TimeoutSeconds desk.Patch[*desk.Int] `json:"timeout_seconds" validate:"optional" swaggertype:"integer" minimum:"1" maximum:"30" extensions:"x-nullable"`
	Paused         desk.Patch[bool]      `json:"paused" validate:"optional" swaggertype:"boolean" extensions:"x-nullable"`
}

// Check refuses what no state could make right.
func (a *Amend) Check() error {
	if a.URL.Given {
		if err := checkURL(&a.URL.Value); err != nil {
			return err
		}
	}
	return checkSettings(&a.Types.Value, a.After, a.MaxAttempts.Value, a.BatchSize.Value, a.TimeoutSeconds.Value)
}

func checkURL(text *string) error {
	*text = strings.TrimSpace(*text)
	if err := desk.CheckLabel(*text, maxURLLength); err != nil {
		return desk.Invalid("url %v", err)
	}
	if parsed, err := url.Parse(*text); err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
		return desk.Invalid("url must be an http or https URL with a host, such as https://helpdesk.example/allot")
	}
	return nil
}

func checkSettings(types *[]desk.EventType, after, maxAttempts, batchSize, timeoutSeconds *desk.Int) error {
	var distinct []desk.EventType
	for _, text := range *types {
		what, err := desk.ParseEnum(string(text), desk.EventTypes)
		if err != nil {
			return desk.Invalid("each of types %v", err)
		}
		if !slices.Contains(distinct, what) {
			distinct = append(distinct, what)
		}
	}
	if *types = distinct; after.Or(0) < 0 {
		return desk.Invalid("after must not be negative")
	}
	return cmp.Or(
		desk.CheckRange("max_attempts", maxAttempts, 1, maxMaxAttempts),
		desk.CheckRange("batch_size", batchSize, 1, maxBatchSize),
		desk.CheckRange("timeout_seconds", timeoutSeconds, 1, maxTimeoutSeconds),
	)
}

// position returns the sequence asked for, or the head.
func (s *Service) position(ctx context.Context, after *desk.Int) (int64, error) {
	head, err := s.tail.RefreshForRequest(ctx)
	position := after.Or(head.Sequence)
	if err == nil && position > head.Sequence {
		err = desk.UnknownSequence("after", position, head.Sequence)
	}
	return position, err
}

// Subscribe adds a subscription, and returns it with its new signing secret.
func (s *Service) Subscribe(ctx context.Context, by auth.Caller, request Subscribe) (Subscription, string, error) {
	position, err := s.position(ctx, request.After)
	if err != nil {
		return Subscription{}, "", err
	}
	sub, err := s.store.ForRequests().AddSubscription(ctx, by.Name, store.Subscription{
		ID: cmp.Or(request.ID, desk.NewID()), URL: request.URL, Trusted: trusted(by), Types: request.Types, Paused: request.Paused, Position: position,
		MaxAttempts: request.MaxAttempts.Or(defaultMaxAttempts), BatchSize: request.BatchSize.Or(defaultBatchSize),
		TimeoutSeconds: request.TimeoutSeconds.Or(defaultTimeoutSeconds), Secret: newSecret(),
	}, MaxSubscriptions)
	return shown(sub), sub.Secret, err
}

// Amend changes a subscription. No event committed after it returns is sent under the old settings.
func (s *Service) Amend(ctx context.Context, by auth.Caller, id desk.ID, request Amend) (Subscription, error) {
	change := store.SubscriptionChange{
		URL: given(request.URL), Trusted: trusted(by), Types: given(request.Types), Paused: given(request.Paused),
		MaxAttempts: givenNumber(request.MaxAttempts, defaultMaxAttempts), BatchSize: givenNumber(request.BatchSize, defaultBatchSize),
		TimeoutSeconds: givenNumber(request.TimeoutSeconds, defaultTimeoutSeconds),
	}
	if isMasked(request.URL.Value) {
		stored, err := s.store.ForRequests().Subscription(ctx, id)
		if err != nil {
			return Subscription{}, err
		}
		if *change.URL, err = unmaskURL(request.URL.Value, stored.URL); err != nil {
			return Subscription{}, err
		}
	}
	if request.After != nil {
		position, err := s.position(ctx, request.After)
		if err != nil {
			return Subscription{}, err
		}
		change.Position = &position
	}
	sub, err := s.store.ForRequests().ChangeSubscription(ctx, by.Name, id, change)
	return shown(sub), err
}

// Unsubscribe deletes a subscription.
func (s *Service) Unsubscribe(ctx context.Context, by auth.Caller, id desk.ID) (Subscription, error) {
	sub, err := s.store.ForRequests().DeleteSubscription(ctx, by.Name, id)
	return shown(sub), err
}

// trusted reports whether ALLOT_WEBHOOK_ALLOW applies to a URL that the caller sets.
// Another workspace's own admin is a customer, who must not reach into the deployment's network.
func trusted(by auth.Caller) bool { return by.OfDeployment() || by.In.ID == store.Default }

func given[T any](patch desk.Patch[T]) *T {
	if !patch.Given {
		return nil
	}
	return &patch.Value
}

func givenNumber(patch desk.Patch[*desk.Int], fallback int64) *int64 {
	if !patch.Given {
		return nil
	}
	return new(patch.Value.Or(fallback))
}
