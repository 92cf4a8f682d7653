package persistence

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// defaultMaxConnections lets no kind of work starve another: the five lanes, lone sessions, queries and two to spare.
	defaultMaxConnections = 5*laneWorkers + maxLoneSessions + maxQueries + 2

	connectTimeout = 3 * time.Second // for each host of the URL
	pingTimeout    = time.Second
	pingAfterIdle  = time.Second
)

func openPool(url string) (*pgxpool.Pool, error) {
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
	return pool, err
}

func answersPing(ctx context.Context, conn *pgx.Conn) bool {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	return conn.Ping(ctx) == nil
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
