package ledger

import (
	"cmp"

	"github.com/google/uuid"
)

// HoldStatus is where a hold stands.
type HoldStatus string

// The states of a hold.
const (
	HoldActive    HoldStatus = "active"
	HoldConfirmed HoldStatus = "confirmed"
	HoldCancelled HoldStatus = "cancelled"
	HoldExpired   HoldStatus = "expired"
)

// HoldStatuses lists them all.
var HoldStatuses = []HoldStatus{HoldActive, HoldConfirmed, HoldCancelled, HoldExpired}

// A Hold sets units aside until it is confirmed, cancelled or expires. Its JSON form is the API's reservation.
type Hold struct {
	ID        uuid.UUID  `json:"reservation_id"`
	SKU       string     `json:"sku"`
	Quantity  int64      `json:"quantity"`
	Status    HoldStatus `json:"status"` // as stored, it can say active after the expiry
	ExpiresAt Time       `json:"expires_at"`
	OrderID   *uuid.UUID `json:"order_id"`

	Pool            string `json:"-"`
	Key             string `json:"-"`
	CreatedSequence int64  `json:"-"`
}

// A HoldKey is a buyer's optional name for a hold, unique within a product.
type HoldKey struct {
	SKU string
	Key string
}

func (h Hold) sizeBytes() int { return 224 + len(h.Key) }

// At returns the hold with the status that it has at a time.
func (h Hold) At(now Time) Hold {
	if h.Status == HoldActive && now >= h.ExpiresAt {
		h.Status = HoldExpired
	}
	return h
}

func (d *draft) hold(id string) (*Hold, error) { return findByID(&d.holds, "reservation", id) }

// judge returns the hold as it stands now. A pooled hold needs its stock's row,
// because another member may have committed a later time there.
func (d *draft) judge(hold *Hold) (*Hold, error) {
	if hold.Status == HoldActive && hold.Pool != "" {
		if _, err := lookUp(d.rows.PoolStocks, StockID{hold.Pool, hold.SKU}, &d.wanted.PoolStocks); err != nil {
			return nil, err
		}
	}
	judged := hold.At(d.now)
	return &judged, nil
}

// touch is judge for a command: it writes an expiry back, even if the command is then refused.
// The stock needs no change, since it goes by the time alone.
func (d *draft) touch(hold *Hold) (*Hold, error) {
	judged, err := d.judge(hold)
	if err == nil && judged.Status != hold.Status {
		d.holds.put(hold.ID, hold, judged)
	}
	return judged, err
}

func (d *draft) activeHold(hold *Hold) (*Hold, error) {
	hold, err := d.touch(hold)
	switch {
	case err != nil:
		return nil, err
	case hold.Status == HoldExpired:
		return nil, Conflict(ReasonHoldExpired, "reservation %s expired at %s", hold.ID, hold.ExpiresAt)
	case hold.Status != HoldActive:
		return nil, Conflict(ReasonWrongState, "reservation %s is already %s", hold.ID, hold.Status)
	}
	return hold, nil
}

// release finds an active hold, and its shelf with the held units back on it.
func (d *draft) release(id string) (*Hold, shelf, error) {
	hold, err := d.hold(id)
	if err == nil {
		hold, err = d.activeHold(hold)
	}
	if err != nil {
		return nil, shelf{}, err
	}
	shelf, err := d.shelf(hold.SKU)
	shelf.unhold(hold.Quantity)
	return hold, shelf, err
}

func (d *draft) endHold(hold *Hold, status HoldStatus, orderID *uuid.UUID) *Hold {
	ended := *hold
	ended.Status, ended.OrderID = status, orderID
	d.holds.put(hold.ID, hold, &ended)
	return &ended
}

// holdWithKey returns nil if there is none, as for the empty key.
func (d *draft) holdWithKey(key HoldKey) (*Hold, error) {
	id := d.holdKeys[key]
	if id == nil && key.Key != "" {
		var err error
		if id, err = lookUp(d.rows.HoldKeys, key, &d.wanted.HoldKeys); err != nil {
			return nil, err
		}
	}
	if id == nil {
		return nil, nil
	}
	return d.holds.get(*id)
}

type placeHold struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"quantity"`
	Key      string `json:"key,omitzero"`
}

func parsePlaceHold(body *object) operation {
	c := placeHold{SKU: body.field("sku").text(SKUFormat), Quantity: 1, Key: body.field("key").optionalText(KeyFormat)}
	if quantity := body.field("quantity"); quantity.present() {
		c.Quantity = quantity.integer(1, maxQuantity)
	}
	return c
}

func (c placeHold) apply(d *draft, _ *Request) (Reply, error) {
	product, productErr := d.product(c.SKU)
	original, keyErr := d.holdWithKey(HoldKey{c.SKU, c.Key})
	if err := cmp.Or(productErr, keyErr); err != nil {
		return Reply{}, err
	}
	if original != nil {
		return c.repeat(d, original)
	}
	shelf, err := d.shelfOf(product)
	if err == nil {
		err = shelf.require(c.Quantity)
	}
	if err != nil {
		return Reply{}, err
	}
	hold := &Hold{
		ID: d.NewID(), SKU: product.SKU, Quantity: c.Quantity, Status: HoldActive, ExpiresAt: d.now.Add(d.HoldTTL),
		Pool: product.Pool, Key: c.Key, CreatedSequence: d.sequence(),
	}
	shelf.hold(hold.Quantity, hold.ExpiresAt)
	d.putShelves(shelf)
	d.holds.put(hold.ID, nil, hold)
	if c.Key != "" {
		d.holdKeys.Put(HoldKey{c.SKU, c.Key}, &hold.ID)
	}
	d.head.LongestHold = max(d.head.LongestHold, hold.ExpiresAt.Sub(d.now))
	return created(hold)
}

func (c placeHold) repeat(d *draft, original *Hold) (Reply, error) {
	original, err := d.touch(original)
	if err != nil {
		return Reply{}, err
	}
	if original.Quantity != c.Quantity {
		return Reply{}, Conflict(ReasonHoldKeyReused, "key %q was used to hold a quantity of %d, not %d", c.Key, original.Quantity, c.Quantity)
	}
	return ok(original)
}

type confirmHold struct{}

func (confirmHold) apply(d *draft, r *Request) (Reply, error) {
	hold, shelf, err := d.release(r.target)
	if err != nil {
		return Reply{}, err
	}
	order, err := price([]Line{shelf.product.line(hold.Quantity)}, 0)
	if err != nil {
		return Reply{}, err
	}
	order.Status = OrderConfirmed
	shelf.Reserved += hold.Quantity
	d.putShelves(shelf)
	orderID := d.putOrder(nil, order).ID
	return ok(d.endHold(hold, HoldConfirmed, &orderID))
}

type cancelHold struct{}

func (cancelHold) apply(d *draft, r *Request) (Reply, error) {
	hold, shelf, err := d.release(r.target)
	if err != nil {
		return Reply{}, err
	}
	d.putShelves(shelf)
	return ok(d.endHold(hold, HoldCancelled, nil))
}

type getHold struct{}

func (getHold) apply(d *draft, r *Request) (Reply, error) {
	hold, err := d.hold(r.target)
	if err == nil {
		hold, err = d.judge(hold)
	}
	if err != nil {
		return Reply{}, err
	}
	return ok(hold)
}
