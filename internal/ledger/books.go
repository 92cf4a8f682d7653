package ledger

import (
	"time"

	"github.com/google/uuid"
)

// Limits on one tenant's cache. Orders and holds are wanted for minutes, products for ever.
const (
	productCacheBytes = 40 << 20
	orderCacheBytes   = 8 << 20
	holdCacheBytes    = 4 << 20
	recountCacheBytes = 1 << 20
)

// Books is what one process remembers of one tenant's committed state. The zero value remembers
// nothing. Whoever owns it must make sure that it is still current before trusting a decision.
type Books struct {
	head      *Head
	products  cache[string, Product]
	orders    cache[uuid.UUID, Order]
	holds     cache[uuid.UUID, Hold]
	recounts  cache[StockID, recount]
	catalogue catalogue
}

// World is everything from outside that a decision depends on.
type World struct {
	Tenant  string
	Clock   Time
	HoldTTL time.Duration
	NewID   func() uuid.UUID
	// CheckPrintable says why a report could not show a text. Its error is shown to the caller.
	CheckPrintable func(text string) error
}

// A Decision is the outcome of a batch. If it has needs, the rest of it means nothing.
type Decision struct {
	Needs   Needs
	Answers []Answer // one for each request
	Changes Changes

	draft *draft
}

// Decide runs the requests in order, each seeing those before it, and leaves what the books know as it is.
// Books that have no head are taken for a new tenant's, which shows most of what must be loaded.
func (b *Books) Decide(world World, rows *Rows, requests []*Request) *Decision {
	d := newDraft(b, world, rows, len(requests))
	answers := make([]Answer, len(requests))
	for i, request := range requests {
		answers[i].Reply, answers[i].Err = d.run(request)
	}
	decision := &Decision{Needs: d.needs(), Answers: answers, Changes: d.changes(), draft: d}
	b.catalogue.ask(&decision.Needs, rows)
	return decision
}

// Keep remembers a decision that storage has committed or confirmed.
func (b *Books) Keep(decision *Decision) {
	d := decision.draft
	b.head = decision.Changes.Head.After
	b.products.keep(&d.products, productCacheBytes)
	b.catalogue.keep(d.rows, b.products.old != nil)
	b.orders.keep(&d.orders, orderCacheBytes)
	b.holds.keep(&d.holds, holdCacheBytes)
	for id, counted := range d.recounts {
		b.recounts.put(id, counted)
	}
	// A local stock has no version, so it could come back to the same numbers with other holds behind them.
	for _, change := range d.products.changes {
		b.recounts.remove(change.After.stockID())
	}
	b.recounts.age(recountCacheBytes)
}

// Head returns the tenant's own row, or nil if the books do not have it.
func (b *Books) Head() *Head { return b.head }

// SizeBytes estimates the memory that the books hold.
func (b *Books) SizeBytes() int {
	return b.products.sizeBytes() + b.orders.sizeBytes() + b.holds.sizeBytes() + b.recounts.sizeBytes()
}
