package main

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/lib/pq"

	"allot/tests/internal/model"
)

// restPerSearch is how many times its own length a search of the stores is followed by none, as each reads all that a workspace has.
const restPerSearch = 10

var bytea = regexp.MustCompile(`\\\\x(?:[0-9a-f]{2})+`)

// searchStores looks for all that has been erased so far. A Redis that went back to
// a snapshot has it again through no fault of the service, which then gets time to notice.
func (w *workspace) searchStores() error {
	if w.habit != busy {
		return nil
	}
	var took time.Duration
	searched := func(search func(see func(where string, data []byte)) error) (found model.Finding, err error) {
		began := time.Now()
		err = search(func(where string, data []byte) {
			f := w.erased.Search(where, began, data, "")
			if found.Checked = max(found.Checked, f.Checked); f.Violated > 0 {
				found.Say("%s", f.Examples[0])
			}
		})
		took = max(took, time.Since(began))
		return found, err
	}
	var inPostgres, inRedis model.Finding
	if err := w.await("a search of Postgres", func() (err error) {
		inPostgres, err = searched(w.readPostgres)
		return err
	}); err != nil {
		return err
	}
	err := w.await("a search of Redis", func() (err error) {
		rollbacks := w.rollbacks.Load()
		if inRedis, err = searched(w.readRedis); err != nil || rollbacks%2 == 1 || rollbacks != w.rollbacks.Load() {
			inRedis = model.Finding{}
			return cmp.Or(err, unless(false, "it is being restarted"))
		}
		if inRedis.Violated == 0 {
			w.searched = rollbacks
		}
		return unless(w.searched == rollbacks, "it has not been mended")
	})
	w.verdict.Add(model.Forgotten, inPostgres)
	w.verdict.Add(model.Forgotten, inRedis)
	w.tally.searches.Add(1)
	if w.nextSearch = time.Now().Add(restPerSearch * took); inRedis.Violated > 0 {
		return nil
	}
	return err
}

// readPostgres goes by the catalog, so that it reads a new table too.
func (w *workspace) readPostgres(see func(where string, data []byte)) error {
	var tables pq.StringArray
	if err := w.db.QueryRowContext(w.ctx, `
		SELECT array_agg(table_name::text) FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
		WHERE column_name = 'workspace_id' AND table_type = 'BASE TABLE'`).Scan(&tables); err != nil {
		return err
	}
	for i, table := range tables {
		tables[i] = fmt.Sprintf(`SELECT %s, r::text FROM %s r WHERE workspace_id = $1`, pq.QuoteLiteral(table), pq.QuoteIdentifier(table))
	}
	rows, err := w.db.QueryContext(w.ctx, strings.Join(tables, " UNION ALL "), w.number)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var (
			table string
			row   []byte
		)
		if err := rows.Scan(&table, &row); err != nil {
			return err
		}
		see(table, bytea.ReplaceAllFunc(row, func(digits []byte) []byte {
			plain, _ := hex.AppendDecode(nil, digits[len(`\\x`):]) // The pattern lets only pairs of digits through.
			return plain
		}))
	}
	return rows.Err()
}

// dumpPage returns a page of keys with their values, and the next cursor before them. As one script, it meets no key that changes its type.
const dumpPage = `
local read = {string = {'GET'}, hash = {'HGETALL'}, set = {'SMEMBERS'}, zset = {'ZRANGE', 0, -1}, list = {'LRANGE', 0, -1}}
local page = redis.call('SCAN', ARGV[1], 'MATCH', ARGV[2], 'COUNT', ARGV[3])
local found = {page[1]}
for _, key in ipairs(page[2]) do
	local how = read[redis.call('TYPE', key).ok]
	local value = how and redis.call(how[1], key, unpack(how, 2)) or ''
	found[#found + 1] = key .. ' ' .. (type(value) == 'table' and table.concat(value, ' ') or value)
end
return found`

// readRedis reads every generation, of every format.
func (w *workspace) readRedis(see func(where string, data []byte)) error {
	for cursor := "0"; ; {
		page, err := w.cache.Eval(w.ctx, dumpPage, nil, cursor, w.keyFamily()+"*", scanPage).StringSlice()
		if err != nil {
			return err
		}
		for _, entry := range page[1:] {
			key, _, _ := strings.Cut(entry, " ")
			see("Redis at "+key, []byte(entry))
		}
		if cursor = page[0]; cursor == "0" {
			return nil
		}
	}
}
