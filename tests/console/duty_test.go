package console_test

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestTheBoardShowsWhoIsOffDuty(t *testing.T) {
	t.Parallel()
	desk, ctx := anaAndBo(t), t.Context()
	p := signedIn(t, desk.URL())
	p.see(ana, "Ana", "1 of 2")

	rig.Must(desk.UpdateSettings(ctx, client.SettingsPatch{Order: client.Set(client.ByDue)}))
	rig.Must(desk.CreateSchedule(ctx, client.NewSchedule{ID: "never"}))
	rig.Must(desk.UpdateAssignee(ctx, "ana", client.AssigneePatch{ScheduleID: client.Set("never")}))
	rig.Must(desk.UpdateAssignee(ctx, "bo", client.AssigneePatch{PresenceTimeoutSeconds: client.Set(1)}))
	p.see(ana, "Ana off shift", "outside the hours of never", "Set away")
	p.see(bo, "Bo absent")
	p.press(bo, "Set away")
	p.see(toast, "Bo is away and absent.")
	p.press(bo, "Set available")
	p.see(toast, "Bo is available but absent.")
	p.press("#tickets", "Cannot sign in")
	p.see("#picker", "Ana ana off shift", "Bo bo absent")
	p.do(chromedp.KeyEvent(kb.Escape))

	rig.Must(desk.UpdateAssignee(ctx, "bo", client.AssigneePatch{PresenceTimeoutSeconds: client.Set(3600)}))
	rig.Must(desk.Heartbeat(ctx, "bo"))
	p.lose(bo, "absent")
	always := client.Hours{Days: client.Daily(time.Now(), time.Now()).Days, From: "00:00", To: "24:00"}
	rig.Must(desk.UpdateSchedule(ctx, "never", client.SchedulePatch{Hours: client.Set([]client.Hours{always})}))
	p.lose(ana, "off shift")

	rig.Must(desk.UpdateAssignee(ctx, "bo", client.AssigneePatch{WrapUpUntil: client.Set(time.Now().Add(time.Hour))}))
	p.see(bo, "Bo wrapping up")
	rig.Must(desk.UpdateAssignee(ctx, "bo", client.AssigneePatch{WrapUpUntil: client.Set(time.Now().Add(2 * time.Second))}))
	p.lose(bo, "wrapping up")
}

func TestATicketsPanelExplainsChannelsStepsAndDeadlines(t *testing.T) {
	t.Parallel()
	desk, ctx := rig.New(t), t.Context()
	rig.Must(desk.CreateQueue(ctx, client.NewQueue{ID: "q", Mode: client.Pull}))
	rig.Must(desk.CreateAssignee(ctx, client.NewAssignee{
		ID: "ana", Name: "Ana", Queues: []string{"q"}, SkillLevels: map[string]int{"Spanish": 2}, ChannelLimits: map[string]int{"chat": 0},
	}))
	rig.Must(desk.CreateTicket(ctx, client.NewTicket{
		ID: "T-1", Subject: "Hola", QueueID: "q", Channel: "chat", Skills: []string{"spanish"}, DueAt: time.Now().Add(-90 * time.Minute),
	}))
	p := signedIn(t, desk.URL())
	p.see("#tickets", "Hola", "overdue")
	p.press("#tickets", "Hola")
	p.see("dialog", "overdue, due 1 h 30 min ago", "Channel chat")
	p.see("#history", "Became overdue")
	p.see("#why", "a pull queue", "No member has spanish, but one has Spanish.", "Ana missing skills channel full")

	p.write("#picker input", "spanish")
	p.press("#picker", "Ana")
	p.press(".confirm", "Assign")
	p.see(notice, "Ana is at their limit for chat.")

	rig.Must(desk.UpdateQueue(ctx, "q", client.QueuePatch{Mode: client.Set(client.Push), Steps: client.Set([]client.Step{{Assignees: []string{"bo"}}})}))
	rig.Must(desk.UpdateTicket(ctx, "T-1", client.TicketPatch{Skills: client.Set([]string{"Spanish"})}))
	p.see("#why", "Its present step prefers others", "Ana not preferred")

	rig.Must(desk.Park(ctx, "T-1", client.Change{Until: time.Now().Add(150 * time.Minute)}))
	p.see("dialog", "reopens in 2 h")
}
