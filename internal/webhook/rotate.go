package webhook

import (
	"context"
	"crypto/rand"
	"encoding/base64"

	"allot/internal/auth"
	"allot/internal/desk"
)

const (
	defaultOverlapSeconds = 24 * 60 * 60
	maxOverlapSeconds     = 365 * defaultOverlapSeconds
)

// Rotate is a request for a new signing secret.
type Rotate struct {
	// How long deliveries are also signed with the secret that this one replaces. 0 ends that one at once.
	OverlapSeconds *desk.Int `json:"overlap_seconds" validate:"optional" swaggertype:"integer" minimum:"0" maximum:"31536000" default:"86400"`
}

// Check refuses what no state could make right.
func (r *Rotate) Check() error {
	return desk.CheckRange("overlap_seconds", r.OverlapSeconds, 0, maxOverlapSeconds)
}

func newSecret() string {
	secret := make([]byte, 32)
	_, _ = rand.Read(secret) // It never fails.
	return "whsec_" + base64.StdEncoding.EncodeToString(secret)
}

// Rotate replaces a subscription's secret, and returns the new one. It signs every event that is committed after this returns.
func (s *Service) Rotate(ctx context.Context, by auth.Caller, id desk.ID, request Rotate) (Subscription, string, error) {
	secret := newSecret()
	sub, err := s.store.ForRequests().RotateSecret(ctx, by.Name, id, secret, request.OverlapSeconds.Or(defaultOverlapSeconds))
	return shown(sub), secret, err
}
