package judge

import "allot/tests/internal/model"

// Verdict adds the judging of cells, feeds and the whole run to the model's.
type Verdict struct {
	model.Verdict
	Punctuality Punctuality
}

var cellCheckers = map[model.Guarantee]func(*record, *model.Finding){
	model.CheckThenAct:    checkCheckThenAct,
	model.Durable:         checkDurable,
	model.OneOutcome:      checkOneOutcome,
	model.OrderedLog:      checkCommitOrder,
	model.HonestWatermark: checkHonestWatermark,
	model.ReadYourWrites:  checkReadYourWrites,
	model.NoIdleWait:      checkNoIdleWait,
	model.Batches:         checkBatches,
	model.Linearizable:    func(r *record, f *model.Finding) { checkLinearizable(r, f, searchLimit) },
}

// Cell runs every checker that a single cell can answer, and reports whether all passed.
func (v *Verdict) Cell(history *History) (passed bool) {
	var own model.Verdict
	r := index(history)
	for i, folded := range r.folded {
		own.Event(r.desks[i+1], folded)
	}
	own.Check(model.OnTime, func(f *model.Finding) { v.Punctuality.add(checkOnTime(r, f)) })
	for guarantee, check := range cellCheckers {
		own.Check(guarantee, func(f *model.Finding) { check(r, f) })
	}
	for _, guarantee := range model.Guarantees {
		v.Add(guarantee, own.Of(guarantee))
	}
	return own.Broken() == nil
}
