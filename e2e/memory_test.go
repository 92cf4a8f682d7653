package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pdfledger/actors"
	"pdfledger/internal/ledger"
	"pdfledger/internal/service"
	"pdfledger/internal/testserver"
)

func TestAnIdleActorStopsAndItsSuccessorCarriesOn(t *testing.T) {
	server := start(t, func(o *service.Options) { o.ActorIdle = 20 * time.Millisecond })
	shop := stockedShop(server, "shop")
	order := shop.Draft(testserver.Of(3, "A"))
	for _, action := range []string{"confirm", "pay"} {
		awaitGauge(t, server, "actors", 0)
		require.Zero(t, gauge(t, server, "cached_bytes"))
		order = shop.Advance(order, action)
	}
	requireStock(t, shop, "A", 7, 0)
}

func TestInventedTenantsPushOutEachOtherAndNotRealOnes(t *testing.T) {
	const limit = 8
	server := start(t, withLimits(func(l *actors.Limits) { l.Actors = limit }))
	stockedShop(server, "real")
	forbidWrites(t, server)
	for i := range 10 * limit {
		server.Tenant(fmt.Sprint("invented-", i)).Post("/orders", basketOfA).ExpectError(http.StatusNotFound)
	}
	require.Equal(t, limit, gauge(t, server, "actors"))
	server.Operator().Get("/actors/real").Expect(http.StatusOK)
}

func TestCachesStayWithinTheirLimitAndAnswersStayRight(t *testing.T) {
	const limitBytes = 4 << 10
	server := start(t, withLimits(func(l *actors.Limits) { l.CachedBytes = limitBytes }))
	shops := []testserver.Client{stockedShop(server, "large"), stockedShop(server, "small"), stockedShop(server, "tiny")}
	require.Positive(t, gauge(t, server, "cached_bytes"))
	for i, shop := range shops {
		var orders []ledger.Order
		for range 32 >> (2 * i) {
			orders = append(orders, shop.Draft(testserver.Of(1, "A")))
			require.LessOrEqual(t, gauge(t, server, "cached_bytes"), limitBytes)
		}
		for _, order := range orders {
			require.Equal(t, order, orderIn(shop.Get(pathOfOrder(order))))
		}
	}
}
