// Package model is a second, naive statement of pdfledger's rules, by which its answers are judged.
// It must not know the server's packages, and does no I/O.
//
// A Shop is one tenant without its stock, because stock may be shared: a decision lists the Moves
// that it needs, and a Stock says whether they fit.
package model

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"pdfledger/loadtest/api"
)

// Shop is one tenant.
type Shop struct {
	name     string
	pools    []string
	products map[string]*api.CreateProduct
	orders   map[uuid.UUID]order
	holds    map[uuid.UUID]hold
	holdKeys map[holdKey]uuid.UUID
	reports  map[uuid.UUID][]byte

	zoneIsFixed bool
	present     moment
	past        []moment // the moments since Forget, oldest first
}

// moment is what a report can see of a shop after one command.
type moment struct {
	sequence int64
	hash     string
	settings api.Settings
	books    books
}

// NewShop is a tenant before its first command, and a member of the given pools.
func NewShop(name string, pools ...string) *Shop {
	return &Shop{
		name:     name,
		pools:    pools,
		products: map[string]*api.CreateProduct{},
		orders:   map[uuid.UUID]order{},
		holds:    map[uuid.UUID]hold{},
		holdKeys: map[holdKey]uuid.UUID{},
		reports:  map[uuid.UUID][]byte{},
		present:  moment{hash: strings.Repeat("0", 64), settings: api.Settings{Name: name, Timezone: "UTC"}},
	}
}

// Given is what the rules leave to the server.
type Given struct {
	Now     time.Time
	HoldTTL time.Duration
	// Answer is the server's own. The model takes from it only what no rule predicts: new ids, a
	// report's vantage point and PDF hash, and the stock level, which Outcome.Shows puts up for checking.
	Answer []byte
}

func (g Given) field(name string) gjson.Result { return gjson.GetBytes(g.Answer, name) }

// newID is the id that the server chose, or the nil UUID, which no answer matches, if it is not fresh.
func newID[T any](given Given, field string, taken map[uuid.UUID]T) uuid.UUID {
	id := parseID(given.field(field).Str)
	if _, found := taken[id]; found {
		return uuid.Nil
	}
	return id
}

// parseID gives the nil UUID, which names nothing, for any text that is not a UUID.
func parseID(text string) uuid.UUID {
	id, err := uuid.Parse(text)
	if err != nil {
		return uuid.Nil
	}
	return id
}

// Outcome is the right answer to a call, provided that the stock allows its Moves.
type Outcome struct {
	Status  int
	Reasons []string      // of a 409: any one is right; empty where the rules name none
	Body    func() []byte // of a success
	Moves   []Move
	Shows   *Sighting // the stock level in Body

	apply func()
}

// Sighting is a level that an answer claims for a row.
type Sighting struct {
	Row   Row
	Level api.Level
}

func refuse(status int) Outcome { return Outcome{Status: status} }

func conflict(reasons ...string) Outcome {
	return Outcome{Status: http.StatusConflict, Reasons: reasons}
}

func answer[T any](status int, body func() T) Outcome {
	return Outcome{Status: status, Body: func() []byte { return api.Encode(body()) }}
}

// Decide says how a call with a new key must be answered. It changes nothing.
func (s *Shop) Decide(call api.Call, given Given) Outcome {
	switch call := call.(type) {
	case api.Malformed:
		return refuse(http.StatusBadRequest)
	case api.GetState:
		return answer(http.StatusOK, func() api.State { return api.State{Sequence: s.Sequence()} })

	case api.CreateProduct:
		return s.createProduct(call, given)
	case api.AdjustStock:
		return s.adjustStock(call, given)
	case api.GetProduct:
		return s.getProduct(call, given)

	case api.CreateOrder:
		return s.createOrder(call, given)
	case api.ReplaceOrder:
		return s.replaceOrder(call)
	case api.ConfirmOrder:
		return s.confirmOrder(call, given)
	case api.PayOrder:
		return s.payOrder(call)
	case api.CancelOrder:
		return s.cancelOrder(call)
	case api.RefundOrder:
		return s.refundOrder(call)
	case api.GetOrder:
		return s.getOrder(call)

	case api.CreateHold:
		return s.createHold(call, given)
	case api.ConfirmHold:
		return s.confirmHold(call, given)
	case api.CancelHold:
		return s.cancelHold(call, given)
	case api.GetHold:
		return s.getHold(call, given)

	case api.PutSettings:
		return s.putSettings(api.Settings(call))
	case api.GetSettings:
		return answer(http.StatusOK, func() api.Settings { return s.present.settings })
	case api.CreateReport:
		return s.createReport(call, given)
	case api.GetReport:
		return s.getReport(call)
	}
	panic(fmt.Sprintf("the model has no rule for %T", call))
}

// Commit applies the successful command just decided, whose journal entry has the given hash.
func (s *Shop) Commit(outcome Outcome, hash string) {
	s.past = append(s.past, s.present)
	s.present.sequence++
	s.present.hash = hash
	if outcome.apply != nil {
		outcome.apply()
	}
}

// Forget drops the past, once no report can be as of it any more.
func (s *Shop) Forget() { s.past = s.past[:0] }

// Sequence counts the committed commands.
func (s *Shop) Sequence() int64 { return s.present.sequence }

// Hash is that of the last journal entry.
func (s *Shop) Hash() string { return s.present.hash }

// Census counts what a shop's lists must hold.
type Census struct{ Products, Orders, Holds, Reports int }

func (s *Shop) Census() Census {
	return Census{Products: len(s.products), Orders: len(s.orders), Holds: len(s.holds), Reports: len(s.reports)}
}

func (s *Shop) isMember(pool string) bool { return slices.Contains(s.pools, pool) }
