// Package persistence owns all SQL: the schema, the locks, group commit and every query.
//
// A batch reaches the database in one of two ways. [Store.Commit] takes one that was decided from
// a cache, and stores it in one round trip if the cache was current. [Store.Run] loads, has the
// caller decide, and stores, in one transaction. Both merge many tenants into that transaction.
// The package knows nothing of HTTP or actors.
package persistence

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"pdfledger/internal/metrics"
)

const (
	// maxLoneSessions bounds the connections that tenants stuck on locks can take.
	maxLoneSessions = 8
	// defaultMaxConnections lets no kind of work starve another: the five lanes, lone sessions, queries and two to spare.
	defaultMaxConnections = 5*laneWorkers + maxLoneSessions + maxQueries + 2

	connectTimeout = 3 * time.Second // for each host of the URL
	pingTimeout    = time.Second
	pingAfterIdle  = time.Second
)

// A Store is one process's access to the database.
type Store struct {
	pool     *pgxpool.Pool
	metrics  *metrics.Set
	migrated atomic.Bool
	// lastSweep is when abandoned transactions were last looked for.
	lastSweep atomic.Pointer[time.Time]
	poolPace  poolPace

	commits, checks  *lane[*Batch]
	snapshots, locks *lane[*Work]
	pooled           *lane[*Work] // as locks, so that nobody else waits for pool rows
	loneSessions     *semaphore.Weighted
	queries          *queryLimiter
	feed             *feed
	probes           singleflight.Group
}

// Open checks the URL but does not connect. The store answers [ErrUnavailable] until [Store.Migrate]
// or [Store.CheckSchema] has succeeded.
func Open(url string, measured *metrics.Set) (*Store, error) {
	config, err := poolConfig(url)
	if err != nil {
		return nil, err
	}
	var pool *pgxpool.Pool
	config.ShouldPing = func(ctx context.Context, idle pgxpool.ShouldPingParams) bool {
		if idle.IdleDuration < pingAfterIdle || answersPing(ctx, idle.Conn) {
			return false
		}
		pool.Reset() // else each idle connection to a silent host would cost a timeout of its own
		return true  // the pool's own ping then discards this one
	}
	pool, err = pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, err
	}
	s := &Store{pool: pool, metrics: measured, loneSessions: semaphore.NewWeighted(maxLoneSessions), queries: newQueryLimiter()}
	s.commits = startLane("commit", measured, s.commitGroup)
	s.checks = startLane("check", measured, s.checkGroup)
	s.snapshots = startLane("snapshot", measured, func(group []*Work) error { return s.runSession(group, Snapshot) })
	s.locks = startLane("locked", measured, func(group []*Work) error { return s.runSession(group, Locked) })
	s.pooled = startLane("pooled", measured, s.locks.run)
	s.feed = startFeed(s)
	measured.Gauge("pool_connections", "Open database connections.", func() int { return int(pool.Stat().TotalConns()) })
	measured.Gauge("pool_connections_in_use", "Database connections in use.", func() int { return int(pool.Stat().AcquiredConns()) })
	measured.Gauge("pool_connections_limit", "The most database connections allowed.", func() int { return int(config.MaxConns) })
	return s, nil
}

func answersPing(ctx context.Context, conn *pgx.Conn) bool {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	return conn.Ping(ctx) == nil
}

// Close waits for transactions in flight. Later calls on the store answer [ErrUnavailable].
func (s *Store) Close() {
	s.feed.stop()
	s.commits.stop()
	s.checks.stop()
	s.snapshots.stop()
	s.locks.stop()
	s.pooled.stop()
	s.pool.Close()
}

// IsLocal reports whether the database is on this machine.
func (s *Store) IsLocal() bool {
	host := s.pool.Config().ConnConfig.Host
	return strings.HasPrefix(host, "/") || host == "localhost" || net.ParseIP(host).IsLoopback()
}

// Ready reports whether the database would take a command now.
// Callers share one probe, so that a flood of them takes one connection.
func (s *Store) Ready(ctx context.Context) error {
	_, err, _ := s.probes.Do("", func() (any, error) {
		batch := begin(readCommitted)
		batch.Queue(`SELECT FROM pdfledger.tenants LIMIT 0`)
		return nil, s.sendOnce(context.WithoutCancel(ctx), batch)
	})
	if err != nil && !errors.Is(err, ErrUnavailable) {
		err = fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return err
}

func poolConfig(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The driver's message can quote the password.
		return nil, errors.New("the database URL is not valid: check its form and its parameters, and percent-encode the password")
	}
	connection := config.ConnConfig
	if connection.DefaultQueryExecMode == pgx.QueryExecModeSimpleProtocol || connection.DefaultQueryExecMode == pgx.QueryExecModeExec {
		return nil, errors.New("the database URL's default_query_exec_mode must be cache_statement, or cache_describe behind PgBouncer")
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultMaxConnections
	}
	if connection.ValidateConnect == nil {
		connection.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	if connection.ConnectTimeout == 0 {
		connection.ConnectTimeout = connectTimeout
	}
	if connection.RuntimeParams["application_name"] == "" {
		connection.RuntimeParams["application_name"] = "pdfledger"
	}
	config.PingTimeout = pingTimeout
	var primary lastPrimary
	config.BeforeConnect = func(ctx context.Context, connection *pgx.ConnConfig) error {
		primary.prefer(connection)
		return forbidCancelRequests(ctx, connection)
	}
	config.AfterConnect = registerArrayCodecs
	return config, nil
}

// forbidCancelRequests keeps the driver from dialling again to cancel what a broken connection was
// running. A cancelled COMMIT stops waiting for the standby and becomes visible, so that a retry
// would report as durable a command that a failover can still lose.
func forbidCancelRequests(_ context.Context, config *pgx.ConnConfig) error {
	var connected atomic.Bool
	dial := config.DialFunc
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		if connected.Load() {
			return nil, errors.ErrUnsupported
		}
		return dial(ctx, network, address)
	}
	config.AfterConnect = func(context.Context, *pgconn.PgConn) error {
		connected.Store(true)
		return nil
	}
	return nil
}
