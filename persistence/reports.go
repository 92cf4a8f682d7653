package persistence

import (
	"context"

	"github.com/jackc/pgx/v5"

	"pdfledger/internal/ledger"
)

type reportRows struct {
	tenant   []string
	id       [][16]byte
	sequence []int64
}

func (r *reportRows) add(tenant string, report ledger.FiledReport) {
	r.tenant = append(r.tenant, tenant)
	r.id = append(r.id, report.ID)
	r.sequence = append(r.sequence, report.Sequence)
}

// insert needs no fence: a report commits alone, under its tenant's lock.
func (r *reportRows) insert(batch *pgx.Batch) {
	queueRows(batch, `
		INSERT INTO pdfledger.reports (tenant, report_id, sequence) SELECT * FROM unnest($1::text[], $2::uuid[], $3::bigint[])`,
		r.tenant, r.id, r.sequence)
}

// Reports returns a page of the records that made reports. Each one's response is its report.
func (s *Store) Reports(ctx context.Context, tenant string, span ledger.Span[int64]) (ledger.Page[ledger.Record, int64], error) {
	var records []ledger.Record
	err := s.query(ctx, tenant, func(batch *pgx.Batch) {
		collect(batch.Queue(`
			SELECT `+recordColumns+` FROM pdfledger.journal j WHERE j.tenant = $1 AND j.sequence = ANY (ARRAY(
				SELECT sequence FROM pdfledger.reports WHERE tenant = $1 AND sequence > $2 ORDER BY sequence LIMIT $3))
			ORDER BY j.sequence`, tenant, span.After, span.Limit+1), &records, recordFields)
	})
	return paginate(records, span.Limit, func(r ledger.Record) int64 { return r.Sequence }), err
}
