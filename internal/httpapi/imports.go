package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/gofiber/fiber/v2"

	"allot/internal/command"
	"allot/internal/desk"
	"allot/internal/importer"
)

const maxImportBytes = 32 << 20

// ImportParams documents an import's options.
type ImportParams struct {
	// Report only.
	DryRun bool `form:"dry_run" validate:"optional"`
	// For times without one, such as Europe/Madrid. The default is UTC.
	Zone string `form:"zone" validate:"optional"`
	// Which comes first in 03/04/2025, if no date in the file decides it.
	Dates string `form:"dates" validate:"optional" enums:"dmy,mdy"`
	// FIELD=HEADER, for a header that isn't recognised.
	Column []string `form:"column" validate:"optional" collectionFormat:"multi"`
	// FIELD:TEXT=OURS, for a status or a priority that isn't recognised.
	Value []string `form:"value" validate:"optional" collectionFormat:"multi"`
	// For a holder with too many tickets. The default is refuse.
	OverCapacity string `form:"over_capacity" validate:"optional" enums:"refuse,raise,keep"`
	// For a file that is neither UTF-8 nor marked by a byte-order mark.
	Encoding string `form:"encoding" validate:"optional"`
}

// ImportProblem is a 400. If the fault is in the file, it has the members of a report too.
type ImportProblem struct {
	Problem
	Rows           int               `json:"rows" validate:"optional"`
	Created        int               `json:"created" validate:"optional"`
	Updated        int               `json:"updated" validate:"optional"`
	Unchanged      int               `json:"unchanged" validate:"optional"`
	Columns        map[string]string `json:"columns" validate:"optional"`
	IgnoredColumns []string          `json:"ignored_columns" validate:"optional"`
	Errors         []importer.Remark `json:"errors" validate:"optional"`
	Warnings       []importer.Remark `json:"warnings" validate:"optional"`
}

// @Summary Import tickets from a helpdesk's CSV export
// @Description Up to 32 MiB. Each row is PUT, and nothing is written unless the whole file is good. Sending it again finishes an import that was cut short.
// @ID importTickets
// @Tags Tickets
// @Accept text/csv
// @Param body body string true "The file"
// @x-body "Ticket ID,Subject,Status,Priority,Created time\nH-1,Cannot print,Pending,High,31/03/2025 09:30\n"
// @Param options query ImportParams false " "
// @Param X-Actor header string false "On whose behalf, for the events"
// @Success 200 {object} importer.Report
// @Failure 400 {object} ImportProblem
// @Router /v1/import/tickets [post]
func (s *Server) importTickets(c *call) error { return s.importFile(c, desk.KindTicket) }

// @Summary Import assignees from a helpdesk's CSV export
// @Description As for tickets. An assignee's rows that differ only in the queue are one person in several queues.
// @ID importAssignees
// @Tags Assignees
// @Accept text/csv
// @Param body body string true "The file"
// @x-body "User id,User name,Group name\ndee,Dee,Printers\n"
// @Param options query ImportParams false " "
// @Param X-Actor header string false "On whose behalf, for the events"
// @Success 200 {object} importer.Report
// @Failure 400 {object} ImportProblem
// @Router /v1/import/assignees [post]
func (s *Server) importAssignees(c *call) error { return s.importFile(c, desk.KindAssignee) }

// importOptions also takes the two names that the command spells with a hyphen.
func (p *params) importOptions() importer.Options {
	dryRun, hyphenated := p.flag("dry_run"), p.flag("dry-run")
	return importer.Options{
		DryRun: dryRun || hyphenated, Zone: p.text("zone"), Dates: p.text("dates"), Column: p.all("column"), Value: p.all("value"),
		OverCapacity: cmp.Or(p.text("over_capacity"), p.text("over-capacity")), Encoding: p.text("encoding"),
	}
}

// DecodeCommand reads a command's body as its route does.
func DecodeCommand(body []byte, into desk.Command) error { return decode(body, into) }

func (s *Server) importFile(c *call, kind desk.Kind) error {
	p := c.params()
	options := p.importOptions()
	sender, badSender := c.sender()
	_, badBody := c.body()
	if err := cmp.Or(badSender, badBody, p.done()); err != nil {
		return err
	}
	if strings.HasPrefix(c.Get(fiber.HeaderContentType), fiber.MIMEMultipartForm) {
		return desk.Invalid("send the file itself as the body, not in a form: with curl, use --data-binary @FILE")
	}
	leave, err := s.imports.enter(c.caller.In.ID, "imports")
	if err != nil {
		return err
	}
	defer leave()
	node := ownNode{s, c, sender, s.admissionOf(c)}
	report, err := (&importer.Import{Kind: kind, File: bytes.NewReader(c.BodyRaw()), Options: options, Node: node, Decode: DecodeCommand}).Run(s.open)
	switch {
	case errors.Is(err, context.Canceled):
		return desk.Refuse(desk.CodeUnavailable, "this node is shutting down; send the file again to finish the import")
	case err != nil:
		return err
	case len(report.Errors) == 0:
		return send(c, fiber.StatusOK, report)
	}
	detail := report.Errors[0].String()
	if more := len(report.Errors) - 1; more > 0 {
		detail += fmt.Sprintf(" (and %d more, in errors)", more)
	}
	c.Status(fiber.StatusBadRequest).Response().Header.SetContentType(problemMediaType)
	return c.Send(desk.MustMarshal(ImportProblem{
		problemOf(desk.Invalid("%s", detail)), report.Rows, report.Created, report.Updated, report.Unchanged,
		report.Columns, report.IgnoredColumns, report.Errors, report.Warnings,
	}, json.Deterministic(true)))
}

// ownNode takes an import's requests to the handlers' own code.
type ownNode struct {
	server    *Server
	call      *call
	sender    command.Request
	admission admission
}

func (n ownNode) List(ctx context.Context, listing desk.Listing) (desk.Page, error) {
	page, err := n.admission.lister(n.call.desk)(ctx, listing)
	if err != nil && ctx.Err() == nil {
		err = n.server.refusalOf(n.call, err)
	}
	return page, err
}

func (n ownNode) Send(ctx context.Context, commands []importer.Command, key string) ([]*desk.Error, error) {
	// Batches are in flight together, and each goes by the workspace's rate as it is now.
	c, sender, items := *n.call, n.sender, BatchOf(commands, key != "").Commands
	var err error
	if c.caller, err = n.admission.renew(ctx); err != nil {
		return nil, err
	}
	refusals := make([]*desk.Error, len(items))
	if key == "" {
		for i, outcome := range n.server.doInOrder(&c, sender, items) {
			refusals[i] = outcome.Refusal
		}
		return refusals, nil
	}
	for _, item := range items {
		sender.Size += len(item.Body)
	}
	sender.Idempotency = command.NewIdempotency(sender.Actor, key, c.method, c.route, "", nil)
	outcome, err := n.server.doAtomic(&c, sender, items)
	if err == nil && outcome.Refusal != nil {
		err = outcome.Refusal
	}
	return refusals, err
}

// BatchOf is the body that sends an import's commands.
func BatchOf(commands []importer.Command, atomic bool) Batch {
	batch := Batch{Commands: make([]BatchCommand, len(commands)), Atomic: atomic}
	for i, command := range commands {
		batch.Commands[i] = BatchCommand{Method: command.Method, Path: command.Path, Body: command.Body}
	}
	return batch
}
