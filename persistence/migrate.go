package persistence

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// ErrSchema means that the database's schema does not fit this program, and waiting will not help.
var ErrSchema = errors.New("the database schema does not fit this version of pdfledger")

// Migrate brings the schema up to date. It is one transaction under one transaction-level lock,
// so processes can start together, and behind PgBouncer, where a session's lock would be lost.
func (s *Store) Migrate(ctx context.Context) error {
	return s.withSchema(ctx, func(tx pgx.Tx, version int, pending []string) error {
		for i, name := range pending {
			script, err := migrationFiles.ReadFile(name)
			if err != nil {
				return err
			}
			if version+i == 0 {
				script = append([]byte(`CREATE SCHEMA IF NOT EXISTS pdfledger;
					CREATE TABLE pdfledger.migrations (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now());`), script...)
			}
			if _, err := tx.Exec(ctx, string(script)); err != nil {
				return fmt.Errorf("apply %s: %w", name, err)
			}
			if _, err := tx.Exec(ctx, `INSERT INTO pdfledger.migrations (version) VALUES ($1)`, version+i+1); err != nil {
				return err
			}
		}
		return nil
	})
}

// CheckSchema is [Store.Migrate] for a program that must change nothing.
func (s *Store) CheckSchema(ctx context.Context) error {
	return s.withSchema(ctx, func(_ pgx.Tx, version int, pending []string) error {
		if len(pending) > 0 {
			return fmt.Errorf("%w: it is at version %d, not %d; start the server once to migrate it", ErrSchema, version, version+len(pending))
		}
		return nil
	})
}

func (s *Store) withSchema(ctx context.Context, use func(tx pgx.Tx, version int, pending []string) error) error {
	names, err := fs.Glob(migrationFiles, "migrations/*.sql")
	if err != nil {
		return err
	}
	err = pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		version, err := lockSchema(ctx, tx)
		if err != nil {
			return err
		}
		if version > len(names) {
			return fmt.Errorf("%w: it is at version %d, and this program knows only up to %d; upgrade pdfledger", ErrSchema, version, len(names))
		}
		return use(tx, version, names[version:])
	})
	s.migrated.Store(err == nil)
	return err
}

func lockSchema(ctx context.Context, tx pgx.Tx) (version int, err error) {
	_, err = tx.Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = '3s';
		SELECT pg_advisory_xact_lock(hashtextextended('pdfledger schema', 0))`)
	if err != nil {
		return 0, err
	}
	var exists bool
	err = tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'pdfledger' AND tablename = 'migrations')`).Scan(&exists)
	if err == nil && exists {
		err = tx.QueryRow(ctx, `SELECT max(version) FROM pdfledger.migrations`).Scan(&version)
	}
	return version, err
}
