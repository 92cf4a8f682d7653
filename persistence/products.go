package persistence

import (
	"context"

	"github.com/jackc/pgx/v5"

	"pdfledger/internal/ledger"
)

// stockRows serves both stock tables. The owner is a tenant or a pool.
type stockRows struct {
	owner, sku              []string
	onHand, reserved, held  []int64
	firstExpiry, lastExpiry []instant
}

func (r *stockRows) add(owner, sku string, stock ledger.Stock) {
	r.owner = append(r.owner, owner)
	r.sku = append(r.sku, sku)
	r.onHand = append(r.onHand, stock.OnHand)
	r.reserved = append(r.reserved, stock.Reserved)
	r.held = append(r.held, stock.Held)
	r.firstExpiry = append(r.firstExpiry, instant(stock.FirstExpiry))
	r.lastExpiry = append(r.lastExpiry, instant(stock.LastExpiry))
}

// stockArrays are the parameters that stockRows.queue fills first.
const stockArrays = `$1::text[], $2::text[], $3::bigint[], $4::bigint[], $5::bigint[], $6::timestamptz[], $7::timestamptz[]`

func (r *stockRows) queue(batch *pgx.Batch, sql string, more ...any) {
	queueRows(batch, sql, r.owner, append([]any{r.sku, r.onHand, r.reserved, r.held, r.firstExpiry, r.lastExpiry}, more...)...)
}

func (r *stockRows) update(batch *pgx.Batch) {
	r.queue(batch, `
		UPDATE pdfledger.products p
		SET on_hand = w.on_hand, reserved = w.reserved, held = w.held, first_expiry = w.first_expiry, last_expiry = w.last_expiry
		FROM unnest(`+stockArrays+`) AS w (tenant, sku, on_hand, reserved, held, first_expiry, last_expiry)
		WHERE p.tenant = w.tenant AND p.sku = w.sku AND `+passedFence)
}

type productRows struct {
	stocks            stockRows
	unitPrice, taxBps []int64
	pool              []string
}

func (r *productRows) add(tenant string, product *ledger.Product) {
	r.stocks.add(tenant, product.SKU, product.Stock)
	r.unitPrice = append(r.unitPrice, product.UnitPrice)
	r.taxBps = append(r.taxBps, product.TaxBps)
	r.pool = append(r.pool, product.Pool)
}

func (r *productRows) insert(batch *pgx.Batch) {
	r.stocks.queue(batch, `
		INSERT INTO pdfledger.products (tenant, sku, on_hand, reserved, held, first_expiry, last_expiry, unit_price, tax_bps, pool)
		SELECT tenant, sku, on_hand, reserved, held, first_expiry, last_expiry, unit_price, tax_bps, nullif(pool, '')
		FROM unnest(`+stockArrays+`, $8::bigint[], $9::bigint[], $10::text[])
			AS w (tenant, sku, on_hand, reserved, held, first_expiry, last_expiry, unit_price, tax_bps, pool)
		WHERE `+passedFence, r.unitPrice, r.taxBps, r.pool)
}

func (s *session) loadProducts(batch *pgx.Batch) {
	wanted := gather(s, func(w *Work) ([]string, *ledger.Found[string, ledger.Product]) {
		return w.Needs.Products, &w.rows.Products
	})
	query := queueRows(batch, `
		SELECT p.tenant, `+productColumns+` FROM unnest($1::text[], $2::text[]) AS w (tenant, sku)
		JOIN pdfledger.products p USING (tenant, sku)`, wanted.tenants, wanted.values)
	eachOwned(s, query, productFields, func(work *Work, product *ledger.Product) { work.rows.Products.Put(product.SKU, product) })
}

// Products returns a page of products by SKU, with their stock as of now.
func (s *Store) Products(ctx context.Context, tenant string, now ledger.Time, span ledger.Span[string]) (ledger.Page[ledger.ProductView, string], error) {
	var products []ledger.ProductView
	err := s.query(ctx, tenant, func(batch *pgx.Batch) { queueProducts(batch, tenant, now, span.After, span.Limit+1, &products) })
	return paginate(products, span.Limit, func(p ledger.ProductView) string { return p.SKU }), err
}

func queueProducts(batch *pgx.Batch, tenant string, now ledger.Time, after string, limit int, into *[]ledger.ProductView) {
	collect(batch.Queue(`
		SELECT sku, unit_price, tax_bps, on_hand, reserved, on_hand - reserved, coalesce(pool, '') FROM (
			SELECT p.sku, p.unit_price, p.tax_bps, p.pool, coalesce(s.on_hand, p.on_hand) AS on_hand,
				coalesce(s.reserved, p.reserved) - pdfledger.lapsed(
					pdfledger.stock_owner(p.tenant, p.pool), p.sku, coalesce(s.held, p.held),
					coalesce(s.first_expiry, p.first_expiry), coalesce(s.last_expiry, p.last_expiry),
					greatest($2, (SELECT time FROM pdfledger.tenants WHERE tenant = $1))) AS reserved
			FROM pdfledger.products p
			LEFT JOIN LATERAL (SELECT * FROM pdfledger.pool_stock WHERE pool = p.pool AND sku = p.sku LIMIT 1) s ON true
			WHERE p.tenant = $1 AND p.sku > $3 ORDER BY p.sku LIMIT $4
		) AS page`, tenant, instant(now), after, limit), into, func(p *ledger.ProductView) []any {
		return []any{&p.SKU, &p.UnitPrice, &p.TaxBps, &p.OnHand, &p.Reserved, &p.Available, &p.Pool}
	})
}
