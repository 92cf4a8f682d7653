package soak

import (
	"context"
	"net/http"
	"strings"

	"pdfledger/loadtest/api"
)

const unknownID = "00000000-0000-7000-8000-000000000000"

// source is whose ids a client uses: now and then those of another tenant, which must not be found.
func (c *client) source() *shop {
	if c.oneIn(20) {
		return pick(c, c.market.shops)
	}
	return c.shop
}

func (c *client) someOrder() knownOrder {
	return c.source().orders.recall(c, knownOrder{api.OrderRef{ID: unknownID, Revision: 1}, []api.Item{{SKU: skus[0], Quantity: 1}}})
}

func (c *client) someHold() knownHold {
	return c.source().holds.recall(c, knownHold{"not-a-uuid", api.CreateHold{SKU: "unknown"}})
}

func (c *client) browse(ctx context.Context) {
	c.send(ctx, pick(c, []api.Call{
		api.GetProduct{SKU: pick(c, skus)},
		api.GetProduct{SKU: pick(c, skus[:scarceSKUs])},
		api.GetProduct{SKU: pick(c, skus[:scarceSKUs])},
		api.GetOrder{ID: c.someOrder().ref.ID},
		api.GetOrder{ID: c.someOrder().ref.ID},
		api.GetHold{ID: c.someHold().id},
		api.GetHold{ID: c.someHold().id},
		api.GetReport{ID: c.source().reports.recall(c, unknownID)},
		api.GetSettings{},
		api.GetState{},
	}))
}

// meddleWithOrder does anything to an order that another client may be working on, at a revision that
// may be stale, ahead or left out.
func (c *client) meddleWithOrder(ctx context.Context) {
	order, cart := c.someOrder(), c.cart()
	order.ref.Revision = pick(c, []int64{0, 1, order.ref.Revision, order.ref.Revision, order.ref.Revision + 1, order.ref.Revision + 1})
	c.advance(ctx, &order, pick(c, []api.Call{
		api.ReplaceOrder{Order: order.ref, Items: cart.Items, Discount: cart.Discount},
		api.ConfirmOrder{Order: order.ref},
		api.ConfirmOrder{Order: order.ref, Holds: []string{c.someHold().id}},
		api.PayOrder{Order: order.ref},
		api.CancelOrder{Order: order.ref},
		c.refund(order),
		api.RefundOrder{Order: order.ref, Items: cart.Items},
	}))
}

// meddleWithHold acts on a hold of any age, or asks for it again by its key as a second tab would.
func (c *client) meddleWithHold(ctx context.Context) {
	hold := c.someHold()
	again := hold.call
	again.Quantity = c.between(0, 3)
	c.send(ctx, pick(c, []api.Call{api.ConfirmHold{ID: hold.id}, api.CancelHold{ID: hold.id}, hold.call, again}))
}

// reuseKey repeats a command of any age, or sends another under its key.
func (c *client) reuseKey(ctx context.Context) {
	old := c.shop.commands.recall(c, keyedCall{c.unique("key-"), c.cart()})
	if c.oneIn(3) {
		old.call = c.cart()
	}
	c.sendAll(ctx, c.respell(c.prepare(old.call, old.key)))
}

// blunder sends bad input, and then perhaps a good command under the same key.
func (c *client) blunder(ctx context.Context) {
	order := "/orders/" + c.someOrder().ref.ID
	bad := pick(c, []struct{ path, ifMatch, body string }{
		{"/orders", "", `{"items":[],"discount":0}`},
		{"/orders", "", `{"items":[{"sku":"A","quantity":1}]}`},
		{"/orders", "", `{"items":[{"sku":"A","quantity":1.0}],"discount":0}`},
		{"/orders", "", `{"items":[{"sku":"A","quantity":1001}],"discount":0}`},
		{"/orders", "", `{"items":[{"sku":"A","quantity":1}],"discount":-1}`},
		{"/orders", "", `{"items":[{"sku":"A","quantity":1}],"discount":0,"discount":0}`},
		{"/orders", "", `{"items":[{"sku":"A","quantity":1},{"sku":"A","quantity":2}],"discount":0}`},
		{"/orders", "", `{"items":[{"sku":"A","quantity":1}],"discount":0`},
		{order + "/pay", `2`, `{}`},
		{order + "/pay", `W/"2"`, `{}`},
		{order + "/pay", `"2"`, `{"amount":1}`},
		{order + "/cancel", `"1"`, `{} {}`},
		{order + "/confirm", `"1"`, `{"reservation_ids":[]}`},
		{order + "/refund", `"3"`, `{"items":[{"sku":"A","quantity":0}]}`},
		{"/products", "", `{"sku":"no spaces","unit_price":1,"tax_bps":0,"stock":1}`},
		{"/products", "", `{"sku":"free","unit_price":0,"tax_bps":0,"stock":1}`},
		{"/products/A/adjustments", "", `{"delta":0,"reason":"none"}`},
		{"/products/A/adjustments", "", `{"delta":1,"reason":"` + strings.Repeat("x", 201) + `"}`},
		{"/reservations", "", `{"sku":"A","quantity":null}`},
		{"/reservations", "", `{"sku":"A","quantity":"1"}`},
		{"/reservations", "", `{"SKU":"A"}`},
		{"/reports", "", `{"from":"2001-02-30"}`},
		{"/reports", "", `{"from":"2001-01-02","to":"2001-01-01"}`},
	})
	c.send(ctx, api.Malformed{Raw: api.Request{Method: http.MethodPost, Path: bad.path, IfMatch: bad.ifMatch, Body: []byte(bad.body)}})
	if c.spareKey != "" {
		c.checkout(ctx)
	}
}
