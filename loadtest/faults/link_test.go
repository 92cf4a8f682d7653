package faults

import (
	"bytes"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"
)

// A link is the network between the servers and one PostgreSQL.
type link struct {
	*toxiproxy.Proxy
	weather
}

// weather is what a link does to the bytes that cross it. It changes while connections are open.
// Toxiproxy's own way to do that, adding and removing toxics, has data races.
type weather struct {
	latency       atomic.Int64 // a time.Duration, each way
	deaf, mute    atomic.Bool  // nothing reaches PostgreSQL, or comes from it: not even the end of a connection
	commitsToLose atomic.Int64 // replies to drop, with their connections
	tearNextWrite atomic.Bool  // only the start of a transaction arrives, and then nothing ever again
}

func (w *weather) silence(silent bool) {
	w.deaf.Store(silent)
	w.mute.Store(silent)
}

func init() { toxics.Register("weather", new(weatherToxic)) }

func newLink(t testing.TB, upstream string) *link {
	host := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	l := &link{Proxy: toxiproxy.NewProxy(host, upstream, freeAddress(t), upstream)}
	for direction, blocked := range map[string]*atomic.Bool{"upstream": &l.deaf, "downstream": &l.mute} {
		added, err := l.Toxics.AddToxicJson(strings.NewReader(`{"type":"weather","stream":"` + direction + `"}`))
		require.NoError(t, err)
		*added.Toxic.(*weatherToxic) = weatherToxic{&l.weather, blocked}
	}
	require.NoError(t, l.Start())
	t.Cleanup(func() {
		l.silence(false)
		l.Stop()
	})
	return l
}

// committedWrite matches PostgreSQL's reply to a transaction that inserted rows and committed.
var committedWrite = regexp.MustCompile(`(?s)INSERT 0 [1-9].*\x0bCOMMIT\x00`)

// tornBytes reaches back past the last messages of a transaction, into its COMMIT.
const tornBytes = 40

type weatherToxic struct {
	*weather
	blocked *atomic.Bool
}

func (w *weatherToxic) Pipe(stub *toxics.ToxicStub) {
	for {
		chunk := <-stub.Input
		for w.blocked.Load() {
			time.Sleep(pollInterval)
		}
		if chunk == nil || w.commitsToLose.Load() > 0 && committedWrite.Match(chunk.Data) && w.commitsToLose.Add(-1) >= 0 {
			stub.Close()
			return
		}
		if w.blocked == &w.deaf && w.tearNextWrite.Load() && bytes.Contains(chunk.Data, []byte(`{"order_id":`)) && w.tearNextWrite.Swap(false) {
			chunk.Data = chunk.Data[:len(chunk.Data)-tornBytes]
			stub.Output <- chunk
			for range stub.Input { //nolint:revive // the rest is discarded
			}
			return
		}
		time.Sleep(time.Until(chunk.Timestamp.Add(time.Duration(w.latency.Load()))))
		stub.Output <- chunk
	}
}
