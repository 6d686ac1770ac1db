// Command api is Allot. With no arguments it migrates and serves.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"allot/internal/app"
)

// version is set when a release is built.
var version = "dev"

// Settings apply to every subcommand.
type Settings struct {
	app.Config
	Workspace string           `env:"ALLOT_WORKSPACE" placeholder:"ID" help:"The workspace that a subcommand acts on. The default is the key's own, or else default."`
	LogLevel  slog.Level       `env:"ALLOT_LOG_LEVEL" default:"info" help:"debug (every request), info, warn or error."`
	LogFormat string           `env:"ALLOT_LOG_FORMAT" enum:"text,json" default:"text" help:"text or json."`
	Version   kong.VersionFlag `help:"Print the version."`
}

type commandLine struct {
	Settings

	Serve      serveCommand      `cmd:"" default:"1" help:"Migrate and serve. This is the default."`
	Keys       keysCommand       `cmd:"" help:"Manage API keys, directly in Postgres."`
	Distribute distributeCommand `cmd:"" help:"Spread the workspaces over a Citus cluster. Run it once, with DATABASE_URL at the coordinator."`
	Simulate   simulateCommand   `cmd:"" help:"Try a desk, or a change to a running one, on a simulated clock."`

	Workspaces  workspacesCommand  `cmd:"" group:"Operating a running node" help:"List, create or delete workspaces."`
	Import      importCommand      `cmd:"" group:"Operating a running node" help:"Import tickets or assignees from a helpdesk's CSV export."`
	Export      exportCommand      `cmd:"" group:"Operating a running node" help:"Write the tickets or the assignees to standard output, as CSV."`
	Report      reportCommand      `cmd:"" group:"Operating a running node" help:"Show volume, waits and service level, by queue or by assignee."`
	Erase       eraseCommand       `cmd:"" group:"Operating a running node" help:"Erase closed tickets' text, or removed assignees, from all history. It can't be undone."`
	Projections projectionsCommand `cmd:"" group:"Operating a running node" help:"Show the read model's state, and each view's contract."`
	Pause       pauseCommand       `cmd:"" group:"Operating a running node" help:"Pause the replicator on all nodes."`
	Resume      resumeCommand      `cmd:"" group:"Operating a running node" help:"Resume the replicator."`
	Rebuild     rebuildCommand     `cmd:"" group:"Operating a running node" help:"Rebuild the read model, and wait for it."`
	Reconcile   reconcileCommand   `cmd:"" group:"Operating a running node" help:"Compare Redis with Postgres, and repair it."`
	Verify      verifyCommand      `cmd:"" group:"Operating a running node" help:"Audit the log and the tables. Fails on a violation."`
	Prune       pruneCommand       `cmd:"" group:"Operating a running node" help:"Drop old events, and the tickets that were closed by then."`
	DeadLetters deadLettersCommand `cmd:"" group:"Operating a running node" help:"List, replay or skip dead letters."`
	Healthcheck healthcheckCommand `cmd:"" group:"Operating a running node" help:"Fail unless the node is ready."`
}

func (s *Settings) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: s.LogLevel}
	if s.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}

func main() {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // Asking for it would undo nohup.
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.

	// Compose files and shells often set a variable to nothing, meaning to leave it unset.
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value == "" && strings.HasPrefix(name, "ALLOT_") {
			_ = os.Unsetenv(name) // It can't fail for a name that is set.
		}
	}
	var line commandLine
	parsed := kong.Parse(&line,
		kong.Description("Allot assigns tickets without overloading anyone."),
		kong.Vars{"version": "allot " + version},
		kong.Bind(&line.Settings),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	)
	parsed.FatalIfErrorf(parsed.Run())
}

type serveCommand struct{}

func (serveCommand) Run(ctx context.Context, settings *Settings) error {
	go paceCollector(ctx)
	log := settings.logger()
	node, err := app.Start(ctx, settings.Config, log)
	if node.FirstKey != "" {
		fmt.Printf("The first admin key, shown only now: %s\n", node.FirstKey)
	}
	if err != nil {
		return err
	}
	log.Info("serving", "url", node.URL, "version", version)
	fmt.Printf("\nAllot is ready.\n  Console and API  %s/\n  Swagger UI       %s/swagger/\n", node.URL, node.URL)
	if settings.Local() {
		fmt.Printf("  Data             %s\n", settings.Dir())
	}
	if node.Keyless {
		fmt.Println("  Key              none needed from this machine")
	}
	fmt.Println()

	select {
	case <-ctx.Done():
		log.Info("shutting down")
	case err = <-node.Failed:
	}
	return errors.Join(err, node.Stop())
}
