package model

import (
	"fmt"
	"slices"
	"sync"
)

// Guarantee names a promise, and its checker.
type Guarantee string

// The service's guarantees, then what else a fault run judges.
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
	Isolation       Guarantee = "Isolation"
	OnTime          Guarantee = "OnTime"
	Forgotten       Guarantee = "Forgotten"

	Linearizable Guarantee = "Linearizable"
	Batches      Guarantee = "Batches"
	Delivery     Guarantee = "Delivery"
	// Recovery is each fault's own promise, and that no request gets an answer outside the contract.
	Recovery Guarantee = "Recovery"
)

// Guarantees lists them in the order of the report.
var Guarantees = []Guarantee{
	Capacity, SingleHolder, CheckThenAct, Durable, OneOutcome, OrderedLog, HonestWatermark,
	ReadYourWrites, Convergence, NoIdleWait, Isolation, OnTime, Forgotten, Linearizable, Batches, Delivery, Recovery,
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
	v.Check(guarantee, func(f *Finding) {
		if f.Fails(err == nil) {
			f.Say("%v", err)
		}
	})
}

// Check runs a checker, and adds what it finds.
func (v *Verdict) Check(guarantee Guarantee, check func(*Finding)) {
	var f Finding
	check(&f)
	v.Add(guarantee, f)
}

// Broken lists the guarantees that have a violation, in the order of the report.
func (v *Verdict) Broken() (broken []Guarantee) {
	for _, guarantee := range Guarantees {
		if v.Of(guarantee).Violated > 0 {
			broken = append(broken, guarantee)
		}
	}
	return broken
}

// Add adds a finding to those of a guarantee.
func (v *Verdict) Add(guarantee Guarantee, more Finding) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.findings == nil {
		v.findings = map[Guarantee]Finding{}
	}
	f := v.findings[guarantee]
	examples := slices.Concat(f.Examples, more.Examples)
	v.findings[guarantee] = Finding{f.Checked + more.Checked, f.Violated + more.Violated, examples[:min(len(examples), maxExamples)]}
}

// Fails counts a fact. It is apart from Say, so that no message is built for the millions that hold.
func (f *Finding) Fails(holds bool) bool {
	f.Checked++
	return !holds
}

// Say records a violation.
func (f *Finding) Say(format string, args ...any) {
	if f.Violated++; f.Violated <= maxExamples {
		f.Examples = append(f.Examples, fmt.Sprintf(format, args...))
	}
}
