package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"allot/tests/internal/audit"
	"allot/tests/internal/client"
	"allot/tests/internal/stack"
)

const (
	maxNodes    = 16
	maxClients  = 2000
	maxCapacity = 10_000
	// routerPatience is how long the router may place nothing while a ticket could be placed.
	routerPatience = 5 * time.Second
)

// targetFlags choose the deployment that a subcommand runs against.
type targetFlags struct {
	URL       []string `help:"A running Allot; repeat it for several nodes of one deployment. What the run creates stays there." placeholder:"URL"`
	Key       string   `help:"API key for --url, with the writer role or above." env:"ALLOT_ADMIN_KEY"`
	Workspace string   `help:"The workspace to work in. It must exist under --url, and is made otherwise. The default is the key's own." placeholder:"ID"`
	Nodes     int      `help:"Nodes to start when there is no --url." default:"2"`

	// env holds more variables for the nodes that are started.
	env []string
}

// target is a deployment, and one run's share of it.
type target struct {
	nodes []*client.Client
	// own is nil under --url.
	own *stack.Stack
	// prefix starts every id and idempotency key, which keeps runs apart from one another and from real data.
	prefix string
	audit  *audit.Audit
}

// use opens the target for the length of work.
func (f targetFlags) use(ctx context.Context, screen console, work func(*target) error) (err error) {
	t := &target{prefix: "load-" + strings.ToLower(rand.Text()[:10]) + "-"}
	for _, url := range f.URL {
		node, err := client.New(url, f.Key)
		if err != nil {
			return fmt.Errorf("--url: %w", err)
		}
		t.nodes = append(t.nodes, node.In(f.Workspace))
	}
	if len(f.URL) == 0 {
		if err := within("nodes", f.Nodes, 1, maxNodes); err != nil {
			return err
		}
		starting := screen.progress("Building Allot and starting its stores", unknownTotal)
		t.own, err = stack.Start(ctx, stack.Options{Nodes: f.Nodes, Env: f.env})
		starting.finish()
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, t.own.Stop()) }()
		for _, node := range t.own.Nodes {
			t.nodes = append(t.nodes, node.Client.In(f.Workspace))
		}
		if f.Workspace != "" && f.Workspace != "default" {
			if _, err := t.own.Nodes[0].Client.CreateWorkspace(ctx, client.Workspace{ID: f.Workspace}); err != nil {
				return fmt.Errorf("--workspace: %w", err)
			}
		}
	}

	var head int64
	for _, node := range t.nodes {
		if head, err = node.Head(ctx); client.CodeOf(err) == client.Unauthenticated {
			return fmt.Errorf("%s wants a valid API key: give it with --key or ALLOT_ADMIN_KEY (%w)", node.URL(), err)
		} else if code := client.CodeOf(err); f.Workspace != "" && (code == client.NotFound || code == client.Forbidden) {
			return fmt.Errorf("--workspace: %w", err)
		} else if err != nil {
			return fmt.Errorf("no Allot answers at %s: %w", node.URL(), err)
		}
	}
	t.audit = audit.New(t.prefix, head)
	return work(t)
}

// node spreads workers over the nodes.
func (t *target) node(worker int) *client.Client { return t.nodes[worker%len(t.nodes)] }

func (t *target) id(kind string, i int) string { return t.prefix + kind + "-" + strconv.Itoa(i) }

// rest lets the read model reach the head, so that setting up is not charged to what is measured next.
func (t *target) rest(ctx context.Context) (head int64, err error) {
	if head, err = t.node(0).Head(ctx); err == nil {
		_, err = t.node(0).Stats(ctx, client.Freshness{MinSequence: head, Wait: new(patience)})
	}
	return head, err
}

func (t *target) String() string {
	if t.own != nil {
		return "a throwaway deployment, nodes: " + number(len(t.nodes))
	}
	urls := make([]string, len(t.nodes))
	for i, node := range t.nodes {
		urls[i] = node.URL()
	}
	return strings.Join(urls, ", ") + ", under ids that start with " + t.prefix
}

// inspect completes the audit, once no more commands are in flight.
func (t *target) inspect(ctx context.Context, screen console) error {
	api := t.node(0)
	head, err := api.Head(ctx)
	if err != nil {
		return err
	}
	folding := screen.progress("Auditing the log", int(head-t.audit.Head()))
	defer folding.finish()
	for event, err := range api.Log(ctx, t.audit.Head(), client.EventFilter{}) {
		if err != nil {
			return err
		}
		t.audit.Fold(event)
		folding.step()
	}
	if err := t.audit.AwaitRouter(ctx, api, routerPatience); err != nil {
		return err
	}
	t.audit.EndOfLog()
	folding.finish()

	comparing := screen.progress("Comparing Redis with Postgres", unknownTotal)
	defer comparing.finish()
	return t.audit.Compare(ctx, api, comparing.step)
}
