package soak

import (
	"context"
	"net/http"

	"pdfledger/loadtest/api"
)

// scenes is the mix, with each scene's share of a thousand.
var scenes = []struct {
	share int
	play  func(*client, context.Context)
}{
	{380, (*client).checkout},
	{150, (*client).flashSale},
	{150, (*client).browse},
	{120, (*client).meddleWithOrder},
	{70, (*client).meddleWithHold},
	{50, (*client).countStock},
	{35, (*client).reuseKey},
	{35, (*client).blunder},
	{5, (*client).addProduct},
	{4, (*client).changeSettings},
	{1, (*client).report},
}

func (c *client) playScene(ctx context.Context) {
	c.shop.scenes.Add(1)
	roll := c.IntN(1000)
	for _, scene := range scenes {
		if roll -= scene.share; roll < 0 {
			scene.play(c, ctx)
			break
		}
	}
	c.spareKey = ""
}

// cart is mostly small, and now and then as large as an order can be. Its discount may be too high.
func (c *client) cart() api.CreateOrder {
	lines, quantity := 1+c.IntN(4), int64(3)
	if c.oneIn(100) {
		lines, quantity = 20, pick(c, []int64{3, 1000})
	}
	var cart api.CreateOrder
	for _, index := range c.Perm(len(skus))[:lines] {
		cart.Items = append(cart.Items, api.Item{SKU: skus[index], Quantity: c.between(1, quantity)})
	}
	cart.Discount = pick(c, []int64{0, 0, 1, 2, c.between(0, 50), c.between(0, 50), c.between(0, 1<<c.IntN(40))})
	return cart
}

// advance sends a command on an order, and shares the order's new revision with the other clients.
func (c *client) advance(ctx context.Context, order *knownOrder, call api.Call) bool {
	answer := c.send(ctx, call)
	if answer.Succeeded() {
		order.ref = answer.order()
		c.shop.orders.add(c, *order)
	}
	if answer.Reason == api.InsufficientStock {
		c.deliver(ctx, pick(c, order.items).SKU)
	}
	return answer.Succeeded()
}

// deliver follows a refusal for stock, so that scarce products keep running out and coming back.
func (c *client) deliver(ctx context.Context, sku string) {
	c.send(ctx, api.AdjustStock{SKU: sku, Delta: c.between(1, scarceStock), Reason: "delivery"})
}

func (c *client) checkout(ctx context.Context) {
	cart := c.cart()
	order := knownOrder{items: cart.Items}
	if !c.advance(ctx, &order, cart) {
		return
	}
	if c.oneIn(10) {
		cart = c.cart()
		order.items = cart.Items
		c.advance(ctx, &order, api.ReplaceOrder{Order: order.ref, Items: cart.Items, Discount: cart.Discount})
	}
	if c.oneIn(30) || !c.advance(ctx, &order, api.ConfirmOrder{Order: order.ref}) {
		c.advance(ctx, &order, api.CancelOrder{Order: order.ref})
		return
	}
	c.settle(ctx, order)
}

// settle takes a confirmed order to its end.
func (c *client) settle(ctx context.Context, order knownOrder) {
	if c.oneIn(8) {
		c.advance(ctx, &order, api.CancelOrder{Order: order.ref})
		return
	}
	open := c.advance(ctx, &order, api.PayOrder{Order: order.ref}) && c.oneIn(4)
	for open {
		open = c.advance(ctx, &order, c.refund(order)) && c.oneIn(2)
	}
}

// refund takes no account of earlier refunds, so it may ask for too much.
func (c *client) refund(order knownOrder) api.RefundOrder {
	refund := api.RefundOrder{Order: order.ref}
	for _, item := range order.items[c.IntN(len(order.items)):] {
		refund.Items = append(refund.Items, api.Item{SKU: item.SKU, Quantity: c.between(1, item.Quantity)})
	}
	return refund
}

// hold reserves a scarce product more often than not.
func (c *client) hold(ctx context.Context) (knownHold, bool) {
	call := api.CreateHold{SKU: pick(c, skus[:scarceSKUs+2]), Quantity: c.between(0, 3)}
	if c.oneIn(3) {
		call.Key = c.unique("tab-")
	}
	answer := c.send(ctx, call)
	hold := knownHold{id: answer.text("reservation_id"), call: call}
	if answer.Succeeded() {
		c.shop.holds.add(c, hold)
	} else if c.oneIn(2) {
		c.deliver(ctx, call.SKU)
	}
	return hold, answer.Succeeded()
}

func (h knownHold) item() api.Item {
	return api.Item{SKU: h.call.SKU, Quantity: max(1, h.call.Quantity)}
}

// flashSale confirms a hold, brings it to an order, cancels it, or leaves it to expire.
func (c *client) flashSale(ctx context.Context) {
	hold, held := c.hold(ctx)
	switch roll := c.IntN(10); {
	case !held:
	case roll < 3:
		if answer := c.send(ctx, api.ConfirmHold{ID: hold.id}); answer.Succeeded() {
			c.settle(ctx, knownOrder{api.OrderRef{ID: answer.text("order_id"), Revision: 1}, []api.Item{hold.item()}})
		}
	case roll < 6:
		c.orderWith(ctx, hold)
	case roll < 8:
		c.send(ctx, api.CancelHold{ID: hold.id})
	}
}

// orderWith orders more or fewer units than were held, and may bring a second hold, old or new,
// that does not fit.
func (c *client) orderWith(ctx context.Context, hold knownHold) {
	order := knownOrder{items: []api.Item{{SKU: hold.call.SKU, Quantity: c.between(1, 4)}}}
	holds := []string{hold.id}
	if old := c.someHold(); c.oneIn(8) && old.id != hold.id {
		holds = append(holds, old.id)
	} else if c.oneIn(2) {
		if second, held := c.hold(ctx); held {
			holds = append(holds, second.id)
			if second.call.SKU != hold.call.SKU && !c.oneIn(5) {
				order.items = append(order.items, second.item())
			}
		}
	}
	if c.advance(ctx, &order, api.CreateOrder{Items: order.items}) &&
		c.advance(ctx, &order, api.ConfirmOrder{Order: order.ref, Holds: holds}) {
		c.settle(ctx, order)
	}
}

func (c *client) countStock(ctx context.Context) {
	delta := c.between(1, 5) * pick(c, []int64{-1, +1})
	c.send(ctx, api.AdjustStock{SKU: pick(c, skus[:scarceSKUs+2]), Delta: delta, Reason: `stocktake: "Zählung" <\>`})
}

func (c *client) addProduct(ctx context.Context) { c.send(ctx, c.product(c.IntN(len(skus)))) }

func (c *client) changeSettings(ctx context.Context) {
	c.send(ctx, api.PutSettings{
		Name:     pick(c, []string{"Müller & Söhne", "Καφές <Ω>", `O'Brien "Goods"`}),
		Currency: pick(c, []string{"", "EUR", "EUR", "JPY"}),
		Timezone: pick(c, []string{"UTC", "Europe/Berlin"}),
		Address:  pick(c, []string{"", "1 Market Street"}),
		TaxID:    pick(c, []string{"", "DE123456789"}),
	})
}

// report covers all trade only each time that the trade has quadrupled, since the cost grows with it.
func (c *client) report(ctx context.Context) {
	call := api.CreateReport{From: pick(c, []string{"", "2001-01-01"}), To: "2001-12-31"}
	if played := c.shop.scenes.Load(); played >= c.shop.nextReport.Load() {
		c.shop.nextReport.Store(4 * played)
		call.To = ""
	}
	if answer := c.send(ctx, call); answer.Status == http.StatusCreated {
		c.shop.reports.add(c, answer.text("report_id"))
	}
}
