package actors

import "sync"

const (
	maxIdleRunners = 256
	// messagesPerTurn is how many messages an actor takes before it lets other goroutines run.
	messagesPerTurn = 2 * maxBatch
)

// runners is a Proto.Actor dispatcher that reuses goroutines. The library's own starts one each
// time a mailbox fills, and growing its stack costs a quiet tenant's command more than its rules do.
type runners struct {
	mu     sync.Mutex
	idle   []chan func() // the last is the warmest
	closed bool
}

func (*runners) Throughput() int { return messagesPerTurn }

func (r *runners) Schedule(task func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := len(r.idle) - 1; last >= 0 {
		r.idle[last] <- task
		r.idle = r.idle[:last]
	} else {
		go r.run(task)
	}
}

func (r *runners) run(task func()) {
	for next := make(chan func(), 1); task != nil; task = <-next {
		task()
		r.rest(next)
	}
}

func (r *runners) rest(next chan func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed || len(r.idle) == maxIdleRunners {
		close(next)
	} else {
		r.idle = append(r.idle, next)
	}
}

func (r *runners) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, next := range r.idle {
		close(next)
	}
	r.idle, r.closed = nil, true
}
