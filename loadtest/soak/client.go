package soak

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"pdfledger/loadtest/api"
	"pdfledger/loadtest/audit"
)

// How often, as one in so many, a command's key is put to the test.
const (
	twinOneIn     = 40
	rivalOneIn    = 3 // of the twins
	rememberOneIn = 100
	keepKeyOneIn  = 4 // of the refusals
)

// client plays one scene after another. After a call that got no answer it sends nothing more, so
// that a scene reads as a plain list of calls.
type client struct {
	*rand.Rand
	market *market
	shop   *shop // of the present scene
	// spareKey is that of a refused command, which must still be free for the scene's next one.
	spareKey string
	err      error
}

func (c *client) oneIn(n int) bool { return c.IntN(n) == 0 }

// between includes both ends.
func (c *client) between(low, high int64) int64 { return low + c.Int64N(high-low+1) }

func pick[T any](c *client, choices []T) T { return choices[c.IntN(len(choices))] }

func (c *client) unique(prefix string) string {
	return prefix + strconv.FormatInt(c.market.serial.Add(1), 36)
}

// reply is an answer, as far as scenes look at it.
type reply struct{ api.Answer }

func (r reply) text(field string) string { return gjson.GetBytes(r.Body, field).Str }

func (r reply) order() api.OrderRef {
	return api.OrderRef{ID: r.text("order_id"), Revision: gjson.GetBytes(r.Body, "revision").Int()}
}

// send makes a call. Now and then a second request races it for its key: the same call, or another.
func (c *client) send(ctx context.Context, call api.Call) reply {
	if c.err != nil {
		return reply{}
	}
	key := c.spareKey
	if c.spareKey = ""; key == "" {
		key = c.unique("key-")
	}
	op := c.prepare(call, key)
	if op.Request.Method == http.MethodGet {
		return c.sendAll(ctx, op)
	}
	op.Remember = c.oneIn(rememberOneIn)
	ops := []audit.Op{op}
	if c.oneIn(twinOneIn) {
		twin := c.respell(c.prepare(call, key))
		if c.oneIn(rivalOneIn) {
			twin = c.prepare(c.cart(), key)
		}
		ops = append(ops, twin)
	}
	answer := c.sendAll(ctx, ops...)
	if answer.Succeeded() && op.Remember {
		c.shop.commands.add(c, keyedCall{key, call})
	} else if !answer.Succeeded() && c.oneIn(keepKeyOneIn) {
		c.spareKey = key
	}
	return answer
}

func (c *client) prepare(call api.Call, key string) audit.Op {
	request := api.Prepare(c.shop.name, key, call)
	request.RequestID = c.unique("request-")
	return audit.Op{Call: call, Exchange: api.Exchange{Request: request}}
}

// respell changes what a fingerprint must ignore: white space, the order of members, a UUID's case.
func (c *client) respell(op audit.Op) audit.Op {
	if _, malformed := op.Call.(api.Malformed); malformed || c.oneIn(2) {
		return op
	}
	body := jsontext.Value(op.Request.Body)
	if body.Format(jsontext.Multiline(true), jsontext.ReorderRawObjects(true)) == nil {
		op.Request.Body = body
	}
	if segments := strings.Split(op.Request.Path, "/"); len(segments) > 2 && segments[1] != "products" {
		segments[2] = strings.ToUpper(segments[2])
		op.Request.Path = strings.Join(segments, "/")
	}
	return op
}

// sendAll sends calls at once, records them for the audit, and returns the answer to the first.
func (c *client) sendAll(ctx context.Context, ops ...audit.Op) reply {
	failures := make([]error, len(ops))
	deliver := func(index int) {
		op := &ops[index]
		if op.Exchange, failures[index] = c.market.soak.client.Insist(ctx, op.Request); failures[index] == nil {
			c.market.record(*op)
			c.market.soak.count(op.Call, op.Exchange)
		}
	}
	var others sync.WaitGroup
	for index := 1; index < len(ops); index++ {
		others.Add(1)
		go func() {
			defer others.Done()
			deliver(index)
		}()
	}
	deliver(0)
	others.Wait()
	c.err = errors.Join(c.err, errors.Join(failures...))
	return reply{ops[0].Answer}
}
