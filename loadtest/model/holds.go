package model

import (
	"cmp"
	"net/http"
	"time"

	"github.com/google/uuid"

	"pdfledger/loadtest/api"
)

type hold struct {
	product   *api.CreateProduct
	quantity  int64
	status    string // never expired: that depends on who asks when
	expiresAt time.Time
	orderID   uuid.UUID
}

type holdKey struct{ sku, key string }

func (h hold) statusAt(now time.Time) string {
	if h.status == api.Active && !now.Before(h.expiresAt) {
		return api.Expired
	}
	return h.status
}

// obstacles is why the hold cannot be confirmed or cancelled, or nil if it can.
func (h hold) obstacles(now time.Time) []string {
	switch h.statusAt(now) {
	case api.Active:
		return nil
	case api.Expired:
		return []string{api.HoldExpired}
	default:
		return []string{api.WrongState}
	}
}

func (h hold) release() Held { return Held{Units: -h.quantity, Until: h.expiresAt} }

func (h hold) confirmedBy(orderID uuid.UUID) hold {
	h.status, h.orderID = api.Confirmed, orderID
	return h
}

func showHold(status int, id uuid.UUID, h hold, now time.Time) Outcome {
	return answer(status, func() api.Hold {
		shown := api.Hold{
			ID: id.String(), SKU: h.product.SKU, Quantity: h.quantity,
			Status: h.statusAt(now), ExpiresAt: h.expiresAt.UTC().Format(api.TimeFormat),
		}
		if h.status == api.Confirmed {
			shown.OrderID = nullable(h.orderID.String())
		}
		return shown
	})
}

func (s *Shop) getHold(call api.GetHold, given Given) Outcome {
	id := parseID(call.ID)
	h, found := s.holds[id]
	if !found {
		return refuse(http.StatusNotFound)
	}
	return showHold(http.StatusOK, id, h, given.Now)
}

func (s *Shop) createHold(call api.CreateHold, given Given) Outcome {
	product, quantity, key := s.products[call.SKU], cmp.Or(call.Quantity, 1), holdKey{call.SKU, call.Key}
	if product == nil {
		return refuse(http.StatusNotFound)
	}
	if id, known := s.holdKeys[key]; known {
		if s.holds[id].quantity != quantity {
			return conflict()
		}
		return showHold(http.StatusOK, id, s.holds[id], given.Now)
	}
	id := newID(given, "reservation_id", s.holds)
	h := hold{product: product, quantity: quantity, status: api.Active, expiresAt: given.Now.Add(given.HoldTTL)}
	outcome := showHold(http.StatusCreated, id, h, given.Now)
	outcome.Moves = []Move{{Row: s.row(product), Held: []Held{{Units: quantity, Until: h.expiresAt}}}}
	outcome.apply = func() {
		s.holds[id] = h
		if call.Key != "" {
			s.holdKeys[key] = id
		}
	}
	return outcome
}

// settle ends an active hold as a rule says, and releases its units.
func (s *Shop) settle(text string, now time.Time, rule func(hold) hold) (Outcome, hold) {
	id := parseID(text)
	h, found := s.holds[id]
	if !found {
		return refuse(http.StatusNotFound), h
	}
	if obstacles := h.obstacles(now); obstacles != nil {
		return conflict(obstacles...), h
	}
	h = rule(h)
	outcome := showHold(http.StatusOK, id, h, now)
	outcome.Moves = []Move{{Row: s.row(h.product), Held: []Held{h.release()}}}
	outcome.apply = func() { s.holds[id] = h }
	return outcome, h
}

func (s *Shop) cancelHold(call api.CancelHold, given Given) Outcome {
	outcome, _ := s.settle(call.ID, given.Now, func(h hold) hold {
		h.status = api.Cancelled
		return h
	})
	return outcome
}

func (s *Shop) confirmHold(call api.ConfirmHold, given Given) Outcome {
	outcome, h := s.settle(call.ID, given.Now, func(h hold) hold {
		return h.confirmedBy(newID(given, "order_id", s.orders))
	})
	if outcome.Status != http.StatusOK {
		return outcome
	}
	created := s.revised(order{lines: []line{{product: h.product, quantity: int32(h.quantity)}}}, api.Confirmed)
	saveHold := outcome.apply
	outcome.Moves[0].Ordered = h.quantity
	outcome.apply = func() {
		saveHold()
		s.orders[h.orderID] = created
	}
	return outcome
}
