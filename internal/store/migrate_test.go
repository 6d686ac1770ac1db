package store

import (
	"testing"

	"github.com/stretchr/testify/require"

	"allot/migrations"
)

// released is the output of `sha256sum migrations/*.sql` at the last release. Lines are only ever added.
var released = map[string]string{
	"0001_desk.sql":          "ee55e7ea3f682be10802f0623c5ebadc01f3ebddc3cc17fc1512bd1367e6c4a4",
	"0002_write_path.sql":    "5d841d5698b8a7faef2c960fc0ba969885b7dedc293851a7204a9c449d4c01ba",
	"0003_operations.sql":    "ba220981321cba229338a91fcd191c1f9930a7772a571beaa338cdde1cd22b91",
	"0004_subscriptions.sql": "695883e90590399a7ecdacb4841e9cc3ca4fb7c2ea287ab6ac2aebe37840d6d4",
	"0005_workspaces.sql":    "1d263f6ab1bafb56abbf02410bb3fe96333478350c0708c40ab974b94bb258e9",
	"0006_routing.sql":       "4a97e7f9d9b37c32b11aee8425e7df5be4ea73c8a96ca156ffd6ef90b34b4ea3",
	"0007_forgetting.sql":    "69aa90fbc5942834b875ffeb12da202a33784c970b333b89d1a4e791bb1b700d",
	"0008_reports.sql":       "4a5781b0462a6662d47f1d58340f0811126d730c76f459564dc90889f2b4276c",
}

func TestAReleasedMigrationNeverChanges(t *testing.T) {
	sums := map[string]string{}
	for name := range released {
		script, err := migrations.Files.ReadFile(name)
		require.NoError(t, err)
		sums[name] = checksum(script)
	}
	require.Equal(t, released, sums, "a node refuses a database that ran another text: put the change in a new migration")
}
