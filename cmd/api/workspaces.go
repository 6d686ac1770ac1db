package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/go-json-experiment/json"

	"allot/internal/desk"
	"allot/internal/httpapi"
	"allot/internal/workspace"
)

type workspacesCommand struct {
	List   listWorkspaces  `cmd:"" default:"withargs" help:"List them."`
	Create createWorkspace `cmd:"" help:"Make an empty one."`
	Delete deleteWorkspace `cmd:"" help:"Delete one with all that it has, and wait for that."`
}

// OnDeployment is a Remote whose requests name no workspace, since that is where their jobs are listed.
type OnDeployment struct{ Remote }

func (d *OnDeployment) remote() *Remote {
	d.workspace = ""
	return &d.Remote
}

type listWorkspaces struct{ OnDeployment }

func (c *listWorkspaces) Run(ctx context.Context) error {
	all, err := fetchAll[workspace.Workspace](ctx, c.remote(), "/v1/workspaces")
	if err != nil {
		return err
	}
	return report(c.remote(), all, func() error {
		rows := [][]string{{"ID", "CREATED", "COMMANDS/S", "NAME"}}
		for _, w := range all.Items {
			rate, name := "-", "-"
			if w.CommandsPerSecond != nil {
				rate = strconv.FormatInt(*w.CommandsPerSecond, 10)
			}
			if w.Name != nil {
				name = strconv.Quote(*w.Name)
			}
			rows = append(rows, []string{string(w.ID), timeCell(&w.CreatedAt), rate, name})
		}
		return printTable(rows)
	})
}

type createWorkspace struct {
	OnDeployment
	ID                string  `arg:"" help:"1 to 63 of a-z, 0-9 and -."`
	Name              *string `help:"For people."`
	CommandsPerSecond *int64  `help:"Past this rate on one node, a command gets 429."`
}

func (c *createWorkspace) Run(ctx context.Context) error {
	body, err := json.Marshal(workspace.Create{ID: desk.ID(c.ID), Name: c.Name, CommandsPerSecond: (*desk.Int)(c.CommandsPerSecond)})
	if err != nil {
		return err
	}
	answer, err := submit[httpapi.WorkspaceResponse](ctx, c.remote(), quickCall, http.MethodPost, "/v1/workspaces", bytes.NewReader(body))
	if err != nil {
		return err
	}
	return report(c.remote(), answer, say("Made the workspace %s. Give it a key with: keys create NAME --workspace %[1]s", answer.Workspace.ID))
}

type deleteWorkspace struct {
	OnDeployment
	ID  string `arg:"" help:"Its id."`
	Yes bool   `help:"Confirm. It can't be undone."`
}

func (c *deleteWorkspace) Run(ctx context.Context) error {
	if !c.Yes {
		return fmt.Errorf("this deletes every ticket, event and key of %q for good; add --yes to go ahead", c.ID)
	}
	answer, err := fetch[httpapi.JobResponse](ctx, c.remote(), quickCall, http.MethodDelete, "/v1/workspaces/"+url.PathEscape(c.ID))
	if err != nil {
		return err
	}
	if answer.Job, err = c.remote().awaitJob(ctx, answer.Job); err != nil {
		return err
	}
	return report(c.remote(), answer, say("Deleted the workspace %s, which had %d rows.", c.ID, answer.Job.Done))
}
