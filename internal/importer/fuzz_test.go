package importer

import (
	"context"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"allot/internal/desk"
)

// emptyDesk has nothing, and takes every command.
type emptyDesk struct{}

func (emptyDesk) List(context.Context, desk.Listing) (desk.Page, error) { return desk.Page{}, nil }

func (emptyDesk) Send(_ context.Context, commands []Command, _ string) ([]*desk.Error, error) {
	return make([]*desk.Error, len(commands)), nil
}

func decode(body []byte, into desk.Command) error {
	if err := json.Unmarshal(body, into, json.RejectUnknownMembers(true)); err != nil {
		return desk.Invalid("%v", err)
	}
	return into.Check()
}

// FuzzColumns holds that any file, with any mapping, gives a report that names lines of it, and that a dry run foretells the import.
func FuzzColumns(f *testing.F) {
	for _, seed := range [][3]string{
		{"id,status,assignee,priority\n1,open,ana,high\n2,Triage,,\n", "subject=#4", "status:Triage=open"},
		{"Ticket ID;Subject;Group;Tags;Created;Due date\n#7;Hi;Billing;a, b;04/03/2025 16:30;13/03/2025\n", "queue=Group", "priority:1=low"},
		{"id,name,capacity,queues,queues,skills\nana,Ana,4,a,b,\"x,y\"\nana,,,c,,\n", "name=id", "status:x=away"},
		{"id,weight,attributes,steps,parked_until,status\nT,2.0,{},[],2030-01-01,parked\nT,,,,,closed\n", "id=", ""},
	} {
		f.Add(seed[0], seed[1], seed[2], true)
		f.Add(seed[0], "", "", false)
	}
	f.Fuzz(func(t *testing.T, file, column, value string, ofTickets bool) {
		kind := desk.KindAssignee
		if ofTickets {
			kind = desk.KindTicket
		}
		run := func(dry bool) (Report, error) {
			options := Options{DryRun: dry, OverCapacity: raise}
			if column != "" {
				options.Column = []string{column}
			}
			if value != "" {
				options.Value = []string{value}
			}
			return (&Import{Kind: kind, File: strings.NewReader(file), Options: options, Node: emptyDesk{}, Decode: decode}).Run(t.Context())
		}
		foretold, err := run(true)
		if err != nil {
			require.True(t, desk.HasCode(err, desk.CodeInvalidRequest), "%v", err)
			return
		}
		_, err = json.Marshal(foretold)
		require.NoError(t, err)
		for _, remark := range append(foretold.Errors, foretold.Warnings...) {
			require.Positive(t, remark.Line, remark)
			require.LessOrEqual(t, remark.Line, 1+strings.Count(file, "\n")+strings.Count(file, "\r"), remark)
			require.NotContains(t, remark.Detail, " failed: ", "a rule panicked")
		}
		require.LessOrEqual(t, foretold.Created, foretold.Rows)
		done, err := run(false)
		require.NoError(t, err)
		require.Equal(t, foretold, done)
	})
}
