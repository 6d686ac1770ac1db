package store

import (
	"context"
	"fmt"
	"strings"
)

// findPage is how many rows one statement of a search reads. On a busy node a round trip costs as much as thousands.
const findPage = 50_000

// haystack is part of a table whose documents can be searched for text.
type haystack struct {
	// order is the indexed column to walk, and key the one that a find reports. where must suit that index.
	table, order, key, doc, where string
	// after is where the walk starts.
	after string
	// also is a condition that makes a row a find whatever its document holds.
	also string
}

// find is a row that holds a needle.
type find struct {
	Key  string
	Size int
}

// search visits the rows that hold any needle, a page of the table at a time, and says how many rows it has read.
// It holds no snapshot, so a row that is written behind it is missed.
func search(ctx context.Context, db session, in haystack, needles []string, visit func(finds []find, read int) error) error {
	tests, args := make([]string, len(needles)), make([]any, len(needles))
	for i, needle := range needles {
		tests[i], args[i] = fmt.Sprintf("strpos(%s, $%d) > 0", in.doc, i+4), needle
	}
	if in.also != "" {
		tests = append(tests, in.also)
	}
	from := fmt.Sprintf(`FROM %s WHERE workspace_id = $1 AND %s AND %s > $2`, in.table, in.where, in.order)
	for after := in.after; ; {
		// The end is found first, as rows may share a place in the order.
		page, err := one[struct {
			Last *string
			Read int
		}](ctx, db, `SELECT max(at)::text AS last, count(*) AS read FROM (SELECT `+in.order+` AS at `+from+` ORDER BY 1`+limitSQL("$3")+`) page`, after, findPage)
		if err != nil || page.Last == nil {
			return err
		}
		finds, err := all[find](ctx, db, fmt.Sprintf(`SELECT %[1]s::text AS key, octet_length(%[2]s) AS size %[3]s AND %[4]s <= $3 AND %[1]s IS NOT NULL AND (%[5]s) ORDER BY %[4]s`,
			in.key, in.doc, from, in.order, strings.Join(tests, " OR ")), append([]any{after, *page.Last}, args...)...)
		if err != nil {
			return err
		}
		if err := visit(finds, page.Read); err != nil || page.Read < findPage {
			return err
		}
		after = *page.Last
	}
}

// searchKeys returns the key of every find.
func searchKeys[K ~string](ctx context.Context, db session, in haystack, needles []string) (keys []K, err error) {
	err = search(ctx, db, in, needles, func(finds []find, _ int) error {
		for _, found := range finds {
			keys = append(keys, K(found.Key))
		}
		return nil
	})
	return keys, err
}

func rowsOf(table string) haystack {
	return haystack{table: table, order: "id", key: "id", doc: "doc", where: "true"}
}

// eventsIn are the events after one sequence, up to another. A find reports one of their columns.
func eventsIn(after, through int64, key string) haystack {
	return haystack{table: "allot_events", order: "sequence", key: key, doc: "body", where: fmt.Sprint("sequence <= ", through), after: fmt.Sprint(after)}
}

// outcomesIn are the outcomes with entities of their own, that were decided from one sequence up to another.
func outcomesIn(from, through int64) haystack {
	return haystack{
		table: "allot_outcomes", order: "sequence", key: "key", doc: "body",
		where: fmt.Sprint("body IS NOT NULL AND sequence <= ", through), after: fmt.Sprint(from - 1),
	}
}
