package model

import (
	"cmp"
	"net/http"
	"slices"

	"pdfledger/loadtest/api"
)

// books are a shop's running totals. Their methods return changed copies.
type books struct {
	sales   api.Sales
	refunds api.Refunds
	rates   []api.TaxRate // ascending
}

func plus(a, b api.Amounts) api.Amounts {
	return api.Amounts{Net: a.Net + b.Net, Tax: a.Tax + b.Tax, Total: a.Total + b.Total}
}

func minus(a, b api.Amounts) api.Amounts {
	return api.Amounts{Net: a.Net - b.Net, Tax: a.Tax - b.Tax, Total: a.Total - b.Total}
}

func (b books) withSale(o api.Order) books {
	b.rates = slices.Clone(b.rates)
	b.sales.Orders++
	for _, line := range o.Lines {
		sold := api.Amounts{Net: line.Net, Tax: line.Tax, Total: line.Total}
		b.sales.Quantity += line.Quantity
		b.sales.Gross += line.Gross
		b.sales.Discount += line.Discount
		b.sales.Amounts = plus(b.sales.Amounts, sold)
		b.rates = addToRate(b.rates, line.TaxBPS, sold, api.Amounts{})
	}
	return b
}

func (b books) withRefund(before, after api.Order) books {
	b.rates = slices.Clone(b.rates)
	if before.Status == api.Paid {
		b.refunds.Orders++
	}
	for index, line := range after.Lines {
		returned := minus(refunded(line), refunded(before.Lines[index]))
		b.refunds.Quantity += line.RefundedQuantity - before.Lines[index].RefundedQuantity
		b.refunds.Amounts = plus(b.refunds.Amounts, returned)
		b.rates = addToRate(b.rates, line.TaxBPS, api.Amounts{}, returned)
	}
	return b
}

func addToRate(rates []api.TaxRate, bps int64, sold, returned api.Amounts) []api.TaxRate {
	index, found := slices.BinarySearchFunc(rates, bps, func(rate api.TaxRate, bps int64) int {
		return cmp.Compare(rate.TaxBPS, bps)
	})
	if !found {
		rates = slices.Insert(rates, index, api.TaxRate{TaxBPS: bps})
	}
	rate := &rates[index]
	rate.SalesNet += sold.Net
	rate.SalesTax += sold.Tax
	rate.RefundsNet += returned.Net
	rate.RefundsTax += returned.Tax
	rate.Net, rate.Tax = rate.SalesNet-rate.RefundsNet, rate.SalesTax-rate.RefundsTax
	return rates
}

func (s *Shop) putSettings(next api.Settings) Outcome {
	current := s.present.settings
	currencyIsFixed := current.Currency != "" && s.present.books.sales.Orders > 0
	if (currencyIsFixed && next.Currency != current.Currency) || (s.zoneIsFixed && next.Timezone != current.Timezone) {
		return conflict()
	}
	outcome := answer(http.StatusOK, func() api.Settings { return next })
	outcome.apply = func() { s.present.settings = next }
	return outcome
}

// createReport knows only dates from before the shop opened: a period with an end holds none of its
// trade, and one without holds all of it.
func (s *Shop) createReport(call api.CreateReport, given Given) Outcome {
	id, seen := newID(given, "report_id", s.reports), s.present
	asOf := given.field("as_of_sequence").Int()
	if index := slices.IndexFunc(s.past, func(m moment) bool { return m.sequence == asOf }); index >= 0 {
		seen = s.past[index]
	}
	if call.To != "" {
		seen.books = books{}
	}
	report := api.Encode(api.Report{
		ID: id.String(), Sequence: s.Sequence() + 1, AsOfSequence: seen.sequence, CreatedAt: given.field("created_at").Str,
		From: nullable(call.From), To: nullable(call.To), PeriodComplete: call.To != "", Settings: seen.settings,
		Sales: seen.books.sales, Refunds: seen.books.refunds, TaxRates: seen.books.rates,
		Balance:     minus(seen.books.sales.Amounts, seen.books.refunds.Amounts),
		JournalHash: seen.hash, PDFSHA256: given.field("pdf_sha256").Str,
	})
	return Outcome{Status: http.StatusCreated, Body: func() []byte { return report }, apply: func() {
		s.reports[id] = report
		s.zoneIsFixed = s.zoneIsFixed || call != api.CreateReport{}
	}}
}

func (s *Shop) getReport(call api.GetReport) Outcome {
	report, found := s.reports[parseID(call.ID)]
	if !found {
		return refuse(http.StatusNotFound)
	}
	return Outcome{Status: http.StatusOK, Body: func() []byte { return report }}
}

func nullable(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
