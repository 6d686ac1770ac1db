package desk

import "math/bits"

// Blocker is one reason that a ticket can't be routed to an assignee.
type Blocker string

const (
	BlockedNotMember     Blocker = "not_member"
	BlockedAway          Blocker = "away"
	BlockedAbsent        Blocker = "absent"
	BlockedOffShift      Blocker = "off_shift"
	BlockedMissingSkills Blocker = "missing_skills"
	BlockedOwnTicket     Blocker = "own_ticket"
	BlockedTooHeavy      Blocker = "too_heavy"
	BlockedNotPreferred  Blocker = "not_preferred"
	BlockedFull          Blocker = "full"
	BlockedChannelFull   Blocker = "channel_full"
	BlockedRoomHeld      Blocker = "room_held"
	BlockedWrappingUp    Blocker = "wrapping_up"
	BlockedPaced         Blocker = "paced"
	BlockedCoolingOff    Blocker = "cooling_off"
)

// obstacles is a set of blockers that costs no allocation, as a plan may try every member for every ticket.
type obstacles uint32

// A member whose first obstacle comes later in this list is nearer to getting the ticket.
const (
	obstacleNotMember obstacles = 1 << iota
	obstacleAway
	obstacleAbsent
	obstacleOffShift
	obstacleSkills
	obstacleOwnTicket
	obstacleTooHeavy
	obstacleNotPreferred
	obstacleFull
	obstacleChannelFull
	obstacleRoomHeld
	obstacleWrappingUp
	obstaclePaced
	obstacleCoolOff

	// unqualified are those that if_eligible refuses.
	unqualified = obstacleNotMember | obstacleAway | obstacleAbsent | obstacleOffShift | obstacleSkills
)

// obstacleNames gives each obstacle's name, in that order, and why a ticket waits when that stops the nearest member.
var obstacleNames = []struct {
	blocker Blocker
	reason  WaitReason
}{
	{BlockedNotMember, ReasonNoMembers},
	{BlockedAway, ReasonNoneAvailable},
	{BlockedAbsent, ReasonNoneAvailable},
	{BlockedOffShift, ReasonNoneAvailable},
	{BlockedMissingSkills, ReasonMissingSkills},
	{BlockedOwnTicket, ReasonOwnTicket},
	{BlockedTooHeavy, ReasonTooHeavy},
	{BlockedNotPreferred, ReasonPreferring},
	{BlockedFull, ReasonAllFull},
	{BlockedChannelFull, ReasonAllFull},
	{BlockedRoomHeld, ReasonAllFull},
	{BlockedWrappingUp, ReasonResting},
	{BlockedPaced, ReasonResting},
	{BlockedCoolingOff, ReasonCoolingOff},
}

func (o obstacles) when(condition bool) obstacles { return either(condition, o, 0) }

// cleared is higher the later the first obstacle comes, and highest if there is none.
func (o obstacles) cleared() int { return bits.TrailingZeros32(uint32(o)) }

func (o obstacles) reason() WaitReason {
	if o == 0 {
		return ReasonRoutable
	}
	return obstacleNames[o.cleared()].reason
}

func (o obstacles) blockers() (blockers []Blocker) {
	for ; o != 0; o &= o - 1 {
		blockers = append(blockers, obstacleNames[o.cleared()].blocker)
	}
	return blockers
}
