package rig

import (
	"database/sql"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

var bytea = regexp.MustCompile(`\\\\x(?:[0-9a-f]{2})+`)

// DumpPostgres has every row of every table as a line of JSON, by the table's name. It goes by the
// catalog, so a new table is in it. Rows of the workspaces whose numbers are given are left out.
func DumpPostgres(t testing.TB, db *sql.DB, without ...int) map[string]string {
	t.Helper()
	text := func(query string) string {
		var found sql.NullString
		require.NoError(t, db.QueryRowContext(t.Context(), query).Scan(&found), query)
		return found.String
	}
	kept := "true"
	for _, number := range without {
		kept += fmt.Sprintf(` AND to_jsonb(r)->>'workspace_id' IS DISTINCT FROM '%d'`, number)
	}
	dump := map[string]string{}
	for table := range strings.FieldsSeq(text(`
		SELECT string_agg(oid::regclass::text, ' ') FROM pg_class
		WHERE relkind IN ('r', 'm') AND relnamespace::regnamespace::text !~ '^(pg_|information_schema$|citus|columnar)'`)) {
		rows := text(`SELECT string_agg(line, E'\n' ORDER BY line) FROM (SELECT to_jsonb(r)::text AS line FROM ` + table + ` r WHERE ` + kept + `) lines`)
		dump[table] = bytea.ReplaceAllStringFunc(rows, func(digits string) string { return string(Must(hex.DecodeString(digits[3:]))) })
	}
	return dump
}

// DumpRedis has every key's name and value, by its name.
func DumpRedis(t testing.TB, server *redis.Client) map[string]string {
	t.Helper()
	// One script, so that no key changes its type or goes in between.
	pairs, err := server.Eval(t.Context(), `
		local read = {hash = {'HGETALL'}, set = {'SMEMBERS'}, zset = {'ZRANGE', 0, -1}, list = {'LRANGE', 0, -1}}
		local pairs = {}
		for _, key in ipairs(redis.call('KEYS', '*')) do
			local kind = redis.call('TYPE', key).ok
			pairs[#pairs + 1] = key
			pairs[#pairs + 1] = kind == 'string' and redis.call('GET', key) or table.concat(redis.call(read[kind][1], key, unpack(read[kind], 2)), '\n')
		end
		return pairs`, nil).StringSlice()
	require.NoError(t, err)
	dump := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		dump[pairs[i]] = pairs[i] + "\n" + pairs[i+1]
	}
	return dump
}
