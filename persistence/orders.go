package persistence

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"pdfledger/internal/ledger"
)

type orderRows struct {
	tenant, status                                []string
	id                                            [][16]byte
	createdSequence, sequence, revision           []int64
	discount, subtotal, tax, total, refundedTotal []int64
	changedAt                                     []instant
	lines                                         [][]byte // nil where they have not changed
}

func (r *orderRows) add(tenant string, change ledger.Change[ledger.Order]) {
	order := change.After
	var lines []byte
	if change.Before == nil || !slices.Equal(change.Before.Lines, order.Lines) {
		lines = order.EncodeLines()
	}
	r.tenant = append(r.tenant, tenant)
	r.id = append(r.id, order.ID)
	r.status = append(r.status, string(order.Status))
	r.createdSequence = append(r.createdSequence, order.CreatedSequence)
	r.sequence = append(r.sequence, order.Sequence)
	r.revision = append(r.revision, order.Revision)
	r.changedAt = append(r.changedAt, instant(order.ChangedAt))
	r.discount = append(r.discount, order.Discount)
	r.subtotal = append(r.subtotal, order.Subtotal)
	r.tax = append(r.tax, order.Tax)
	r.total = append(r.total, order.Total)
	r.refundedTotal = append(r.refundedTotal, order.RefundedTotal)
	r.lines = append(r.lines, lines)
}

const orderArrays = `unnest($1::text[], $2::uuid[], $3::text[], $4::bigint[], $5::bigint[], $6::bigint[], $7::timestamptz[],
		$8::bigint[], $9::bigint[], $10::bigint[], $11::bigint[], $12::bigint[], $13::text[])
	AS w (tenant, order_id, status, created_sequence, sequence, revision, changed_at, discount, subtotal, tax, total, refunded_total, lines)`

func (r *orderRows) queue(batch *pgx.Batch, sql string) {
	queueRows(batch, sql, r.tenant, r.id, r.status, r.createdSequence, r.sequence, r.revision, r.changedAt,
		r.discount, r.subtotal, r.tax, r.total, r.refundedTotal, r.lines)
}

func (r *orderRows) insert(batch *pgx.Batch) {
	r.queue(batch, `
		INSERT INTO pdfledger.orders
			(tenant, order_id, status, created_sequence, sequence, revision, changed_at, discount, subtotal, tax, total, refunded_total, lines)
		SELECT tenant, order_id, status::pdfledger.order_status, created_sequence, sequence, revision, changed_at,
			discount, subtotal, tax, total, refunded_total, lines::json
		FROM `+orderArrays+` WHERE `+passedFence)
}

func (r *orderRows) update(batch *pgx.Batch) {
	r.queue(batch, `
		UPDATE pdfledger.orders o
		SET status = w.status::pdfledger.order_status, sequence = w.sequence, revision = w.revision, changed_at = w.changed_at,
			discount = w.discount, subtotal = w.subtotal, tax = w.tax, total = w.total, refunded_total = w.refunded_total,
			lines = coalesce(w.lines::json, o.lines)
		FROM `+orderArrays+` WHERE o.tenant = w.tenant AND o.order_id = w.order_id AND `+passedFence)
}

func (s *session) loadOrders(batch *pgx.Batch) {
	wanted := gather(s, func(w *Work) ([]uuid.UUID, *ledger.Found[uuid.UUID, ledger.Order]) {
		return w.Needs.Orders, &w.rows.Orders
	})
	query := queueRows(batch, `
		SELECT o.tenant, `+orderColumns+` FROM unnest($1::text[], $2::uuid[]) AS w (tenant, order_id)
		JOIN pdfledger.orders o USING (tenant, order_id)`, wanted.tenants, wanted.values)
	eachOwned(s, query, orderFields, func(work *Work, order *ledger.Order) { work.rows.Orders.Put(order.ID, order) })
}

// Orders returns a page of orders by creation. It merges one run of the index for each wanted status.
func (s *Store) Orders(ctx context.Context, tenant string, filter ledger.OrderFilter, span ledger.Span[int64]) (ledger.Page[ledger.Order, int64], error) {
	statuses := ledger.OrderStatuses
	if filter.Status != "" {
		statuses = []ledger.OrderStatus{filter.Status}
	}
	var changedBefore *time.Time
	if filter.ChangedBefore != nil {
		limit := filter.ChangedBefore.UTC()
		changedBefore = &limit
	}
	var orders []ledger.Order
	err := s.query(ctx, tenant, func(batch *pgx.Batch) {
		// An order that last changed before a time was also created before it, which ends each run.
		collect(batch.Queue(`
			SELECT `+orderColumns+` FROM (
				SELECT run.* FROM unnest($2::text[]) AS wanted (status), LATERAL (
					SELECT * FROM pdfledger.orders
					WHERE tenant = $1 AND status = wanted.status::pdfledger.order_status AND created_sequence > $3
						AND created_sequence <= (SELECT CASE WHEN $4::timestamptz IS NULL THEN `+anySequence+` ELSE pdfledger.sequence_before($1, $4) END)
						AND changed_at < coalesce($4, 'infinity')
					ORDER BY created_sequence LIMIT $5
				) run ORDER BY created_sequence LIMIT $5
			) o`, tenant, statuses, span.After, changedBefore, span.Limit+1), &orders, orderFields)
	})
	return paginate(orders, span.Limit, func(o ledger.Order) int64 { return o.CreatedSequence }), err
}
