package persistence

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"pdfledger/internal/ledger"
)

// maxClockLead is how far a committed time may be ahead of the database's clock.
// Time never runs backwards, so one wrong clock would otherwise misdate the books for good.
const maxClockLead = 10 * time.Second

// A Token names one state of a tenant. Every write replaces it with a random one: a counter could
// repeat after a failover loses commits. A tenant with no row has the zero token.
type Token int64

func newToken() Token { return Token(1 + rand.Int64N(math.MaxInt64)) }

// A Batch is a tenant's requests, decided from a cache.
type Batch struct {
	Tenant  string
	Token   Token    // the state that the cache shows; Commit advances it
	Keys    []string // of every command, refused ones too; the decision took them all for unused
	Changes *ledger.Changes

	ticket
}

// Commit stores a batch if its token is current and its keys are unused, and else answers [ErrFenced].
// A batch with no changes is only checked, takes no lock and waits for no write.
func (s *Store) Commit(batch *Batch) error {
	if batch.Changes.None() {
		return s.checks.ride(batch, batch.Tenant, len(batch.Keys))
	}
	return s.commits.ride(batch, batch.Tenant, len(batch.Keys))
}

// tenantLock is the advisory lock of the row's tenant. Whoever writes for a tenant holds it.
const tenantLock = `hashtextextended('pdfledger tenant ' || tenant, 0)`

// tenantsWithUsedKeys takes tenants and keys as $1 and $2.
const tenantsWithUsedKeys = `
	SELECT k.tenant FROM unnest($1::text[], $2::text[]) AS k (tenant, key)
	WHERE (SELECT true FROM pdfledger.journal j WHERE j.tenant = k.tenant AND j.key = k.key)`

// The fence advances the heads of the tenants that pass, and notes the others for the writes that follow.
//
// The statement's snapshot is older than its locks. That is safe because the row lock rechecks the
// token on the newest row, and whoever used a key since the snapshot has changed the token too.
const fence = `
	WITH locked AS MATERIALIZED (
		SELECT * FROM unnest($3::text[], $4::bigint[], $5::bigint[], $6::timestamptz[], $7::bytea[], $8::bigint[])
			AS b (tenant, token, sequence, time, hash, expected_token)
		WHERE pg_try_advisory_xact_lock(` + tenantLock + `)
	), passed AS (
		UPDATE pdfledger.tenants t SET token = b.token, sequence = b.sequence, time = b.time, hash = b.hash
		FROM locked b, LATERAL (
			SELECT ctid FROM pdfledger.tenants WHERE tenant = b.tenant AND token = b.expected_token FOR NO KEY UPDATE SKIP LOCKED
		) AS current
		WHERE t.ctid = current.ctid AND b.time <= now() + $9::interval AND b.tenant <> ALL (ARRAY(` + tenantsWithUsedKeys + `))
		RETURNING t.tenant
	)
	SELECT set_config('pdfledger.dropped', ARRAY(SELECT unnest($3) EXCEPT SELECT tenant FROM passed)::text, true)::text[]`

func (s *Store) commitGroup(group []*Batch) error {
	var (
		writes   writes
		keys     pairs[string]
		expected []int64
	)
	for _, b := range group {
		keys.add(b.Tenant, b.Keys)
		expected = append(expected, int64(b.Token))
		b.Token = writes.add(b.Tenant, b.Changes)
	}
	h := &writes.heads
	batch := begin(readCommitted)
	fenceOut(group, batch.Queue(fence, keys.tenants, keys.values, h.tenant, h.token, h.sequence, h.time, h.hash, expected, maxClockLead))
	writes.queue(batch)
	return s.sendOnce(context.Background(), batch)
}

const check = `
	SELECT ARRAY(
		SELECT b.tenant FROM unnest($3::text[], $4::bigint[]) AS b (tenant, token)
		WHERE b.token <> coalesce((SELECT t.token FROM pdfledger.tenants t WHERE t.tenant = b.tenant), 0)
		UNION ALL ` + tenantsWithUsedKeys + `)`

func (s *Store) checkGroup(group []*Batch) error {
	var (
		keys   pairs[string]
		tokens pairs[int64]
	)
	for _, b := range group {
		keys.add(b.Tenant, b.Keys)
		tokens.add(b.Tenant, []int64{int64(b.Token)})
	}
	batch := begin(readCommitted)
	fenceOut(group, batch.Queue(check, keys.tenants, keys.values, tokens.tenants, tokens.values))
	return s.sendOnce(context.Background(), batch)
}

// fenceOut fails the batches of the tenants that the query returns.
func fenceOut(group []*Batch, query *pgx.QueuedQuery) {
	query.QueryRow(func(row pgx.Row) error {
		var dropped []string
		err := row.Scan(&dropped)
		for _, b := range group {
			if slices.Contains(dropped, b.Tenant) {
				b.err = ErrFenced
			}
		}
		return err
	})
}

// pairs is a column of values beside a column of their tenants.
type pairs[T any] struct {
	tenants []string
	values  []T
}

func (p *pairs[T]) add(tenant string, values []T) {
	for range values {
		p.tenants = append(p.tenants, tenant)
	}
	p.values = append(p.values, values...)
}
