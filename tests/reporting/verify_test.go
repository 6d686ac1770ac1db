package reporting

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/rig"
)

func TestVerifyFindsReportsThatDisagreeWithTheLog(t *testing.T) {
	t.Parallel()
	d, ctx := rig.New(t), t.Context()
	h := newHistory(watch(t, d.Client), 29, 40)
	violations := func() string { return fmt.Sprintf("%s", rig.Must(d.Verify(ctx)).Violations) }
	for _, pruned := range []bool{false, true} {
		h.play(4)
		h.requireAgreement(allTime)
		if pruned {
			require.Empty(t, rig.Must(d.AwaitJob(ctx, rig.Must(d.Prune(ctx, h.head())).Job.ID)).HeldBackBy)
			h.reuseDropped()
		}
		h.play(2)
		h.awaitUnaided()
		require.NoError(t, d.PauseReplicator(ctx))
		h.play(1)
		require.Equal(t, "[]", violations(), "reports that are only behind")

		rig.Must(d.DB.Exec(`CREATE TABLE kept_days AS TABLE allot_report_days; CREATE TABLE kept_mark AS TABLE allot_reports`))
		twice := `INSERT INTO allot_report_days SELECT workspace_id, of_assignee, day, -1 - part, queue_id, assignee_id, cells FROM kept_days WHERE `
		for damage, want := range map[string]string{
			`DELETE FROM allot_report_days WHERE NOT of_assignee AND queue_id = 'billing'`: "the reports by queue have created",
			twice + `NOT of_assignee`:                                   "the reports by queue have closed",
			twice + `of_assignee`:                                       "the reports by assignee have declined",
			`DELETE FROM allot_report_days WHERE of_assignee`:           "the reports by assignee have assigned",
			`UPDATE allot_report_days SET cells = '\xff' WHERE day < 0`: "is damaged",
			`UPDATE allot_reports SET position = position - 40`:         "where the log gives",
			`UPDATE allot_reports SET position = position + 100000`:     "which the log does not hold",
		} {
			rig.Must(d.DB.Exec(damage))
			require.Regexp(t, `HonestWatermark: [^"]*`+want, violations(), damage)
			rig.Must(d.DB.Exec(`DELETE FROM allot_report_days; INSERT INTO allot_report_days TABLE kept_days; UPDATE allot_reports SET position = (SELECT position FROM kept_mark)`))
		}
		rig.Must(d.DB.Exec(`DROP TABLE kept_days, kept_mark`))
		require.NoError(t, d.ResumeReplicator(ctx))
		require.Equal(t, "[]", violations())
	}
}
