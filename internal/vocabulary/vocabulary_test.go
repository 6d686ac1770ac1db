package vocabulary

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNoWordHasTwoMeanings(t *testing.T) {
	for _, section := range []Section{TicketHeaders, TicketStatuses, AssigneeStatuses, Priorities, Other} {
		require.NotEmpty(t, table()[section])
		for word, meanings := range table()[section] {
			for _, meaning := range meanings {
				require.Equal(t, meanings[0].Ours, meaning.Ours, "%q in %s", word, section)
			}
		}
	}
}

func TestValues(t *testing.T) {
	for word, want := range map[string]string{"MÉDIA": "normal", "1 - Critical": "urgent", "High (2)": "high", "P4": "low", "1": "", "Major": "high", "": ""} {
		require.Equal(t, want, Priorities.Value(word), word)
	}
}
