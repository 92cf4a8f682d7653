package httpapi

import (
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/valyala/fasthttp"

	"pdfledger/httpapi/problem"
	"pdfledger/httpapi/query"
	"pdfledger/internal/ledger"
)

const (
	headerTenant    = "X-Tenant-ID"
	headerRequestID = "X-Request-ID"
	headerKey       = "Idempotency-Key"
	headerIfMatch   = "If-Match"

	// maxDiscardedBytes is how much of an oversized body is read and thrown away, so that a client
	// which writes before it reads gets the 413 and not a reset.
	maxDiscardedBytes = 16 << 20
)

// A call is one request in progress. Its RequestCtx is recycled, so it must not serve as a context.
type call struct {
	*fasthttp.RequestCtx
	target    string // the id or SKU in the path
	body      []byte
	bodyErr   error
	tenant    string
	requestID string
	key       string
	ifMatch   int64
}

// readBody runs for every route, or an unread body would be taken for the connection's next request.
func (c *call) readBody() {
	stream, length := c.RequestBodyStream(), c.Request.Header.ContentLength()
	var err error
	switch {
	case stream == nil:
	case length >= 0 && length <= ledger.MaxBodyBytes:
		c.body = make([]byte, length)
		_, err = io.ReadFull(stream, c.body)
	default:
		c.body, err = io.ReadAll(io.LimitReader(stream, ledger.MaxBodyBytes+1))
	}
	switch {
	case len(c.body) > ledger.MaxBodyBytes:
		_, _ = io.CopyN(io.Discard, stream, maxDiscardedBytes) // the answer is the same however this ends
		c.bodyErr = problem.ErrTooLarge
	case err != nil:
		c.bodyErr = problem.ErrBodyCutOff
	default:
		return
	}
	c.SetConnectionClose()
}

// noteRequestID lets even a refusal echo and log a well-formed id.
func (c *call) noteRequestID() {
	if id := string(c.Request.Header.Peek(headerRequestID)); ledger.KeyFormat.Accepts(id) {
		c.requestID = id
	}
}

// forTenant checks the headers that every tenant route shares.
func forTenant(serve func(*call) error) func(*call) error {
	return func(c *call) error {
		if err := c.readHeaders(); err != nil {
			return err
		}
		return serve(c)
	}
}

func (c *call) readHeaders() error {
	isCommand := !c.IsGet()
	for _, header := range [...]struct {
		name     string
		format   ledger.Format
		required bool
		into     *string
	}{
		{headerTenant, ledger.NameFormat, true, &c.tenant},
		{headerRequestID, ledger.KeyFormat, isCommand, &c.requestID},
		{headerKey, ledger.KeyFormat, isCommand, &c.key},
	} {
		text, present, err := c.header(header.name)
		switch {
		case err != nil:
			return err
		case !header.required:
			continue
		case !present:
			return ledger.Refuse(ledger.CodeInvalid, "the %s header is required", header.name)
		case !header.format.Accepts(text):
			return ledger.Refuse(ledger.CodeInvalid, "the %s header must be %s", header.name, header.format.Rule)
		}
		*header.into = text
	}
	text, present, err := c.header(headerIfMatch)
	if err == nil && present && isCommand {
		c.ifMatch, err = ledger.ParseIfMatch(text)
	}
	return err
}

func (c *call) header(name string) (text string, present bool, err error) {
	switch values := c.Request.Header.PeekAll(name); len(values) {
	case 0:
		return "", false, nil
	case 1:
		return string(values[0]), true, nil
	default:
		return "", true, ledger.Refuse(ledger.CodeInvalid, "the %s header must be sent once", name)
	}
}

func (c *call) query() *query.Query { return query.Parse(string(c.URI().QueryString())) }

func respondJSON[T any](c *call, value T) error {
	body, err := json.Marshal(value)
	if err == nil {
		respond(c.RequestCtx, http.StatusOK, body)
	}
	return err
}
