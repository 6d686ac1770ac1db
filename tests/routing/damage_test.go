package routing

import (
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// damagedDesk has one node that routes and another that takes every request. So the
// routing node has no row in memory that it could use in place of a damaged one.
type damagedDesk struct {
	*rig.Desk
	front *rig.Node
	t     *testing.T

	mu  sync.Mutex
	log []string
}

func newDamagedDesk(t *testing.T) *damagedDesk {
	t.Parallel()
	d := &damagedDesk{Desk: rig.Stores(t), t: t}
	node := rig.Must(app.Start(t.Context(), d.Config, slog.New(slog.NewTextHandler(d, &slog.HandlerOptions{Level: slog.LevelWarn}))))
	d.Node = &rig.Node{Client: rig.Must(client.New(node.URL, rig.AdminKey)), App: node}
	t.Cleanup(func() {
		d.CloseIdle()
		require.NoError(t, node.Stop())
	})
	d.AwaitRole(t, "router")
	d.front = d.AddNode()
	return d
}

// Write takes a line of the routing node's log.
func (d *damagedDesk) Write(line []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.log = append(d.log, string(line))
	return d.t.Output().Write(line)
}

// reports counts the router's log lines that name something.
func (d *damagedDesk) reports(naming string) (n int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, line := range d.log {
		if strings.Contains(line, `msg="the router`) && strings.Contains(line, " "+naming+" ") {
			n++
		}
	}
	return n
}

func (d *damagedDesk) awaitUnreadable(rows float64) {
	d.t.Helper()
	rig.Await(d.t, fmt.Sprint(rows, " unreadable rows"), func() bool { return d.Sample(d.t, "allot_router_unreadable_rows") == rows })
}

func (d *damagedDesk) sql(statement string) {
	d.t.Helper()
	_, err := d.DB.ExecContext(d.t.Context(), statement)
	require.NoError(d.t, err)
}

// withoutRouter calls act while no node routes. The same node then loads its board again.
func (d *damagedDesk) withoutRouter(act func()) {
	require.NoError(d.t, d.front.App.Stop())
	free := d.WithholdLeases()
	rig.Await(d.t, "the router to stand down", func() bool { return d.Sample(d.t, `allot_lease_held{role="router"}`) == 0 })
	d.front = d.AddNode()
	act()
	require.NoError(d.t, d.front.App.Stop())
	free()
	d.AwaitRole(d.t, "router")
	d.front = d.AddNode()
}

func (d *damagedDesk) scene(prefix string) *scene { return &scene{d.t, d.front.Client, prefix + "."} }

// harm is SQL that damages a row and SQL that mends it, with @table and @id to be filled in.
type harm struct{ do, undo string }

func update(do, undo string) harm {
	return harm{`UPDATE @table SET ` + do + ` WHERE id = @id`, `UPDATE @table SET ` + undo + ` WHERE id = @id`}
}

var (
	garbled     = update(`doc = 'x' || doc`, `doc = substr(doc, 2)`)
	emptied     = update(`doc = '{"was":' || doc || '}'`, `doc = substr(doc, 8, length(doc) - 8)`)
	misnumbered = update(`version = version + 7`, `version = version - 7`)
	missing     = harm{
		`CREATE TABLE kept AS SELECT * FROM @table WHERE id = @id; DELETE FROM @table WHERE id = @id`,
		`INSERT INTO @table TABLE kept; DROP TABLE kept`,
	}
)

func (d *damagedDesk) tamper(kind, id, statement string) {
	d.t.Helper()
	d.sql(strings.NewReplacer("@table", "allot_"+kind+"s", "@id", "'"+id+"'").Replace(statement))
}

// damageStory holds up one ticket by damaging one row, while another goes on.
type damageStory struct {
	kind, row string
	harms     map[string]harm
	// prepare comes before the damage, and trigger gives the router work after it.
	prepare, trigger func(*scene)
	// outcome happens to the ticket "fine" at once, and to "held" when the row is mended.
	outcome client.EventType
}

func arrive(s *scene) { s.status("A", client.Available) }

var damageStories = map[string]damageStory{
	"ticket": {
		"ticket", "held",
		map[string]harm{"garbled": garbled, "emptied": emptied, "misnumbered": misnumbered},
		func(s *scene) {
			s.member("A", 2, away)
			s.submitAll("held", "fine")
		},
		arrive, client.EventTicketAssigned,
	},
	"assignee": {
		"assignee", "A",
		map[string]harm{"garbled": garbled, "emptied": emptied},
		func(s *scene) {
			s.member("A", 1, available)
			s.member("B", 1, available)
		},
		func(s *scene) { s.submitAll("fine", "held") }, client.EventTicketAssigned,
	},
	"queue": {
		"queue", "q",
		map[string]harm{"garbled": garbled, "missing": missing},
		func(s *scene) {
			s.queue("other", client.NewQueue{})
			s.member("A", 2, client.NewAssignee{Status: client.Away, Queues: []string{"q", "other"}})
			s.submitAll("held")
			s.submit("fine", client.NewTicket{QueueID: "other"})
		},
		arrive, client.EventTicketAssigned,
	},
	"overflowing": {
		"ticket", "held",
		map[string]harm{"garbled": garbled, "emptied": emptied},
		func(s *scene) {
			s.queue("spare", client.NewQueue{})
			s.submitAll("held", "fine")
		},
		func(s *scene) {
			s.ok(s.api.UpdateQueue(s.Context(), s.id("q"), client.QueuePatch{
				OverflowQueueID: client.Set(s.id("spare")), OverflowAfterSeconds: client.Set(0),
			}))
		}, client.EventTicketOverflowed,
	},
}

func TestOneUnreadableRowHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	for when, reload := range map[string]bool{"when the board loads": true, "afterwards": false} {
		t.Run(when, func(t *testing.T) {
			d := newDamagedDesk(t)
			each := func(step func(*scene, damageStory, harm)) {
				for name, story := range damageStories {
					for how, harm := range story.harms {
						step(d.scene(name+"-"+how), story, harm)
					}
				}
			}
			var rows float64
			each(func(s *scene, story damageStory, _ harm) {
				s.queue("q", client.NewQueue{})
				story.prepare(s)
				rows++
			})
			d.scene("").quiet()
			damage := func() {
				each(func(s *scene, story damageStory, harm harm) { d.tamper(story.kind, s.id(story.row), harm.do) })
			}
			if reload {
				d.withoutRouter(damage)
				d.awaitUnreadable(rows)
			} else {
				damage()
			}

			each(func(s *scene, story damageStory, _ harm) { story.trigger(s) })
			each(func(s *scene, story damageStory, _ harm) { s.first("fine", story.outcome) })
			d.awaitUnreadable(rows)

			// Mending one shows that the router has read the others again, and not reported them again.
			d.tamper("ticket", "ticket-garbled.held", garbled.undo)
			d.awaitUnreadable(rows - 1)
			each(func(s *scene, story damageStory, harm harm) {
				if s.prefix != "ticket-garbled." {
					require.Empty(t, s.history(s.id("held"), story.outcome), s.prefix)
					d.tamper(story.kind, s.id(story.row), harm.undo)
				}
			})
			each(func(s *scene, story damageStory, _ harm) {
				s.first("held", story.outcome)
				require.Equal(t, 1, d.reports("kind="+story.kind+" id="+s.id(story.row)), s.prefix)
			})
			d.awaitUnreadable(0)
			require.Empty(t, rig.Must(d.Verify(t.Context())).Violations)
		})
	}
}

func TestATicketWaitsForTheUnreadableRowThatItRestsOn(t *testing.T) {
	d := newDamagedDesk(t)
	var review string
	d.withoutRouter(func() {
		s := d.scene("offer")
		s.queue("q", client.NewQueue{})
		for holder, ticket := range map[string]string{"A": "held", "B": "then"} {
			s.member(holder, 1, away)
			s.submitAll(ticket)
			s.ok(s.api.Offer(s.Context(), s.id(ticket), client.Offer{Holder: client.IfRoom(s.id(holder)), TimeoutSeconds: 1}))
		}
		d.tamper("assignee", s.id("A"), garbled.do)

		s = d.scene("review")
		s.queue("q", client.NewQueue{})
		s.member("A", 3, available)
		s.submitAll("before")
		s.ok(s.api.CreateTicket(s.Context(), client.NewTicket{ID: s.id("original")}))
		review = s.name(s.ok(s.api.Escalate(s.Context(), s.id("original"), client.Escalate{QueueID: s.id("q")})).Ticket.Escalation.ReviewTicketID)
		s.submitAll("then")
		d.tamper("ticket", s.id("original"), garbled.do)
	})
	offer, reviews, bare := d.scene("offer"), d.scene("review"), &scene{t, d.front.Client, ""}
	offer.first("then", client.EventTicketOfferExpired)
	reviews.expect(held{"before": "A", "then": "A"})
	require.Empty(t, offer.history(offer.id("held"), client.EventTicketOfferExpired))
	require.Empty(t, bare.history(review, client.EventTicketAssigned))
	d.awaitUnreadable(2)

	d.tamper("assignee", offer.id("A"), garbled.undo)
	d.tamper("ticket", reviews.id("original"), garbled.undo)
	offer.first("held", client.EventTicketOfferExpired)
	bare.first(review, client.EventTicketAssigned)
	d.awaitUnreadable(0)
	require.Zero(t, d.reports("id="+review)+d.reports("id="+offer.id("held")), "only the damaged rows are reported")
}

func TestARowThatPostgresWillNotChangeHoldsUpNoOther(t *testing.T) {
	d := newDamagedDesk(t)
	s := d.scene("s")
	s.queue("q", client.NewQueue{})
	s.member("A", 3, away)
	s.submitAll("T1", "T2", "T3")
	d.sql(`ALTER TABLE allot_tickets ADD CONSTRAINT stuck CHECK (id <> 's.T2' OR status = 'open')`)
	arrive(s)
	s.expect(held{"T1": "A", "T2": "", "T3": "A"})
	d.awaitUnreadable(1)

	d.sql(`ALTER TABLE allot_tickets DROP CONSTRAINT stuck`)
	s.first("T2", client.EventTicketAssigned)
	d.awaitUnreadable(0)
	require.Equal(t, 1, d.reports("kind=ticket id=s.T2"))
}

func TestAnUnreadableEventIsReportedAndItsTicketRouted(t *testing.T) {
	rig.SkipOnCitus(t, "it needs a trigger on a workspace's table")
	d := newDamagedDesk(t)
	s := d.scene("s")
	s.queue("q", client.NewQueue{})
	s.member("A", 2, available)
	s.quiet()
	d.sql(`
		CREATE FUNCTION garble() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.body := '{'; RETURN NEW; END $$;
		CREATE TRIGGER garble BEFORE INSERT ON allot_events FOR EACH ROW
		WHEN (NEW.ticket_id = 's.T1' AND NEW.type = 'ticket.created') EXECUTE FUNCTION garble()`)
	created := s.ok(s.api.CreateTicket(t.Context(), client.NewTicket{ID: s.id("T1"), QueueID: s.id("q")}))
	s.submitAll("T2")
	s.expect(held{"T1": "A", "T2": "A"})
	d.awaitUnreadable(1)
	require.Equal(t, 1, d.reports(fmt.Sprint("sequence=", created.Sequence)))
}
