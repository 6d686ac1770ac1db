package store

import (
	"strings"

	"github.com/uptrace/bun"
)

// Postgres's statistics can take a large workspace for a tiny one, as they do after an import. It would then read
// the whole workspace to sort or filter it. These parts of a query keep it to one index, whatever it believes.

// limitSQL hides a limit's value from the planner, which then prefers a plan that yields its first rows at once.
func limitSQL(parameter string) string { return ` LIMIT (SELECT ` + parameter + `::bigint)` }

// rowsByKeySQL is a subquery that looks each key of an array up by itself.
func rowsByKeySQL(table, key, array string) string {
	return `(SELECT found.* FROM unnest(` + array + `) wanted, LATERAL (SELECT * FROM ` + table + ` WHERE workspace_id = $1 AND ` + key + ` = wanted LIMIT 1) found)`
}

// selectFrom starts a query of one column, to be run by a workspace's session.
func selectFrom(table, column string) *bun.SelectQuery {
	return orm.NewSelect().Table(table).Column(column).Where("workspace_id = $1").Order(column)
}

// firstOfSQL is an array of the first $2 values among queries that each give one column in order.
func firstOfSQL(branches []*bun.SelectQuery) string {
	parts := make([]string, len(branches))
	for i, branch := range branches {
		parts[i] = "(" + branch.String() + limitSQL("$2") + ")"
	}
	return "ARRAY(SELECT DISTINCT * FROM (" + strings.Join(parts, " UNION ALL ") + ") AS branches ORDER BY 1 LIMIT $2::bigint)"
}
