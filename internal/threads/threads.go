// Package threads decides how many cores run Go code. It knows nothing of what they run.
//
// Beside its database, the server is faster on half the cores: on all of them, its idle threads
// look for work and wake each other while PostgreSQL, which every request awaits, queues for a core.
package threads

import (
	"runtime"
	"sync"
)

var limit struct {
	sync.Mutex
	usual, most, borrowed int
}

// ShareWithDatabase leaves half the cores to PostgreSQL, for the rest of the process's life.
func ShareWithDatabase() {
	limit.Lock()
	defer limit.Unlock()
	limit.most = runtime.GOMAXPROCS(0)
	limit.usual = (limit.most + 1) / 2
	runtime.GOMAXPROCS(limit.usual)
}

// Borrow takes a core back for a long computation, so that requests do not queue behind it.
func Borrow() (giveBack func()) {
	adjust(+1)
	return sync.OnceFunc(func() { adjust(-1) })
}

func adjust(by int) {
	limit.Lock()
	defer limit.Unlock()
	limit.borrowed += by
	runtime.GOMAXPROCS(min(limit.usual+limit.borrowed, limit.most)) // 0, which changes nothing, unless cores are shared
}
