package desk

import "cmp"

// SettingsID names the desk's only Settings.
const SettingsID = "desk"

const (
	maxMissedOffers = 1000
	maxKeepDays     = 36500
)

// Settings apply to a whole desk. The zero value is the defaults.
type Settings struct {
	// The order in which waiting tickets are served.
	Order Order `json:"order" swaggertype:"string" enums:"priority,due"`
	// That many expired offers in a row make an assignee away.
	AwayAfterMissedOffers *Int `json:"away_after_missed_offers" swaggertype:"integer" extensions:"x-nullable"`
	// Events older than this are pruned, with the tickets closed by then. Null keeps them for ever.
	KeepDays *Int  `json:"keep_days" swaggertype:"integer" extensions:"x-nullable"`
	Version  int64 `json:"version" example:"1"`
}

func (*Settings) Ref() Ref          { return Ref{KindSettings, SettingsID} }
func (s *Settings) Revision() int64 { return s.Version }
func (*Settings) Links() []Ref      { return nil }

func (tx *tx) settings() *Settings {
	return cmp.Or(get[*Settings](tx, KindSettings, SettingsID), new(Settings))
}

// UpdateSettings replaces the fields given. Null puts a field back to its default.
type UpdateSettings struct {
	Order                 Patch[Order] `json:"order" validate:"optional" swaggertype:"string" enums:"priority,due" extensions:"x-nullable"`
	AwayAfterMissedOffers Patch[*Int]  `json:"away_after_missed_offers" validate:"optional" swaggertype:"integer" minimum:"1" maximum:"1000" extensions:"x-nullable"`
	KeepDays              Patch[*Int]  `json:"keep_days" validate:"optional" swaggertype:"integer" minimum:"1" maximum:"36500" extensions:"x-nullable"`
	// If given, the command applies only to this version of the settings.
	Version *Int `json:"version" validate:"optional" swaggertype:"integer"`
	Note
}

func (*UpdateSettings) verb() string { return "update_settings" }
func (*UpdateSettings) Needs() Needs { return needs(KindSettings, SettingsID) }

func (c *UpdateSettings) Check() error {
	return cmp.Or(
		CheckRange("away_after_missed_offers", c.AwayAfterMissedOffers.Value, 1, maxMissedOffers),
		CheckRange("keep_days", c.KeepDays.Value, 1, maxKeepDays),
		checkRevision("version", c.Version),
		c.check(),
	)
}

func (c *UpdateSettings) apply(tx *tx) *Error {
	was := tx.settings()
	if refusal := staleVersion(was, c.Version); refusal != nil {
		refusal.Settings = was
		return refusal
	}
	next := *was
	c.Order.ApplyTo(&next.Order)
	c.AwayAfterMissedOffers.ApplyTo(&next.AwayAfterMissedOffers)
	c.KeepDays.ApplyTo(&next.KeepDays)
	if tx.answer.settings = true; Differences(was, &next) != nil {
		next.Version++
		tx.emit(&Event{Type: EventSettingsUpdated, Was: Entities{Settings: was}, Entities: Entities{Settings: &next}})
	}
	return nil
}
