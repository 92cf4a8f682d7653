package model

import (
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"

	"pdfledger/loadtest/api"
)

type order struct {
	status             string
	revision, sequence int64
	discount           int64
	lines              []line // by SKU
}

type line struct {
	product            *api.CreateProduct
	quantity, refunded int32
}

func (l line) gross() int64 { return l.product.UnitPrice * int64(l.quantity) }

func (o order) subtotal() (sum int64) {
	for _, line := range o.lines {
		sum += line.gross()
	}
	return sum
}

func (o order) lineOf(sku string) int {
	return slices.IndexFunc(o.lines, func(l line) bool { return l.product.SKU == sku })
}

func (s *Shop) linesOf(items []api.Item) (lines []line, found bool) {
	lines = make([]line, len(items))
	for index, item := range items {
		if s.products[item.SKU] == nil {
			return nil, false
		}
		lines[index] = line{product: s.products[item.SKU], quantity: int32(item.Quantity)}
	}
	slices.SortFunc(lines, func(a, b line) int { return strings.Compare(a.product.SKU, b.product.SKU) })
	return lines, true
}

// revised is the order as the next command leaves it.
func (s *Shop) revised(o order, status string) order {
	o.status, o.revision, o.sequence = status, o.revision+1, s.Sequence()+1
	return o
}

// save answers with an order, and stores it on commit along with any further effects.
func (s *Shop) save(status int, id uuid.UUID, o order, moves []Move, effects ...func()) Outcome {
	outcome := answer(status, func() api.Order { return o.priced(id.String()) })
	outcome.Moves = moves
	outcome.apply = func() {
		s.orders[id] = o
		for _, effect := range effects {
			effect()
		}
	}
	return outcome
}

// moves changes each line's row by so many times its quantity.
func (s *Shop) moves(o order, onHand, ordered int64) []Move {
	moves := make([]Move, len(o.lines))
	for index, line := range o.lines {
		units := int64(line.quantity)
		moves[index] = Move{Row: s.row(line.product), OnHand: onHand * units, Ordered: ordered * units}
	}
	return moves
}

// act runs a rule on an order that exists, at the right revision, in one of the allowed statuses.
func (s *Shop) act(ref api.OrderRef, allowed []string, rule func(uuid.UUID, order) Outcome) Outcome {
	id := parseID(ref.ID)
	o, found := s.orders[id]
	switch {
	case !found:
		return refuse(http.StatusNotFound)
	case ref.Revision == 0:
		return refuse(http.StatusPreconditionRequired)
	case ref.Revision != o.revision:
		return refuse(http.StatusPreconditionFailed)
	case !slices.Contains(allowed, o.status):
		return conflict(api.WrongState)
	}
	return rule(id, o)
}

func (s *Shop) getOrder(call api.GetOrder) Outcome {
	id := parseID(call.ID)
	o, found := s.orders[id]
	if !found {
		return refuse(http.StatusNotFound)
	}
	return answer(http.StatusOK, func() api.Order { return o.priced(id.String()) })
}

func (s *Shop) createOrder(call api.CreateOrder, given Given) Outcome {
	lines, found := s.linesOf(call.Items)
	if !found {
		return refuse(http.StatusNotFound)
	}
	return s.saveDraft(http.StatusCreated, newID(given, "order_id", s.orders), order{lines: lines, discount: call.Discount})
}

func (s *Shop) replaceOrder(call api.ReplaceOrder) Outcome {
	lines, found := s.linesOf(call.Items)
	if !found {
		return refuse(http.StatusNotFound)
	}
	return s.act(call.Order, []string{api.Draft}, func(id uuid.UUID, o order) Outcome {
		o.lines, o.discount = lines, call.Discount
		return s.saveDraft(http.StatusOK, id, o)
	})
}

func (s *Shop) saveDraft(status int, id uuid.UUID, o order) Outcome {
	if o.discount > o.subtotal() {
		return refuse(http.StatusUnprocessableEntity)
	}
	return s.save(status, id, s.revised(o, api.Draft), nil)
}

func (s *Shop) confirmOrder(call api.ConfirmOrder, given Given) Outcome {
	var obstacles []string
	for _, text := range call.Holds {
		h, found := s.holds[parseID(text)]
		if !found {
			return refuse(http.StatusNotFound)
		}
		obstacles = append(obstacles, h.obstacles(given.Now)...)
	}
	return s.act(call.Order, []string{api.Draft}, func(id uuid.UUID, o order) Outcome {
		if obstacles != nil {
			return conflict(obstacles...)
		}
		moves := s.moves(o, 0, +1)
		var effects []func()
		for _, text := range call.Holds {
			holdID := parseID(text)
			h := s.holds[holdID]
			index := o.lineOf(h.product.SKU)
			if index < 0 {
				return refuse(http.StatusUnprocessableEntity)
			}
			moves[index].Held = append(moves[index].Held, h.release())
			effects = append(effects, func() { s.holds[holdID] = h.confirmedBy(id) })
		}
		return s.save(http.StatusOK, id, s.revised(o, api.Confirmed), moves, effects...)
	})
}

func (s *Shop) payOrder(call api.PayOrder) Outcome {
	return s.act(call.Order, []string{api.Confirmed}, func(id uuid.UUID, o order) Outcome {
		return s.save(http.StatusOK, id, s.revised(o, api.Paid), s.moves(o, -1, -1), func() {
			s.present.books = s.present.books.withSale(o.priced(""))
		})
	})
}

func (s *Shop) cancelOrder(call api.CancelOrder) Outcome {
	return s.act(call.Order, []string{api.Draft, api.Confirmed}, func(id uuid.UUID, o order) Outcome {
		var moves []Move
		if o.status == api.Confirmed {
			moves = s.moves(o, 0, -1)
		}
		return s.save(http.StatusOK, id, s.revised(o, api.Cancelled), moves)
	})
}

func (s *Shop) refundOrder(call api.RefundOrder) Outcome {
	return s.act(call.Order, []string{api.Paid, api.PartiallyRefunded}, func(id uuid.UUID, before order) Outcome {
		after := s.revised(before, api.Refunded)
		after.lines = slices.Clone(before.lines)
		var moves []Move
		for _, item := range call.Items {
			index := after.lineOf(item.SKU)
			if index < 0 {
				return refuse(http.StatusUnprocessableEntity)
			}
			line := &after.lines[index]
			if line.refunded += int32(item.Quantity); line.refunded > line.quantity {
				return refuse(http.StatusUnprocessableEntity)
			}
			moves = append(moves, Move{Row: s.row(line.product), OnHand: item.Quantity})
		}
		if slices.ContainsFunc(after.lines, func(l line) bool { return l.refunded < l.quantity }) {
			after.status = api.PartiallyRefunded
		}
		return s.save(http.StatusOK, id, after, moves, func() {
			s.present.books = s.present.books.withRefund(before.priced(""), after.priced(""))
		})
	})
}
