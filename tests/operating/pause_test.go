package operating

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/rig"
)

func TestATimedPauseEndsAndShortensNoOther(t *testing.T) {
	t.Parallel()
	d, ctx := newDesk(t), t.Context()
	pause := func(body string) int {
		return rig.Must(d.Do(ctx, http.MethodPost, "/v1/admin/replicator/pause", []byte(body))).HTTPStatus
	}
	endsWithin := func(span string) (ends bool) {
		require.NoError(t, d.DB.QueryRowContext(ctx, `SELECT coalesce(paused_until < now() + $1::interval, false) FROM allot_logs WHERE paused`, span).Scan(&ends))
		return ends
	}
	require.Equal(t, http.StatusBadRequest, pause(`{"seconds":0}`))
	require.Equal(t, http.StatusOK, pause(`{"seconds":1}`))
	rig.Await(t, "the pause to end", func() bool { return !rig.Must(d.ReadSide(ctx)).Paused })

	pause(`{"seconds":3600}`)
	pause(`{"seconds":1}`)
	require.Equal(t, []bool{false, true}, []bool{endsWithin("59 minutes"), endsWithin("61 minutes")})
	pause(`{}`)
	pause(`{"seconds":1}`)
	require.False(t, endsWithin("100 years"))
}
