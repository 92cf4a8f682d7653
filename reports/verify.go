package reports

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"time"

	"pdfledger/internal/ledger"
	"pdfledger/reports/tally"
)

// Verify adds the report's entries up again and reads its stored files back. Its error says
// what no longer matches the report, unless it is persistence.ErrUnavailable.
func (f *Filed) Verify(ctx context.Context) error {
	sums := tally.New(time.UTC) // totals are the same in every zone
	pages := tradePages{f.store, f.tenant, f.Commands}
	if err := pages.eachEntry(ctx, sums.Add); err != nil {
		return err
	}
	recounted := f.Report
	if recounted.Totals = sums.Totals(); !bytes.Equal(encode(recounted), encode(f.Report)) || sums.Entries() != f.Entries {
		return fmt.Errorf("the totals of report %s are not those of commands %d to %d", f.Report.ID, f.Commands.After+1, f.Commands.Last)
	}
	for _, file := range []StoredFile{f.PDF, f.ProductsCSV} {
		hash := sha256.New()
		if _, err := io.Copy(hash, f.ReadStored(ctx, file, 0, file.Size)); err != nil {
			return err
		}
		if got := ledger.Hash(hash.Sum(nil)); got != file.Hash || file.Name == PDF && got != f.Report.PDFHash {
			return fmt.Errorf("%s of report %s does not have the SHA-256 that it was filed with", file.Name, f.Report.ID)
		}
	}
	return nil
}
