// Package audit judges what clients were told against the journal and the model. It must not know
// the server's packages or how the load was made, and does no I/O.
//
// It works a round at a time, and keeps only the model between rounds, so a run can be of any length.
package audit

import (
	"fmt"
	"slices"
	"time"

	"pdfledger/loadtest/api"
	"pdfledger/loadtest/model"
)

const (
	// maxViolations bounds a round's report: one fault often causes many.
	maxViolations = 10
	// clockGrain allows for the server's rounding of time to milliseconds.
	clockGrain = time.Millisecond
)

// never is later than any answer.
var never = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// Op is one call and what came of it. Its request id is unique; its key need not be.
type Op struct {
	Call api.Call
	api.Exchange
	// Remember says that a later round may use this key again. Other keys are forgotten.
	Remember bool
}

// Round is a set of answered calls, and every journal entry since the previous round, by tenant.
// The journals must be read after the last answer.
type Round struct {
	Ops      []Op
	Journals map[string][]api.Entry
}

// Auditor follows tenants that share no pool with any tenant outside it.
type Auditor struct {
	tenants    map[string]*tenant
	rows       map[model.Row]*row
	tolerance  time.Duration // between the clients' clock and a server's
	holdTTL    time.Duration // learned from the first hold
	violations []string
}

// tenant is what is kept of one tenant between rounds.
type tenant struct {
	name     string
	shop     *model.Shop
	lastTime time.Time
	keys     map[string]*keyRecord
	// strays are refused calls, by request id, of which a lost attempt may yet commit.
	strays map[string]*Op
}

// New follows fresh tenants. Pools lists the members of each pool, and clockSkew is how far a server's
// clock may be from the clients'.
func New(tenants []string, pools map[string][]string, clockSkew time.Duration) *Auditor {
	a := &Auditor{tenants: map[string]*tenant{}, rows: map[model.Row]*row{}, tolerance: clockSkew + clockGrain}
	for _, name := range tenants {
		var joined []string
		for pool, members := range pools {
			if slices.Contains(members, name) {
				joined = append(joined, pool)
			}
		}
		a.tenants[name] = &tenant{
			name: name, shop: model.NewShop(name, joined...), keys: map[string]*keyRecord{}, strays: map[string]*Op{},
		}
	}
	return a
}

// Sequence is that of the last entry audited.
func (a *Auditor) Sequence(tenant string) int64 { return a.tenants[tenant].shop.Sequence() }

// Census counts what the tenant's audited entries have made.
func (a *Auditor) Census(tenant string) model.Census { return a.tenants[tenant].shop.Census() }

// Check returns a round's violations. After any, the model is astray and the Auditor of no more use.
func (a *Auditor) Check(round Round) []string {
	ops := map[string][]*Op{}
	for index := range round.Ops {
		op := &round.Ops[index]
		ops[op.Request.Tenant] = append(ops[op.Request.Tenant], op)
	}
	for name, t := range a.tenants {
		a.checkTenant(t, ops[name], round.Journals[name])
	}
	if a.violations == nil {
		for name, r := range a.rows {
			a.checkRow(name, r)
		}
	}
	return a.violations
}

func (a *Auditor) violate(format string, arguments ...any) {
	if len(a.violations) < maxViolations {
		a.violations = append(a.violations, fmt.Sprintf(format, arguments...))
	}
}

// span is a stretch of the clients' time.
type span struct{ from, until time.Time }

func (s span) overlaps(other span) bool {
	return !later(s.from, other.from).After(earlier(s.until, other.until))
}

// window is when the server decided the answer that the client got.
func (op *Op) window() span { return span{op.LastSent, op.Answered} }

// onServerClock widens a span by what the clocks may differ.
func (a *Auditor) onServerClock(s span) span {
	return span{s.from.Add(-a.tolerance), s.until.Add(a.tolerance)}
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
