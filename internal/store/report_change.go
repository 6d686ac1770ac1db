package store

import (
	"context"
	"strings"

	"github.com/google/uuid"

	"allot/internal/desk"
)

// RebuildReports sends the reports back to the start of the log. It refuses once they hold what the log doesn't.
func (w Workspace) RebuildReports(ctx context.Context, actor string) error {
	return w.change(ctx, Entry{Actor: actor, Action: ActionReportsRebuild}, func(tx session) error {
		if floor, err := one[int64](ctx, tx, `SELECT floor FROM allot_logs WHERE workspace_id = $1`); err != nil || floor > 0 {
			return errorOr(err, desk.Refuse(desk.CodeInvalidState, "the log has been pruned through %d, so a rebuild would lose what only the reports still hold", floor))
		}
		return tx.do(ctx, `UPDATE allot_reports SET position = 0, stamp = $2, clearing = true, incomplete_after = NULL WHERE workspace_id = $1`, uuid.New())
	})
}

// ClearReports deletes some of the figures that a rebuild has given up, and ends the clearing if that was the last.
func (w Workspace) ClearReports(ctx context.Context) error {
	return w.Bulk().db.transact(ctx, func(tx session) error {
		if n, err := tx.exec(ctx, `SELECT FROM allot_reports WHERE workspace_id = $1 AND clearing FOR UPDATE`); err != nil || n == 0 {
			return err
		}
		for _, table := range []ownTable{reportDays, reportTickets} {
			if _, more, err := table.deletePage(ctx, tx, nil); err != nil || more != nil {
				return err
			}
		}
		return tx.do(ctx, `UPDATE allot_reports SET clearing = false WHERE workspace_id = $1`)
	})
}

// haltReports refuses the step that is on its way. The next waits until no assignee is being erased.
func haltReports(ctx context.Context, tx session) error {
	return tx.do(ctx, `UPDATE allot_reports SET stamp = $2 WHERE workspace_id = $1`, uuid.New())
}

// renameInReports gives an assignee's figures to their alias. The reports stand still meanwhile, so the alias has none yet.
func (e *Eraser) renameInReports(ctx context.Context) error {
	former, alias := e.redaction.Former, e.redaction.Alias
	progress := docTable{table: reportTickets.name, key: "id", keyType: "text", doc: "doc", where: "true", redact: func(_ *desk.Redaction, stored document) []byte {
		return []byte(strings.ReplaceAll(stored.Doc, desk.Member("assignee_id", former), desk.Member("assignee_id", alias)))
	}}
	if err := e.redactFound(ctx, rowsOf(progress.table), []string{desk.Member("assignee_id", former)}, progress, new(int64)); err != nil {
		return err
	}
	return e.transact(ctx, false, func(tx session) error {
		return tx.do(ctx, `UPDATE allot_report_days SET assignee_id = $3 WHERE workspace_id = $1 AND of_assignee AND assignee_id = $2`, string(former), string(alias))
	})
}
