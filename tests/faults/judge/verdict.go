package judge

import (
	"fmt"
	"slices"
	"sync"
)

// Guarantee names a promise, and its checker.
type Guarantee string

// The service's ten guarantees, then what else a run judges.
const (
	Capacity        Guarantee = "Capacity"
	SingleHolder    Guarantee = "SingleHolder"
	CheckThenAct    Guarantee = "CheckThenAct"
	Durable         Guarantee = "Durable"
	OneOutcome      Guarantee = "OneOutcome"
	OrderedLog      Guarantee = "OrderedLog"
	HonestWatermark Guarantee = "HonestWatermark"
	ReadYourWrites  Guarantee = "ReadYourWrites"
	Convergence     Guarantee = "Convergence"
	NoIdleWait      Guarantee = "NoIdleWait"

	Linearizable Guarantee = "Linearizable"
	Delivery     Guarantee = "Delivery"
	// Recovery is each fault's own promise, and that no request gets an answer outside the contract.
	Recovery Guarantee = "Recovery"
)

// Guarantees lists them in the order of the report.
var Guarantees = []Guarantee{
	Capacity, SingleHolder, CheckThenAct, Durable, OneOutcome, OrderedLog, HonestWatermark,
	ReadYourWrites, Convergence, NoIdleWait, Linearizable, Delivery, Recovery,
}

const maxExamples = 5

// Finding is how many facts a checker looked at, and those that were wrong.
type Finding struct {
	Checked, Violated int
	Examples          []string
}

// Verdict gathers findings. It is safe for concurrent use.
type Verdict struct {
	mu       sync.Mutex
	findings map[Guarantee]Finding
}

// Of returns one checker's finding so far.
func (v *Verdict) Of(guarantee Guarantee) Finding {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.findings[guarantee]
}

// Violations returns the first few of each guarantee, each after its name.
func (v *Verdict) Violations() (all []string) {
	for _, guarantee := range Guarantees {
		for _, example := range v.Of(guarantee).Examples {
			all = append(all, fmt.Sprintf("%s: %s", guarantee, example))
		}
	}
	return all
}

// Note records one fact, which is a violation unless err is nil.
func (v *Verdict) Note(guarantee Guarantee, err error) {
	var f Finding
	if f.fails(err == nil) {
		f.say("%v", err)
	}
	v.add(guarantee, f)
}

func (v *Verdict) add(guarantee Guarantee, more Finding) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.findings == nil {
		v.findings = map[Guarantee]Finding{}
	}
	f := v.findings[guarantee]
	examples := slices.Concat(f.Examples, more.Examples)
	v.findings[guarantee] = Finding{f.Checked + more.Checked, f.Violated + more.Violated, examples[:min(len(examples), maxExamples)]}
}

// fails counts a fact. It is apart from say, so that no message is built for the millions that hold.
func (f *Finding) fails(holds bool) bool {
	f.Checked++
	return !holds
}

func (f *Finding) say(format string, args ...any) {
	if f.Violated++; f.Violated <= maxExamples {
		f.Examples = append(f.Examples, fmt.Sprintf(format, args...))
	}
}

var cellCheckers = map[Guarantee]func(*record, *Finding){
	Capacity:        checkCapacity,
	SingleHolder:    checkSingleHolder,
	CheckThenAct:    checkCheckThenAct,
	Durable:         checkDurable,
	OneOutcome:      checkOneOutcome,
	OrderedLog:      checkOrderedLog,
	HonestWatermark: checkHonestWatermark,
	ReadYourWrites:  checkReadYourWrites,
	NoIdleWait:      checkNoIdleWait,
	Linearizable:    func(r *record, f *Finding) { checkLinearizable(r, f, searchLimit) },
}

// Cell runs every checker that a single cell can answer, and reports whether all passed.
func (v *Verdict) Cell(history *History) (passed bool) {
	r, passed := index(history), true
	for guarantee, check := range cellCheckers {
		var f Finding
		check(r, &f)
		v.add(guarantee, f)
		passed = passed && f.Violated == 0
	}
	return passed
}
