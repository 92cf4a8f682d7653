// Package progress prints a line each second while a long job runs. It must not know the job.
package progress

import (
	"fmt"
	"io"
	"time"
)

const interval = time.Second

// Start prints the elapsed time, the growing count of requests, its present rate and a remark,
// until stop is called. A nil writer prints nothing.
func Start(writer io.Writer, status func() (requests int64, remark string)) (stop func()) {
	if writer == nil {
		return func() {}
	}
	done := make(chan struct{})
	go func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		start := time.Now()
		lastTime, lastCount := start, int64(0)
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				now := time.Now()
				count, remark := status()
				_, _ = fmt.Fprintf(writer, "%6s %10d requests %8.0f/s  %s\n", now.Sub(start).Round(time.Second),
					count, float64(count-lastCount)/now.Sub(lastTime).Seconds(), remark)
				lastTime, lastCount = now, count
			}
		}
	}()
	// The channel has no buffer, so nothing is printed once stop has returned.
	return func() { done <- struct{}{} }
}
