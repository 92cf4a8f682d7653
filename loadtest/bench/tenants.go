package bench

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strconv"

	"pdfledger/loadtest/api"
)

const defaultManyTenants = 100_000

// manyTenants makes many real tenants, then asks for tenants that do not exist. Its point is the
// server's memory, which it reads from the operator API after each phase.
func (r *run) manyTenants(ctx context.Context) (Table, error) {
	if _, err := r.residentMemory(ctx); err != nil {
		return nil, err
	}
	clients := cmp.Or(r.Clients, flashClients)
	shops := r.newTenants("shop", cmp.Or(r.Tenants, defaultManyTenants), 1)
	touched, err := r.repeat(ctx, fmt.Sprintf("a product and a checkout: tenants %d", len(shops)), clients, len(shops),
		func(w *worker, index int) error {
			if err := w.create(shops[index], product(0, "")); err != nil {
				return err
			}
			return w.checkout(shops[index], 1)
		})
	if err != nil {
		return nil, err
	}
	afterTouching, err := r.residentMemory(ctx)
	if err != nil {
		return nil, err
	}

	flood, err := r.sustain(ctx, "reads and refusals: invented tenants", clients, func(w *worker) error {
		reader, buyer := &tenant{name: randomKey()}, &tenant{name: randomKey(), skus: 1}
		if err := w.expect(http.StatusNotFound, reader, api.GetProduct{SKU: sku(0)}); err != nil {
			return err
		}
		return w.expect(http.StatusNotFound, buyer, buyer.cart(1))
	})
	if err != nil {
		return nil, err
	}
	afterFlood, err := r.residentMemory(ctx)
	if err != nil {
		return nil, err
	}

	table := rates(touched, flood)
	for index, cell := range []string{"server MiB", afterTouching, afterFlood} {
		table[index] = append(table[index], cell)
	}
	return table, nil
}

var residentBytes = regexp.MustCompile(`(?m)^process_resident_memory_bytes (\S+)$`)

func (r *run) residentMemory(ctx context.Context) (mebibytes string, err error) {
	metrics, err := r.client.Operate(ctx, http.MethodGet, "/metrics", nil)
	if err != nil {
		return "", err
	}
	match := residentBytes.FindSubmatch(metrics.Body)
	if match == nil {
		return "", fmt.Errorf("the operator API's /metrics has no process_resident_memory_bytes: %v", metrics)
	}
	size, err := strconv.ParseFloat(string(match[1]), 64)
	return fmt.Sprintf("%.0f", size/(1<<20)), err
}
