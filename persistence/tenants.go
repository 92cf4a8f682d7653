package persistence

import (
	"github.com/jackc/pgx/v5"

	"pdfledger/internal/ledger"
)

type headRows struct {
	tenant          []string
	token, sequence []int64
	time            []instant
	hash            [][]byte
}

func (r *headRows) add(tenant string, token Token, head *ledger.Head) {
	r.tenant = append(r.tenant, tenant)
	r.token = append(r.token, int64(token))
	r.sequence = append(r.sequence, head.Sequence)
	r.time = append(r.time, instant(head.Time))
	r.hash = append(r.hash, head.Hash[:])
}

// upsert takes the fence's place for tenants that were loaded under their locks.
func (r *headRows) upsert(batch *pgx.Batch) {
	batch.Queue(`SELECT set_config('pdfledger.dropped', '{}', true)`)
	queueRows(batch, `
		INSERT INTO pdfledger.tenants (tenant, token, sequence, time, hash)
		SELECT * FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::timestamptz[], $5::bytea[])
		ON CONFLICT (tenant) DO UPDATE
		SET token = excluded.token, sequence = excluded.sequence, time = excluded.time, hash = excluded.hash`,
		r.tenant, r.token, r.sequence, r.time, r.hash)
}

type profileRows struct {
	tenant, name, currency, timezone, address, taxID []string
	hasSales, hasPeriodReport                        []bool
	longestHoldMs                                    []int64
}

func (r *profileRows) add(tenant string, p ledger.Profile) {
	r.tenant = append(r.tenant, tenant)
	r.name = append(r.name, p.Settings.Name)
	r.currency = append(r.currency, p.Settings.Currency)
	r.timezone = append(r.timezone, p.Settings.Timezone)
	r.address = append(r.address, p.Settings.Address)
	r.taxID = append(r.taxID, p.Settings.TaxID)
	r.hasSales = append(r.hasSales, p.HasSales)
	r.hasPeriodReport = append(r.hasPeriodReport, p.HasPeriodReport)
	r.longestHoldMs = append(r.longestHoldMs, p.LongestHold.Milliseconds())
}

func (r *profileRows) update(batch *pgx.Batch) {
	queueRows(batch, `
		UPDATE pdfledger.tenants t
		SET name = nullif(w.name, ''), currency = nullif(w.currency, ''), timezone = nullif(w.timezone, ''),
			address = nullif(w.address, ''), tax_id = nullif(w.tax_id, ''),
			has_sales = w.has_sales, has_period_report = w.has_period_report, longest_hold_ms = w.longest_hold_ms
		FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::boolean[], $8::boolean[], $9::bigint[])
			AS w (tenant, name, currency, timezone, address, tax_id, has_sales, has_period_report, longest_hold_ms)
		WHERE t.tenant = w.tenant AND `+passedFence,
		r.tenant, r.name, r.currency, r.timezone, r.address, r.taxID, r.hasSales, r.hasPeriodReport, r.longestHoldMs)
}

func (s *session) loadHeads(batch *pgx.Batch, tenants []string) {
	for _, work := range s.works {
		work.Token, work.rows = 0, ledger.Rows{Head: &ledger.Head{}}
	}
	query := batch.Queue(`SELECT t.tenant, `+headColumns+` FROM unnest($1::text[]) AS w (tenant) JOIN pdfledger.tenants t USING (tenant)`, tenants)
	type head struct {
		token Token
		ledger.Head
	}
	eachOwned(s, query, func(h *head) []any { return headFields(&h.token, &h.Head) }, func(work *Work, h *head) {
		work.Token, work.rows.Head = h.token, &h.Head
	})
}
