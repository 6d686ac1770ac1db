package client

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

const jobPoll = 10 * time.Millisecond

// EraseTicket starts the job that erases a closed ticket's text.
func (c *Client) EraseTicket(ctx context.Context, id string, headers ...Header) (AdminJobView, error) {
	return call[AdminJobView](ctx, c, http.MethodPost, TicketPath(id)+"/erase", nil, headers)
}

// EraseAssignee starts the job that replaces a removed assignee's id. The new id is the job's Target.
func (c *Client) EraseAssignee(ctx context.Context, id string, headers ...Header) (AdminJobView, error) {
	return call[AdminJobView](ctx, c, http.MethodPost, AssigneePath(id)+"/erase", nil, headers)
}

// Erasable counts what an erasure would rewrite.
type Erasable struct {
	Tickets  int64 `json:"tickets"`
	Events   int64 `json:"events"`
	Outcomes int64 `json:"outcomes"`
	Keys     int64 `json:"keys"`
}

// DryErasure is the answer to a dry run.
type DryErasure struct {
	Reply
	WouldErase Erasable `json:"would_erase"`
}

// DryEraseTicket is EraseTicket that changes nothing.
func (c *Client) DryEraseTicket(ctx context.Context, id string) (DryErasure, error) {
	return call[DryErasure](ctx, c, http.MethodPost, TicketPath(id)+"/erase?dry_run=true", nil, nil)
}

// DryEraseAssignee is EraseAssignee that changes nothing.
func (c *Client) DryEraseAssignee(ctx context.Context, id string) (DryErasure, error) {
	return call[DryErasure](ctx, c, http.MethodPost, AssigneePath(id)+"/erase?dry_run=true", nil, nil)
}

// AwaitJob polls a job until it is done or ctx ends. A job that failed is an error, as is a poll that did.
func (c *Client) AwaitJob(ctx context.Context, id string) (AdminJob, error) {
	for ; ; time.Sleep(jobPoll) {
		view, err := c.AdminJob(ctx, id)
		switch job := view.Job; {
		case err != nil:
			return job, fmt.Errorf("wait for job %s: %w", id, err)
		case job.State == string(JobFailed):
			return job, fmt.Errorf("job %s failed: %s", id, job.Error)
		case job.State == string(JobDone):
			return job, nil
		}
	}
}
