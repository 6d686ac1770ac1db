package operating

import (
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

const checkout = "../../"

type alert struct {
	Name string `yaml:"alert"`
	Expr string `yaml:"expr"`
}

func file(path string) string { return string(rig.Must(os.ReadFile(checkout + path))) }

func alerts(t *testing.T) (all []alert) {
	var rules struct{ Groups []struct{ Rules []alert } }
	require.NoError(t, yaml.Unmarshal([]byte(file("deploy/alerts.yml")), &rules))
	for _, group := range rules.Groups {
		all = append(all, group.Rules...)
	}
	require.NotEmpty(t, all)
	return all
}

// dashboard returns the queries of its panels and of its variables, with the job allot and all queues chosen.
func dashboard(t *testing.T) (panels, variables []alert) {
	var board struct {
		Templating struct {
			List []struct{ Name, Type, Query string }
		}
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(strings.NewReplacer("$job", "allot", "$queue", ".*").Replace(file("deploy/dashboard.json"))), &board))
	for _, panel := range board.Panels {
		require.NotEmpty(t, panel.Targets, panel.Title)
		for _, target := range panel.Targets {
			panels = append(panels, alert{panel.Title, target.Expr})
		}
	}
	for _, variable := range board.Templating.List {
		if variable.Type == "query" {
			variables = append(variables, alert{variable.Name, variable.Query})
		}
	}
	require.NotEmpty(t, panels)
	return panels, variables
}

func TestEveryQueryOfTheDashboardHasATest(t *testing.T) {
	t.Parallel()
	panels, _ := dashboard(t)
	var queries []string
	for _, panel := range panels {
		queries = append(queries, panel.Expr)
	}
	require.ElementsMatch(t, queries, captures(`- expr: '(.*)'\n +exp_samples: \[\{`, file("deploy/dashboard_test.yml")))
}

// captures returns each different match of a pattern's first group, sorted.
func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func TestPromtoolAcceptsTheRulesAndTheirTestsPass(t *testing.T) {
	t.Parallel()
	for _, args := range []string{
		"check rules --lint-fatal alerts.yml", "test rules alerts_test.yml", "test rules dashboard_test.yml", "check config --syntax-only prometheus.yml",
	} {
		cmd := exec.CommandContext(t.Context(), "promtool", strings.Fields(args)...)
		cmd.Dir = checkout + "deploy"
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "promtool %s (scripts/need promtool installs it):\n%s", args, output)
	}
}

func TestEveryAlertHasARunbookEntryAndATest(t *testing.T) {
	t.Parallel()
	var names []string
	for _, alert := range alerts(t) {
		names = append(names, alert.Name)
	}
	require.ElementsMatch(t, names, captures(`(?m)^### (Allot\w+)$`, file("docs/runbook.md")))
	require.ElementsMatch(t, names, captures(`- alertname: (\w+)`, file("deploy/alerts_test.yml")), "a case that fires")
	require.ElementsMatch(t, names, captures(`- \{ alertname: (\w+)`, file("deploy/alerts_test.yml")), "a case that stays silent")
}

func TestAlertsDashboardAndDocsNameWhatANodeExports(t *testing.T) {
	t.Parallel()
	d := newDesk(t, func(c *app.Config) { c.WebhookAllow = "127.0.0.1/32" })
	// It starts at the head and nothing follows, so nothing is sent.
	rig.Must(d.Subscribe(t.Context(), client.NewSubscription{ID: "crm", URL: d.URL() + "/hook"}))
	// Only a workspace that is in trouble has a series.
	rig.Must(d.CreateWorkspace(t.Context(), client.Workspace{ID: "acme"}))
	rig.Must(d.In("acme").Subscribe(t.Context(), client.NewSubscription{URL: d.URL() + "/hook"}))
	d.tamper(`UPDATE allot_subscriptions SET failing_since = now() WHERE workspace_id <> 0`)
	d.serve("R-1", "billing", time.Now().Add(-30*time.Minute), time.Minute)
	scrape := rig.Must(d.Metrics(t.Context()))
	panels, variables := dashboard(t)

	selector, matcher := regexp.MustCompile(`(allot_\w+)(\{[^}]*\})?`), regexp.MustCompile(`(\w+)=~?"([^"]*)"`)
	for _, alert := range slices.Concat(alerts(t), panels, variables) {
		require.Regexp(t, selector, alert.Expr)
		for _, used := range selector.FindAllStringSubmatch(alert.Expr, -1) {
			series := captures(`(?m)^(`+used[1]+`[{ ].*)`, scrape)
			for _, label := range matcher.FindAllStringSubmatch(used[2], -1) {
				if label[1] == "job" {
					continue // Prometheus adds it.
				}
				wanted := regexp.MustCompile(`[{,]` + label[1] + `="(` + label[2] + `)"`)
				series = slices.DeleteFunc(series, func(line string) bool { return !wanted.MatchString(line) })
			}
			require.NotEmpty(t, series, "%s selects %s, which no node exports", alert.Name, used[0])
		}
	}
	require.Equal(t, captures(`# TYPE (allot_\w+)`, scrape), captures("(?m)^\\| `(allot_\\w+)", file("docs/operations.md")),
		"the table of metrics in docs/operations.md")
}
