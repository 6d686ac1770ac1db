package client

import (
	"context"
	"net/http"
)

// Order is the one in which waiting tickets are routed.
type Order string

// The orders.
const (
	ByPriority Order = "priority"
	ByDue      Order = "due"
)

// Settings are a workspace's.
type Settings struct {
	Order                 Order `json:"order"`
	AwayAfterMissedOffers *int  `json:"away_after_missed_offers"`
	KeepDays              *int  `json:"keep_days"`
	Version               int64 `json:"version"`
}

// SettingsPatch is the body of UpdateSettings.
type SettingsPatch struct {
	Note
	Order                 Field[Order] `json:"order,omitzero"`
	AwayAfterMissedOffers Field[int]   `json:"away_after_missed_offers,omitzero"`
	KeepDays              Field[int]   `json:"keep_days,omitzero"`
	Version               *int64       `json:"version,omitzero"`
}

// SettingsView is the settings as read.
type SettingsView struct {
	Reply
	Settings   Settings   `json:"settings"`
	Projection Projection `json:"projection"`
}

// Settings reads the settings.
func (c *Client) Settings(ctx context.Context, fresh Freshness) (SettingsView, error) {
	return get[SettingsView](ctx, c, "/v1/settings", fresh.params())
}

// UpdateSettings replaces the fields given.
func (c *Client) UpdateSettings(ctx context.Context, body SettingsPatch, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodPatch, "/v1/settings", body, headers)
}
