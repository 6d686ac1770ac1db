package desk

// Queue is where open tickets wait for the router.
type Queue struct {
	ID       ID       `json:"id" example:"support"`
	Name     *string  `json:"name" extensions:"x-nullable" example:"Support"`
	Strategy Strategy `json:"strategy"`
	// Above 0, the router offers tickets instead of assigning them.
	OfferTimeoutSeconds  Int  `json:"offer_timeout_seconds" swaggertype:"integer"`
	OverflowQueueID      ID   `json:"overflow_queue_id" extensions:"x-nullable"`
	OverflowAfterSeconds *Int `json:"overflow_after_seconds" swaggertype:"integer" extensions:"x-nullable"`
	// A pull queue's tickets go out only by /next or by name.
	Mode Mode `json:"mode" swaggertype:"string" enums:"push,pull"`
	// For its tickets that have none.
	Steps Steps `json:"steps"`
	// Seconds to due_at by priority, counted in the hours of schedule_id.
	Targets    Targets `json:"targets"`
	ScheduleID ID      `json:"schedule_id" extensions:"x-nullable"`
	// Whoever is given one of its tickets is routed no other of them for this long.
	PaceSeconds Int `json:"pace_seconds" swaggertype:"integer"`
	// Closing or parking an assigned ticket sets its holder's wrap_up_until this far ahead.
	WrapUpSeconds Int `json:"wrap_up_seconds" swaggertype:"integer"`
	// What is released once its holder has been off duty for away_grace_seconds.
	ReleaseWhenAway  AwayRule `json:"release_when_away" swaggertype:"string" enums:"none,offers,all"`
	AwayGraceSeconds Int      `json:"away_grace_seconds" swaggertype:"integer"`
	// Above 0, an assigned ticket with no command for this long is released.
	IdleReleaseSeconds Int `json:"idle_release_seconds" swaggertype:"integer"`
	// Above 0, a ticket that has waited this long and lacks only room has a member keep room for it.
	HoldRoomAfterSeconds Int   `json:"hold_room_after_seconds" swaggertype:"integer"`
	Version              int64 `json:"version" example:"1"`
	// The source_version of the last PUT that had one.
	SourceVersion *Int `json:"source_version" swaggertype:"integer" extensions:"x-nullable"`
	// True only in the answer to a deletion and in its event.
	Deleted bool `json:"deleted" example:"false"`
}

func (q *Queue) Ref() Ref        { return Ref{KindQueue, q.ID} }
func (q *Queue) Revision() int64 { return q.Version }
func (q *Queue) Links() []Ref    { return needs(KindSchedule, q.ScheduleID).Refs }

// RoutesAlike reports whether two versions of a queue have the same rules. Either may be nil.
func RoutesAlike(was, is *Queue) bool {
	if was == nil || is == nil {
		return was == is
	}
	renamed := *was
	renamed.Name, renamed.Version, renamed.SourceVersion = is.Name, is.Version, is.SourceVersion
	return Differences(&renamed, is) == nil
}
