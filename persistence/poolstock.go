package persistence

import (
	"cmp"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"pdfledger/internal/ledger"
)

// sharedStocks are the pooled rows of one session, which its tenants decide on one after another.
type sharedStocks struct {
	loaded  ledger.Found[ledger.StockID, ledger.Stock]
	changed map[ledger.StockID]*ledger.Stock
}

func byPoolAndSKU(a, b ledger.StockID) int {
	return cmp.Or(cmp.Compare(a.Pool, b.Pool), cmp.Compare(a.SKU, b.SKU))
}

// load reads the rows that it does not have yet. Locks are taken in (pool, SKU) order.
func (p *sharedStocks) load(batch *pgx.Batch, ids []ledger.StockID, lock bool) {
	slices.SortFunc(ids, byPoolAndSKU)
	var pools, skus []string
	for _, id := range ids {
		if !p.has(id) {
			p.loaded.Put(id, nil)
			pools, skus = append(pools, id.Pool), append(skus, id.SKU)
		}
	}
	locking := ``
	if lock {
		locking = `FOR NO KEY UPDATE`
	}
	eachRow(queueRows(batch, `
		SELECT w.pool, w.sku, `+poolStockColumns+` FROM unnest($1::text[], $2::text[]) AS w (pool, sku),
		LATERAL (SELECT * FROM pdfledger.pool_stock WHERE pool = w.pool AND sku = w.sku LIMIT 1 `+locking+`) s`, pools, skus),
		func(row pgx.Row) error {
			var id ledger.StockID
			var stock ledger.Stock
			err := row.Scan(append([]any{&id.Pool, &id.SKU}, poolStockFields(&stock)...)...)
			p.loaded.Put(id, &stock)
			return err
		})
}

func (p *sharedStocks) has(id ledger.StockID) bool {
	_, has := p.loaded[id]
	return has
}

func (p *sharedStocks) current(id ledger.StockID) *ledger.Stock {
	return cmp.Or(p.changed[id], p.loaded[id])
}

func (p *sharedStocks) apply(movements []ledger.Movement) {
	for i, movement := range movements {
		if p.changed == nil {
			p.changed = map[ledger.StockID]*ledger.Stock{}
		}
		p.changed[movement.StockID] = &movements[i].After
	}
}

// write stores each changed row once. New rows go in last and in order, so two sessions that
// create the same ones cannot deadlock: the second meets a duplicate key and starts again.
func (p *sharedStocks) write(batch *pgx.Batch) {
	var inserts, updates poolStockRows
	for _, id := range slices.SortedFunc(maps.Keys(p.changed), byPoolAndSKU) {
		pick(ledger.Change[ledger.Stock]{Before: p.loaded[id]}, &inserts, &updates).add(id, p.changed[id])
	}
	const arrays = `unnest(` + stockArrays + `, $8::bigint[], $9::timestamptz[])`
	updates.queue(batch, `
		UPDATE pdfledger.pool_stock s
		SET on_hand = w.on_hand, reserved = w.reserved, held = w.held, first_expiry = w.first_expiry, last_expiry = w.last_expiry,
			version = w.version, time = w.time
		FROM `+arrays+` AS w (pool, sku, on_hand, reserved, held, first_expiry, last_expiry, version, time)
		WHERE s.pool = w.pool AND s.sku = w.sku`)
	inserts.queue(batch, `
		INSERT INTO pdfledger.pool_stock (pool, sku, on_hand, reserved, held, first_expiry, last_expiry, version, time)
		SELECT * FROM `+arrays)
}

type poolStockRows struct {
	stocks  stockRows
	version []int64
	time    []instant
}

func (r *poolStockRows) add(id ledger.StockID, stock *ledger.Stock) {
	r.stocks.add(id.Pool, id.SKU, *stock)
	r.version = append(r.version, stock.Version)
	r.time = append(r.time, instant(stock.Time))
}

func (r *poolStockRows) queue(batch *pgx.Batch, sql string) {
	r.stocks.queue(batch, sql, r.version, r.time)
}

type movementRows struct {
	tenant, pool, sku                        []string
	sequence, version                        []int64
	time                                     []instant
	onHand, reserved, held                   []int64
	onHandChange, reservedChange, heldChange []int64
}

func (r *movementRows) add(tenant string, m ledger.Movement) {
	r.tenant = append(r.tenant, tenant)
	r.sequence = append(r.sequence, m.Sequence)
	r.pool = append(r.pool, m.Pool)
	r.sku = append(r.sku, m.SKU)
	r.version = append(r.version, m.After.Version)
	r.time = append(r.time, instant(m.After.Time))
	r.onHand = append(r.onHand, m.After.OnHand)
	r.reserved = append(r.reserved, m.After.Reserved)
	r.held = append(r.held, m.After.Held)
	r.onHandChange = append(r.onHandChange, m.After.OnHand-m.Before.OnHand)
	r.reservedChange = append(r.reservedChange, m.After.Reserved-m.Before.Reserved)
	r.heldChange = append(r.heldChange, m.After.Held-m.Before.Held)
}

// insert needs no fence: pooled stock moves only under locks.
func (r *movementRows) insert(batch *pgx.Batch) {
	queueRows(batch, `
		INSERT INTO pdfledger.pool_movements
			(tenant, sequence, pool, sku, version, time, on_hand, reserved, held, on_hand_change, reserved_change, held_change)
		SELECT * FROM unnest($1::text[], $2::bigint[], $3::text[], $4::text[], $5::bigint[], $6::timestamptz[],
			$7::bigint[], $8::bigint[], $9::bigint[], $10::integer[], $11::integer[], $12::integer[])`,
		r.tenant, r.sequence, r.pool, r.sku, r.version, r.time, r.onHand, r.reserved, r.held, r.onHandChange, r.reservedChange, r.heldChange)
}
