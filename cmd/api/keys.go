package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"allot/internal/auth"
	"allot/internal/desk"
	"allot/internal/store"
)

type keysCommand struct {
	Create createKey `cmd:"" help:"Make a key and print it, once. To rotate one, make another of the same name, then revoke the old."`
	List   listKeys  `cmd:"" help:"List keys, without their secrets."`
	Revoke revokeKey `cmd:"" help:"Stop a key working, on every node within 5 s."`
}

type createKey struct {
	Named         string `arg:"" name:"name" optional:"" help:"The actor of its events, and the scope of its idempotency keys."`
	Name          string `help:"The same, as a flag."`
	Role          string `default:"writer" help:"reader, writer, admin or agent."`
	Assignee      string `placeholder:"ID" aliases:"assignee-id" help:"With the role agent: whom it acts as. Its name is then this by default."`
	AllWorkspaces bool   `help:"Make it a key of the deployment, which may act on any workspace."`
}

func (c createKey) Run(ctx context.Context, settings *Settings) error {
	if c.Name != "" && c.Named != "" || c.Name+c.Named+c.Assignee == "" {
		return errors.New("give the key one name, as in: keys create helpdesk --role writer")
	}
	if c.AllWorkspaces && settings.Workspace != "" && settings.Workspace != store.DefaultSlug {
		return errors.New("a key is for one workspace or for all: give --workspace or --all-workspaces, not both")
	}
	role, err := desk.ParseEnum(c.Role, auth.Roles)
	if err != nil {
		return fmt.Errorf("--role %w", err)
	}
	switch {
	case (role == auth.Agent) != (c.Assignee != ""):
		return errors.New("--role agent and --assignee go together, as in: keys create --role agent --assignee ana")
	case role == auth.Agent && c.AllWorkspaces:
		return errors.New("an agent key belongs to its assignee's workspace, so leave out --all-workspaces")
	}
	request := auth.CreateKey{Name: c.Name + c.Named, Role: role}
	if c.Assignee != "" {
		if request.AssigneeID, err = desk.ParseID(c.Assignee); err != nil {
			return fmt.Errorf("--assignee %w", err)
		}
	}
	key, secret, err := request.New()
	if err != nil {
		return err
	}
	key.OfDeployment = c.AllWorkspaces
	return withWorkspace(ctx, settings, func(db store.Workspace) error {
		if _, err := db.AddKey(ctx, store.ActorAllot, key, auth.MaxKeys); err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Made %s, named %q, with the role %s. It is shown only now:\n", key.ID, key.Name, key.Role)
		fmt.Println(secret)
		return nil
	})
}

type listKeys struct{}

func (listKeys) Run(ctx context.Context, settings *Settings) error {
	return withWorkspace(ctx, settings, func(db store.Workspace) error {
		keys, err := db.Bulk().Keys(ctx, true, "", math.MaxInt32)
		if err != nil {
			return err
		}
		slices.SortStableFunc(keys, func(a, b store.Key) int { return a.CreatedAt.Compare(b.CreatedAt) })
		rows := [][]string{{"ID", "NAME", "ROLE", "CREATED", "REVOKED"}}
		for _, key := range keys {
			row := []string{key.ID, key.Name, key.Role, timeCell(&key.CreatedAt), timeCell(key.RevokedAt)}
			if key.OfDeployment {
				row = append(row, "for all workspaces")
			}
			if key.AssigneeID != "" {
				row = append(row, "as "+string(key.AssigneeID))
			}
			if key.ExpiresAt != nil {
				row = append(row, "until "+timeCell(key.ExpiresAt))
			}
			rows = append(rows, row)
		}
		return printTable(rows)
	})
}

func timeCell(t *time.Time) string {
	if t == nil {
		return "-"
	}
	return t.UTC().Format(time.RFC3339)
}

func printTable(rows [][]string) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		if _, err := fmt.Fprintln(table, strings.Join(row, "\t")); err != nil {
			return err
		}
	}
	return table.Flush()
}

type revokeKey struct {
	Key string `arg:"" help:"Its id, or its name if no other live key has it."`
}

func (c revokeKey) Run(ctx context.Context, settings *Settings) error {
	return withWorkspace(ctx, settings, func(db store.Workspace) error {
		keys, err := db.Bulk().Keys(ctx, true, "", math.MaxInt32)
		if err != nil {
			return err
		}
		keys = slices.DeleteFunc(keys, func(key store.Key) bool {
			return key.ID != c.Key && (key.Name != c.Key || key.RevokedAt != nil || key.ExpiresAt != nil && key.ExpiresAt.Before(time.Now()))
		})
		switch {
		case len(keys) == 0:
			return errors.New("no live key has that id or name; see: keys list")
		case len(keys) > 1:
			return fmt.Errorf("%d live keys are named %q; revoke one by its id, from: keys list", len(keys), c.Key)
		}
		if _, err := db.RevokeKey(ctx, store.ActorAllot, true, keys[0].ID); err != nil {
			return err
		}
		fmt.Printf("Revoked %s, named %q.\n", keys[0].ID, keys[0].Name)
		return nil
	})
}
