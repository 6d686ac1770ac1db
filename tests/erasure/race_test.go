package erasure

import (
	"fmt"
	"strings"
	"testing"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// The batcher keeps rows from one batch to the next, and a rewrite raises no version that its guards would see.
func TestCommandsThatRaceAnErasureBringNothingBack(t *testing.T) {
	t.Parallel()
	for name, nodes := range map[string]int{"one node": 1, "two nodes": 2} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, _ := newWorld(t)
			w.plant(plainly)
			w.crowd(1)
			ctx, works := t.Context(), []func(int) error{func(int) error {
				report, err := w.Verify(t.Context())
				if len(report.Violations) > 0 {
					return fmt.Errorf("verify found %s", report.Violations)
				}
				return err
			}}
			// Each of these names the person, and so does each answer that is stored.
			for i, path := range []string{client.TicketPath(waiting), client.TicketPath(crowdPrefix + "0-99"), client.TicketPath(w.doomed[1]), client.QueuePath("push")} {
				works = append(works, func(round int) error {
					body := fmt.Sprintf(`{"skills":["s%d"]}`, round)
					if strings.Contains(path, "queues") {
						body = fmt.Sprintf(`{"name":"n%d"}`, round)
					}
					raw, err := w.nodes[i%nodes].Do(ctx, "PATCH", path, []byte(body), client.IdempotencyKey(fmt.Sprint(i, "-", round)))
					if err == nil && raw.HTTPStatus != 200 && raw.HTTPStatus != 409 {
						return fmt.Errorf("%s answered %s", path, raw.Body)
					}
					return err
				})
			}
			stop := repeat(t, works...)
			w.erase()
			stop()
			for _, node := range w.nodes {
				rig.Must(node.UpdateTicket(ctx, waiting, client.TicketPatch{Skills: client.Set([]string{node.URL()})}))
			}
			w.requireForgotten()
			w.requireSound()
		})
	}
}
