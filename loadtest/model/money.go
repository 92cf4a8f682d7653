package model

import (
	"cmp"
	"math/big"
	"slices"

	"pdfledger/loadtest/api"
)

const basisPoints = 10_000

// scale returns the floor and the remainder of a*b/divisor.
func scale(a, b, divisor int64) (floor, remainder int64) {
	product := new(big.Int).Mul(big.NewInt(a), big.NewInt(b))
	quotient, rest := product.QuoRem(product, big.NewInt(divisor), new(big.Int))
	return quotient.Int64(), rest.Int64()
}

// shareDiscount gives each line its floor, and the cents left over to the largest remainders.
// The lines are in SKU order, which a stable sort keeps for ties.
func shareDiscount(lines []api.Line, discount, subtotal int64) {
	remainders, ranking := make([]int64, len(lines)), make([]int, len(lines))
	left := discount
	for index := range lines {
		lines[index].Discount, remainders[index] = scale(discount, lines[index].Gross, subtotal)
		left -= lines[index].Discount
		ranking[index] = index
	}
	slices.SortStableFunc(ranking, func(a, b int) int { return cmp.Compare(remainders[b], remainders[a]) })
	for _, index := range ranking[:left] {
		lines[index].Discount++
	}
}

// tax rounds half to even.
func tax(net, bps int64) int64 {
	cents, remainder := scale(net, bps, basisPoints)
	if 2*remainder > basisPoints || (2*remainder == basisPoints && cents%2 == 1) {
		cents++
	}
	return cents
}

// refunded is the money that has gone back for a line's refunded units.
func refunded(line api.Line) api.Amounts {
	if line.Total == 0 || line.RefundedQuantity == 0 {
		return api.Amounts{}
	}
	total, _ := scale(line.Total, line.RefundedQuantity, line.Quantity)
	taxed, _ := scale(total, line.Tax, line.Total)
	return api.Amounts{Net: total - taxed, Tax: taxed, Total: total}
}

// priced works out all of an order's money afresh. Only its inputs are stored, to keep millions small.
func (o order) priced(id string) api.Order {
	priced := api.Order{
		ID: id, Status: o.status, Revision: o.revision, Sequence: o.sequence,
		Discount: o.discount, Subtotal: o.subtotal(), Lines: make([]api.Line, len(o.lines)),
	}
	for index, line := range o.lines {
		priced.Lines[index] = api.Line{
			SKU: line.product.SKU, Quantity: int64(line.quantity), UnitPrice: line.product.UnitPrice,
			TaxBPS: line.product.TaxBPS, Gross: line.gross(), RefundedQuantity: int64(line.refunded),
		}
	}
	shareDiscount(priced.Lines, o.discount, priced.Subtotal)
	for index := range priced.Lines {
		line := &priced.Lines[index]
		line.Net = line.Gross - line.Discount
		line.Tax = tax(line.Net, line.TaxBPS)
		line.Total = line.Net + line.Tax
		priced.Tax += line.Tax
		priced.Total += line.Total
		priced.RefundedTotal += refunded(*line).Total
	}
	return priced
}
