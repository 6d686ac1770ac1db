package httpapi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofiber/fiber/v2"

	"allot/internal/command"
	"allot/internal/desk"
)

const (
	maxBatchCommands = 1000
	maxBatchBytes    = 4 << 20
)

// batchable are the collections whose commands a batch takes.
var batchable = []string{"assignees", "tickets", "queues"}

// Batch is commands that apply in order.
type Batch struct {
	Commands []BatchCommand `json:"commands" maxItems:"1000"`
	// All commit together, or the answer is the first refusal, with its index.
	Atomic bool `json:"atomic" validate:"optional"`
}

// BatchCommand is one request of a batch.
type BatchCommand struct {
	Method string `json:"method" enums:"POST,PUT,PATCH,DELETE" example:"PUT"`
	// As in a request, with its id percent-encoded.
	Path string     `json:"path" example:"/v1/tickets/T-1"`
	Body unreadBody `json:"body" validate:"optional" swaggertype:"object" extensions:"x-nullable"`
	// Not in an atomic batch, which takes one Idempotency-Key header instead.
	IdempotencyKey string `json:"idempotency_key" validate:"optional" extensions:"x-nullable"`
}

// unreadBody is left for its command to judge, so that broken text or a repeated name in it fails no other.
type unreadBody jsontext.Value

func (b *unreadBody) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return json.UnmarshalDecode(dec, (*jsontext.Value)(b), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

func (b unreadBody) MarshalJSON() ([]byte, error) { return jsontext.Value(b).MarshalJSON() }

// BatchResponse has a result for each command.
type BatchResponse struct {
	Results []StoredOutcome `json:"results"`
	// The token: the highest sequence among the results.
	Sequence int64 `json:"sequence" example:"4"`
}

func (b *Batch) Check() error {
	switch keyed := slices.IndexFunc(b.Commands, func(c BatchCommand) bool { return c.IdempotencyKey != "" }); {
	case b.Commands == nil:
		return desk.Invalid("commands is required")
	case len(b.Commands) > maxBatchCommands:
		return desk.Invalid("commands must hold at most %d, not %d", maxBatchCommands, len(b.Commands))
	case b.Atomic && keyed >= 0:
		return desk.Invalid("an atomic batch takes one Idempotency-Key header, and no idempotency_key for a command").At(keyed)
	}
	return nil
}

// @Summary Send up to 1,000 commands
// @Description Commands on assignees, tickets and queues, in 4 MiB. They apply in order, and each result is as its own route would give it.
// @ID batch
// @Tags Tickets
// @Param body body Batch true " "
// @x-body {"commands": [{"method": "PUT", "path": "/v1/queues/chat", "body": {"offer_timeout_seconds": 3600}}, {"method": "PUT", "path": "/v1/assignees/leo", "body": {"queues": ["chat"]}}, {"method": "PUT", "path": "/v1/tickets/R-1", "body": {"subject": "Slow report"}}, {"method": "PUT", "path": "/v1/tickets/R-2", "body": {"queue_id": "chat"}}]}
// @Param Idempotency-Key header string false "Only for an atomic batch. Makes a retry safe: the first outcome is stored and replayed"
// @Success 200 {object} BatchResponse
// @Router /v1/batch [post]
func (s *Server) batch(c *call) error {
	sender, badSender := c.sender()
	key, badKey := c.idempotencyKey()
	body, badBody := c.body()
	if err := cmp.Or(badKey, badSender, badBody, c.params().done()); err != nil {
		return err
	}
	var batch Batch
	if err := cmp.Or(unmarshal(body, &batch), batch.Check()); err != nil {
		return err
	}
	if batch.Atomic && len(batch.Commands) > 0 {
		if sender.Size = len(body); key != "" {
			sender.Idempotency = command.NewIdempotency(sender.Scope(), key, c.method, c.route, "", body)
		}
		outcome, err := s.doAtomic(c, sender, batch.Commands)
		if err := cmp.Or(err, c.noteOutcome(outcome)); err != nil {
			return err
		}
		return c.sendJSON(encodeAnswer(c.buffer(), outcome))
	}
	if key != "" && !batch.Atomic {
		return desk.Invalid("only an atomic batch takes an Idempotency-Key header; give each command its own idempotency_key")
	}
	return c.sendJSON(fiber.StatusOK, encodeResults(c.buffer(), s.doInOrder(c, sender, batch.Commands)))
}

// batchRoute finds a command's route, and the id as its path spells it.
func (s *Server) batchRoute(item BatchCommand) (route commandRoute, id string, _ error) {
	segments := strings.Split(strings.TrimSuffix(item.Path, "/"), "/")
	if len(segments) > 3 {
		id, segments[3] = segments[3], ":id"
	}
	route, found := s.commands[endpoint{strings.ToUpper(item.Method), strings.Join(segments, "/")}]
	if !found || !slices.Contains(batchable, segments[2]) || strings.HasSuffix(route.route, "/heartbeat") || strings.ContainsAny(id, "?#") {
		return route, id, desk.Invalid("%s can't be batched: a batch takes commands on assignees, tickets and queues, but no query or heartbeat",
			desk.Quote(item.Method+" "+item.Path))
	}
	return route, id, nil
}

// read makes the request that the command's own route would make of it.
func (s *Server) read(c *call, sender command.Request, item BatchCommand) (command.Request, error) {
	route, id, err := s.batchRoute(item)
	if err != nil {
		return sender, err
	}
	if err := c.require(route.role); err != nil {
		return sender, err
	}
	if err := command.CheckKey(item.IdempotencyKey); err != nil {
		return sender, desk.Invalid("idempotency_key %v", err)
	}
	if len(item.Body) > maxBodyBytes {
		return sender, desk.Refuse(desk.CodeTooLarge, "a command's body must be at most %d KiB", maxBodyBytes>>10)
	}
	if jsontext.Value(item.Body).Kind() == 'n' {
		item.Body = nil
	}
	return route.request(sender, id, item.IdempotencyKey, trimBody(item.Body))
}

func (s *Server) doAtomic(c *call, request command.Request, items []BatchCommand) (none command.Outcome, _ error) {
	all := &desk.Atomic{Commands: make([]desk.Command, len(items))}
	for i, item := range items {
		part, err := s.read(c, request, item)
		if _, isNext := part.Command.(*desk.Next); isNext && err == nil {
			err = desk.Invalid("/next can't be in an atomic batch, as the ticket is picked from what has been committed")
		}
		if err != nil {
			return none, s.refusalOf(c, err).At(i)
		}
		all.Commands[i] = part.Command
	}
	if err := all.Check(); err != nil {
		return none, err
	}
	if err := c.desk.Commands.Shed(c.caller.In.CommandsPerSecond, len(items)); err != nil {
		return none, err
	}
	request.Command = all
	return c.desk.Commands.Do(request), nil
}

// doInOrder tries nothing after a command that has to be sent again, as that would then apply out of order.
func (s *Server) doInOrder(c *call, sender command.Request, items []BatchCommand) []command.Outcome {
	var (
		outcomes = make([]command.Outcome, len(items))
		// series is what has been read and not yet sent, and places has the index of each.
		series = make([]command.Request, 0, len(items))
		places = make([]int, 0, len(items))
		// rest, once it is set, answers every command that remains.
		rest *desk.Error
	)
	note := func(i int, outcome command.Outcome, err error) {
		if err != nil {
			outcome.Refusal = s.refusalOf(c, err)
		}
		if outcomes[i] = outcome; outcome.Undecided() {
			rest = cmp.Or(rest, command.NotTried.Refusal)
		}
	}
	flush := func() {
		for i, outcome := range c.desk.Commands.DoInOrder(series) {
			note(places[i], outcome, nil)
		}
		series, places = series[:0], places[:0]
	}
	for i, item := range items {
		request, err := s.read(c, sender, item)
		_, isNext := request.Command.(*desk.Next)
		if isNext {
			flush()
		}
		if rest == nil {
			rest = c.desk.Commands.Shed(c.caller.In.CommandsPerSecond, 1)
		}
		switch {
		case rest != nil:
			outcomes[i].Refusal = rest
		case err != nil:
			note(i, command.Outcome{}, err)
		case isNext:
			outcome, err := c.desk.do(request)
			note(i, outcome, err)
		default:
			series, places = append(series, request), append(places, i)
		}
	}
	flush()
	// An invalid command was answered as it was read. Behind one that wasn't tried, it counts as not tried too.
	if first := slices.IndexFunc(outcomes, command.Outcome.Undecided); first >= 0 {
		for i := first; i < len(outcomes); i++ {
			if !outcomes[i].Undecided() {
				outcomes[i] = command.NotTried
			}
		}
	}
	return outcomes
}

func encodeParts(body []byte, whole command.Outcome) []byte {
	outcomes := make([]command.Outcome, len(whole.Parts))
	for i, part := range whole.Parts {
		outcomes[i] = command.Outcome{Answer: part.Answer(), Sequence: whole.Sequence - part.Later}
	}
	return encodeResults(body, outcomes)
}

// encodeResults appends a BatchResponse.
func encodeResults(body []byte, outcomes []command.Outcome) []byte {
	const typicalSize = 1100
	var sequence int64
	body = append(slices.Grow(body, typicalSize*len(outcomes)), `{"results":[`...)
	for i, outcome := range outcomes {
		if i > 0 {
			body = append(body, ',')
		}
		body, sequence = appendOutcome(body, outcome), max(sequence, outcome.Sequence)
	}
	return append(strconv.AppendInt(append(body, `],"sequence":`...), sequence, 10), '}')
}
