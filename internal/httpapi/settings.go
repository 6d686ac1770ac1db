package httpapi

import "allot/internal/desk"

// SettingsResponse is the desk's settings.
type SettingsResponse struct {
	Settings desk.Settings `json:"settings"`
	Fresh
}

// @Summary Read the desk's settings
// @ID getSettings
// @Tags Routing
// @Param freshness query FreshnessParams false " "
// @Success 200 {object} SettingsResponse
// @Success 202 {object} Fresh "Behind, and on_lag is not_ready"
// @Router /v1/settings [get]
func (s *Server) getSettings(c *call) error {
	p := c.params()
	freshness := p.freshness(s.Node.MaxLag)
	if err := p.done(); err != nil {
		return err
	}
	doc, projection, err := c.desk.Queries.Get(s.open, desk.Ref{Kind: desk.KindSettings, ID: desk.SettingsID}, freshness)
	return c.answer(projection, err, []byte(`"settings":`), doc)
}

// @Summary Change the desk's settings
// @Description An absent field stays, and null puts it back to its default.
// @ID updateSettings
// @Tags Routing
// @Param body body desk.UpdateSettings false " "
// @x-body {"order": "due"}
// @Success 200 {object} CommandResponse
// @Router /v1/settings [patch]
func updateSettings() desk.Command { return new(desk.UpdateSettings) }
