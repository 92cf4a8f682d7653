package soak

import (
	"context"
	"math/bits"
	"net/http"
	"sync"
	"sync/atomic"

	"pdfledger/loadtest/api"
)

// shop is what the clients know of one tenant. It may be out of date, as any client's knowledge may.
type shop struct {
	name     string
	orders   memory[knownOrder]
	holds    memory[knownHold]
	reports  memory[string]
	commands memory[keyedCall]

	scenes     atomic.Int64
	nextReport atomic.Int64 // the count of scenes at which a report on all trade is due
}

type knownOrder struct {
	ref   api.OrderRef
	items []api.Item
}

type knownHold struct {
	id   string
	call api.CreateHold
}

type keyedCall struct {
	key  string
	call api.Call
}

// memory keeps a few values of every age: each slot is overwritten half as often as the one before.
// So clients contend for the newest order, and also come back to holds that expired long ago.
type memory[T any] struct {
	mutex sync.Mutex
	slots []T
}

const memorySlots = 16

func (m *memory[T]) add(c *client, value T) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if slot := bits.TrailingZeros32(c.Uint32()); len(m.slots) < memorySlots {
		m.slots = append(m.slots, value)
	} else {
		m.slots[slot%memorySlots] = value
	}
}

// recall favours the young slots. It returns the fallback while there is nothing to recall.
func (m *memory[T]) recall(c *client, fallback T) T {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if len(m.slots) == 0 {
		return fallback
	}
	return m.slots[c.IntN(1+c.IntN(len(m.slots)))]
}

// skus mixes cases, digits and signs, whose order in ASCII is not their order in a dictionary.
// The first few are scarce, the first two pooled where there are pools, and the last two come late.
var skus = []string{
	"ticket", "Vinyl", "lamp", "Z", "a", "A", "A-1", "A_1", "A1", "-x", "_x", "0", "10", "9", "b", "B",
	"mug", "MUG", "tea", "Tea-2", "abcdefghijklmnopqrstuvwxyz-01234", "zz", "late", "Later",
}

const (
	scarceSKUs     = 4
	lateSKUs       = 2
	scarceStock    = 20
	plentifulStock = 1_000_000
)

// product has prices and rates that make ties in rounding, and products too large for 64 bits.
func (c *client) product(index int) api.CreateProduct {
	product := api.CreateProduct{
		SKU:       skus[index],
		UnitPrice: pick(c, []int64{1, 5, 50, 50, 101, 999, c.between(1, 100_000), c.between(1, 100_000), 1_000_000_000}),
		TaxBPS:    pick(c, []int64{0, 500, 700, 1000, 1900, 5000, 10_000}),
		Stock:     plentifulStock,
	}
	if index < scarceSKUs {
		product.Stock = c.between(0, scarceStock)
	}
	if index < len(c.market.pools) {
		product.Pool = c.market.pools[index]
	}
	return product
}

// openShop creates the products. A tenant that is refused a pool keeps that stock itself.
func (c *client) openShop(ctx context.Context) {
	for index := range len(skus) - lateSKUs {
		product := c.product(index)
		if c.send(ctx, product).Status == http.StatusNotFound {
			product.Pool = ""
			c.send(ctx, product)
		}
	}
	c.spareKey = ""
}
