package audit

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"pdfledger/loadtest/api"
	"pdfledger/loadtest/model"
)

// observation is a refusal or a read. It left no entry, so some state in its window must explain it.
type observation struct {
	*Op
	expected model.Outcome // in the last state tried
}

// observations holds those not yet explained, in the order sent.
type observations struct {
	open     []observation
	upcoming []*Op
}

func newObservations(ops []*Op) *observations {
	upcoming := slices.DeleteFunc(slices.Clone(ops), (*Op).acknowledged)
	slices.SortFunc(upcoming, func(a, b *Op) int { return a.LastSent.Compare(b.LastSent) })
	return &observations{upcoming: upcoming}
}

// observe tries the tenant's present state on every observation whose window meets its lifetime.
func (a *Auditor) observe(t *tenant, waiting *observations, lifetime span) {
	for len(waiting.upcoming) > 0 && !waiting.upcoming[0].LastSent.After(lifetime.until) {
		waiting.open = append(waiting.open, observation{Op: waiting.upcoming[0]})
		waiting.upcoming = waiting.upcoming[1:]
	}
	unexplained := waiting.open[:0]
	for _, o := range waiting.open {
		if !o.window().overlaps(lifetime) || !a.explains(t, &o) {
			unexplained = append(unexplained, o)
		}
	}
	waiting.open = unexplained
}

func (a *Auditor) giveUp(waiting *observations) {
	for _, o := range waiting.open {
		a.violate("%v, which no state between %s and %s explains; in the last of them the rules give %s",
			o.Op, stamp(o.LastSent), stamp(o.Answered), describe(o.expected))
	}
}

// explains tries both ends of the window, since a hold may expire within it. Whatever the answer says
// of stock becomes a claim, which is checked once every tenant's movements are known.
func (a *Auditor) explains(t *tenant, o *observation) bool {
	_, malformed := o.Call.(api.Malformed)
	if record := t.keys[o.Request.Key]; record != nil && !malformed {
		o.expected = model.Outcome{Status: http.StatusConflict, Reasons: []string{api.KeyReused}}
		if sameCall(record.call, o.Call) {
			o.expected = model.Outcome{Status: record.entry.Status, Body: func() []byte { return record.entry.Response }}
		}
		return matches(o.expected, o.Answer)
	}
	clock := a.onServerClock(o.window())
	for _, now := range []time.Time{clock.from, clock.until} {
		o.expected = t.shop.Decide(o.Call, model.Given{Now: now, HoldTTL: a.holdTTL, Answer: o.Answer.Body})
		if matches(o.expected, o.Answer) {
			if shown := o.expected.Shows; shown != nil {
				a.row(shown.Row).expect(&claim{op: o.Op}, func(level api.Level) bool { return level == shown.Level })
			}
			return true
		}
		soldOut := model.Outcome{Status: http.StatusConflict, Reasons: []string{api.InsufficientStock}}
		if matches(soldOut, o.Answer) && a.claimShortage(o.Op, o.expected.Moves) {
			return true
		}
	}
	return false
}

// claimShortage records that one of the moves did not fit, unless none of them takes any stock.
func (a *Auditor) claimShortage(op *Op, moves []model.Move) bool {
	shortage := &claim{op: op}
	for _, move := range moves {
		if need := move.Need(); need > 0 {
			a.row(move.Row).expect(shortage, func(level api.Level) bool { return level.Available < need })
		}
	}
	return shortage.chances > 0
}

var errorCodes = map[int]string{
	http.StatusBadRequest:           "validation_error",
	http.StatusNotFound:             "not_found",
	http.StatusConflict:             "conflict",
	http.StatusPreconditionFailed:   "precondition_failed",
	http.StatusUnprocessableEntity:  "unprocessable",
	http.StatusPreconditionRequired: "precondition_required",
}

func matches(expected model.Outcome, answer api.Answer) bool {
	switch {
	case answer.Status != expected.Status:
		return false
	case answer.Succeeded():
		return sameJSON(expected.Body(), answer.Body)
	case answer.Status == http.StatusConflict && answer.Reason == "":
		return false
	case expected.Reasons != nil && !slices.Contains(expected.Reasons, answer.Reason):
		return false
	}
	return gjson.GetBytes(answer.Body, "error.code").Str == errorCodes[answer.Status] &&
		gjson.GetBytes(answer.Body, "error.message").Str != ""
}

func describe(outcome model.Outcome) string {
	if outcome.Body != nil {
		return fmt.Sprintf("%d %s", outcome.Status, outcome.Body())
	}
	if outcome.Reasons != nil {
		return fmt.Sprintf("%d %v", outcome.Status, outcome.Reasons)
	}
	return fmt.Sprintf("%d %s", outcome.Status, errorCodes[outcome.Status])
}
