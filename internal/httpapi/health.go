package httpapi

import (
	"context"

	"github.com/gofiber/fiber/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"allot/internal/desk"
	"allot/internal/operate"
	"allot/internal/store"
)

// Health says that the process lives.
type Health struct {
	Status string `json:"status" example:"ok"`
}

// Ready says that commands can commit.
type Ready struct {
	Health
	operate.Readiness
}

var healthy = Health{"ok"}

// @Summary Whether the process lives
// @ID healthz
// @Tags Operating
// @Success 200 {object} Health
// @Router /healthz [get]
func (s *Server) healthz(c *call) error { return send(c, fiber.StatusOK, healthy) }

// @Summary Whether commands can commit
// @Description That takes only Postgres. A 503 has each store's state too.
// @ID readyz
// @Tags Operating
// @Success 200 {object} Ready
// @Failure 503 {object} Problem
// @Router /readyz [get]
func (s *Server) readyz(c *call) error {
	stores, refusal := c.desk.Operator.Ready(context.Background())
	if refusal == nil {
		return send(c, fiber.StatusOK, Ready{healthy, stores})
	}
	problem := problemOf(desk.Refuse(desk.CodeUnavailable, "%v", refusal))
	problem.Readiness = &stores
	c.sendProblem(problem)
	return nil
}

// @Summary Prometheus metrics
// @Description The series of the request's workspace. Those of the whole node come with the workspace `default`.
// @ID metrics
// @Tags Operating
// @Produce plain,application/problem+json
// @Success 200 {string} string "The text format"
// @Router /metrics [get]
func (s *Server) metrics(c *call) error {
	sources := prometheus.Gatherers{c.desk.Operator.Gauges(context.Background(), c.caller)}
	if c.caller.In.ID == store.Default {
		sources = append(sources, s.Metrics.Registry)
	}
	families, err := sources.Gather()
	if err != nil {
		return err
	}
	c.Set(fiber.HeaderContentType, string(expfmt.NewFormat(expfmt.TypeTextPlain)))
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(c, family); err != nil {
			return err
		}
	}
	return nil
}
