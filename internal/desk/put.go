package desk

import "cmp"

// VerbImport is the command of an import's events.
const VerbImport = "import"

// Source is what every PUT has.
type Source struct {
	// The path's, if it is given at all.
	ID ID `json:"id" validate:"optional"`
	// Your own rising number for the entity. One that is not above the stored one changes nothing.
	SourceVersion *Int `json:"source_version" validate:"optional" swaggertype:"integer" minimum:"0" extensions:"x-nullable"`
	// Set by an import. The events' command is then `import`, and a ticket may be put as offered.
	Import bool `json:"import" validate:"optional"`
	// target is the path's id.
	target ID
}

func (s *Source) verbOr(own string) string { return either(s.Import, VerbImport, own) }

// Target names the entity, which comes from the path.
func (s *Source) Target(id ID) { s.target = id }

func (s *Source) checkSource() error {
	if s.ID != "" && s.ID != s.target {
		return Invalid("id is %q in the body and %q in the path", s.ID, s.target)
	}
	return checkRevision("source_version", s.SourceVersion)
}

// begin is false if the PUT is no newer than what is stored, and must do nothing.
func (s *Source) begin(tx *tx, kind Kind, stored *Int) bool {
	tx.source.of, tx.source.version = Ref{kind, s.target}, s.SourceVersion
	tx.answer.outdated = s.SourceVersion != nil && stored != nil && *s.SourceVersion <= *stored
	return !tx.answer.outdated
}

// unstored reports whether an entity that has this version still lacks the PUT's.
func (s *Source) unstored(version *Int) bool {
	return s.SourceVersion != nil && (version == nil || *version != *s.SourceVersion)
}

func (tx *tx) stamp(ref Ref, version **Int) {
	if ref == tx.source.of && tx.source.version != nil {
		*version = tx.source.version
	}
}

// PutAssignee creates or revives an assignee, or replaces the fields given.
type PutAssignee struct {
	Source
	AssigneeFields
	Note
}

func (c *PutAssignee) verb() string { return c.verbOr("put_assignee") }
func (c *PutAssignee) Needs() Needs { return c.needs(c.target) }
func (c *PutAssignee) Check() error { return cmp.Or(c.checkSource(), c.checkFields(), c.check()) }

func (c *PutAssignee) apply(tx *tx) *Error {
	was := tx.assignee(c.target)
	tx.answer.assignee = c.target
	if !c.begin(tx, KindAssignee, cmp.Or(was, new(Assignee)).SourceVersion) {
		return nil
	}
	if was == nil || was.Status == AssigneeRemoved {
		create := CreateAssignee{ID: c.target, AssigneeFields: c.AssigneeFields}
		if err := create.checkNew(); err != nil {
			return err
		}
		return create.apply(tx)
	}
	if refusal := (&UpdateAssignee{c.AssigneeFields, OnAssignee{AssigneeID: c.target}}).apply(tx); refusal != nil {
		return refusal
	}
	if is := tx.assignee(c.target); c.unstored(is.SourceVersion) {
		tx.changeAssignee(EventAssigneeUpdated, is, *is)
	}
	return nil
}

// PutQueue creates a queue, or replaces the fields given.
type PutQueue struct {
	Source
	QueueFields
	Note
}

func (c *PutQueue) verb() string { return c.verbOr("put_queue") }
func (c *PutQueue) Needs() Needs { return c.needs(c.target) }
func (c *PutQueue) Check() error { return cmp.Or(c.checkSource(), c.checkFields(), c.check()) }

func (c *PutQueue) apply(tx *tx) *Error {
	was := tx.queue(c.target)
	tx.answer.queue = c.target
	if !c.begin(tx, KindQueue, cmp.Or(was, new(Queue)).SourceVersion) {
		return nil
	}
	if was == nil || was.Deleted {
		return (&CreateQueue{ID: c.target, QueueFields: c.QueueFields}).apply(tx)
	}
	if refusal := (&UpdateQueue{c.QueueFields, OnQueue{QueueID: c.target}}).apply(tx); refusal != nil {
		return refusal
	}
	if is := tx.queue(c.target); c.unstored(is.SourceVersion) {
		tx.changeQueue(EventQueueUpdated, is, *is)
	}
	return nil
}
