package persistence

import (
	"github.com/jackc/pgx/v5"

	"pdfledger/internal/ledger"
)

// passedFence ties a write to the fence earlier in the same pipeline, whose verdict the client has not seen yet.
const passedFence = `w.tenant <> ALL ((SELECT current_setting('pdfledger.dropped')::text[])::text[])`

// writes is a group's changes, turned into one array for each column. A group of any size so
// takes at most one statement for each table and kind of write.
type writes struct {
	heads       headRows
	profiles    profileRows
	records     recordRows
	newProducts productRows
	stocks      stockRows
	newOrders   orderRows
	orders      orderRows
	newHolds    holdRows
	holds       holdRows
	movements   movementRows
	reports     reportRows
}

// add takes in one tenant's changes, and returns the token that will name its new state.
func (w *writes) add(tenant string, changes *ledger.Changes) Token {
	token := newToken()
	w.heads.add(tenant, token, changes.Head.After)
	if profile := changes.Head.After.Profile; profile != changes.Head.Before.Profile {
		w.profiles.add(tenant, profile)
	}
	for i := range changes.Records {
		w.records.add(tenant, &changes.Records[i])
	}
	for _, change := range changes.Products {
		if change.Before == nil {
			w.newProducts.add(tenant, change.After)
		} else {
			w.stocks.add(tenant, change.After.SKU, change.After.Stock)
		}
	}
	for _, change := range changes.Orders {
		pick(change, &w.newOrders, &w.orders).add(tenant, change)
	}
	for _, change := range changes.Holds {
		pick(change, &w.newHolds, &w.holds).add(tenant, change.After)
	}
	for _, movement := range changes.Movements {
		w.movements.add(tenant, movement)
	}
	for _, report := range changes.Reports {
		w.reports.add(tenant, report)
	}
	return token
}

func pick[V, Rows any](change ledger.Change[V], inserts, updates *Rows) *Rows {
	if change.Before == nil {
		return inserts
	}
	return updates
}

// queue adds every write but that of the heads, which belongs to whatever guards the transaction.
func (w *writes) queue(batch *pgx.Batch) {
	w.reports.insert(batch)
	w.profiles.update(batch)
	w.records.insert(batch)
	w.newProducts.insert(batch)
	w.stocks.update(batch)
	w.newOrders.insert(batch)
	w.orders.update(batch)
	w.newHolds.insert(batch)
	w.holds.update(batch)
	w.movements.insert(batch)
}

// queueRows queues a statement over columns, unless they are empty.
func queueRows(batch *pgx.Batch, sql string, first []string, others ...any) *pgx.QueuedQuery {
	if len(first) == 0 {
		return &pgx.QueuedQuery{}
	}
	return batch.Queue(sql, append([]any{first}, others...)...)
}
