package testserver

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pdfledger/internal/ledger"
)

// A Client sends requests as one tenant, or as the operator. Sending is safe on any goroutine.
type Client struct {
	server *Server
	url    string
	tenant string
	t      testing.TB
}

// Tenant returns a client of the tenant API.
func (s *Server) Tenant(name string) Client { return Client{s, s.URL, name, s.t} }

// Operator returns a client of the operator API.
func (s *Server) Operator() Client { return Client{s, s.OpsURL, "", s.t} }

// In returns a client whose failures belong to a subtest.
func (c Client) In(t testing.TB) Client {
	c.t = t
	return c
}

// A Header changes a request's default headers.
type Header func(*http.Request)

// With sets a header to the values. With none, it removes the header.
func With(name string, values ...string) Header {
	return func(r *http.Request) { r.Header[http.CanonicalHeaderKey(name)] = values }
}

// Key replaces the fresh Idempotency-Key that every command gets.
func Key(key string) Header { return With("Idempotency-Key", key) }

// IfMatch names a revision.
func IfMatch(revision int64) Header { return With("If-Match", fmt.Sprintf(`"%d"`, revision)) }

func (c Client) Get(path string, headers ...Header) Response {
	return c.Do(http.MethodGet, path, "", headers...)
}

func (c Client) Post(path, body string, headers ...Header) Response {
	return c.Do(http.MethodPost, path, body, headers...)
}

func (c Client) Put(path, body string, headers ...Header) Response {
	return c.Do(http.MethodPut, path, body, headers...)
}

// Do sends a request. If it gets no answer, the test fails and the status is 0.
func (c Client) Do(method, path, body string, headers ...Header) Response {
	t := c.t
	request, err := http.NewRequest(method, c.url+path, strings.NewReader(body))
	if !assert.NoError(t, err) {
		return Response{t: t}
	}
	if c.tenant != "" {
		request.Header.Set("X-Tenant-ID", c.tenant)
	}
	if method != http.MethodGet {
		request.Header.Set("X-Request-ID", "test")
		request.Header.Set("Idempotency-Key", uuid.NewString())
	}
	for _, header := range headers {
		header(request)
	}
	response, err := c.server.http.Do(request)
	if !assert.NoError(t, err) {
		return Response{t: t}
	}
	return receive(t, response)
}

func receive(t testing.TB, response *http.Response) Response {
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	assert.NoError(t, err)
	return Response{Status: response.StatusCode, Header: response.Header, Body: string(answer), t: t}
}

// A Response is a whole answer. Its methods stop the test, so call them on the test's goroutine.
type Response struct {
	Status int
	Header http.Header
	Body   string

	t testing.TB
}

// Expect requires a status.
func (r Response) Expect(status int) Response {
	r.t.Helper()
	require.Equal(r.t, status, r.Status, "%.500s", r.Body)
	return r
}

var errorCodes = map[int]string{
	http.StatusBadRequest:            "validation_error",
	http.StatusUnauthorized:          "unauthorized",
	http.StatusForbidden:             "forbidden",
	http.StatusNotFound:              "not_found",
	http.StatusConflict:              "conflict",
	http.StatusPreconditionFailed:    "precondition_failed",
	http.StatusRequestEntityTooLarge: "payload_too_large",
	http.StatusUnprocessableEntity:   "unprocessable",
	http.StatusPreconditionRequired:  "precondition_required",
	http.StatusTooManyRequests:       "too_many_requests",
	http.StatusInternalServerError:   "internal",
	http.StatusServiceUnavailable:    "unavailable",
}

// ExpectError requires an error in the API's one shape, whose message has each of the words.
func (r Response) ExpectError(status int, words ...string) Response {
	r.t.Helper()
	var document struct {
		Error struct {
			Code    string `json:"code"`
			Message string `json:"message"`
		} `json:"error"`
	}
	require.NoError(r.t, json.Unmarshal([]byte(r.Expect(status).Body), &document, json.RejectUnknownMembers(true)), r.Body)
	require.Equal(r.t, "application/json", r.Header.Get("Content-Type"))
	require.Equal(r.t, errorCodes[status], document.Error.Code)
	require.NotEmpty(r.t, document.Error.Message)
	for _, word := range words {
		require.Contains(r.t, document.Error.Message, word)
	}
	require.Equal(r.t, status == http.StatusConflict, r.Header.Get("Error-Reason") != "", "Error-Reason belongs to a 409")
	retryable := status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable
	require.Equal(r.t, retryable, r.Header.Get("Retry-After") != "", "Retry-After belongs to a 429 or a 503")
	return r
}

// ExpectConflict requires a 409 with a reason, whose message has each of the words.
func (r Response) ExpectConflict(reason ledger.Reason, words ...string) Response {
	r.t.Helper()
	require.Equal(r.t, string(reason), r.ExpectError(http.StatusConflict, words...).Header.Get("Error-Reason"), r.Body)
	return r
}

// Decode reads a response's JSON.
func Decode[T any](r Response) (value T) {
	r.t.Helper()
	require.NoError(r.t, json.Unmarshal([]byte(r.Body), &value), "%.500s", r.Body)
	return value
}

// AddProduct creates a product, in a pool if one is named.
func (c Client) AddProduct(sku string, unitPrice, taxBps, stock int64, pool ...string) ledger.ProductView {
	c.t.Helper()
	body := fmt.Sprintf(`{"sku":%q,"unit_price":%d,"tax_bps":%d,"stock":%d`, sku, unitPrice, taxBps, stock)
	if name := cmp.Or(pool...); name != "" {
		body += fmt.Sprintf(`,"pool":%q`, name)
	}
	return Decode[ledger.ProductView](c.Post("/products", body+"}").Expect(http.StatusCreated))
}

// Product reads a product.
func (c Client) Product(sku string) ledger.ProductView {
	c.t.Helper()
	return Decode[ledger.ProductView](c.Get("/products/" + sku).Expect(http.StatusOK))
}

// An Item is a SKU and a quantity.
type Item struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"quantity"`
}

// Of is short for an item.
func Of(quantity int64, sku string) Item { return Item{sku, quantity} }

// Items is the JSON array of some items.
func Items(items ...Item) string {
	encoded, _ := json.Marshal(items) // strings and integers cannot fail
	return string(encoded)
}

// Draft creates an order with no discount.
func (c Client) Draft(items ...Item) ledger.Order {
	c.t.Helper()
	return Decode[ledger.Order](c.Post("/orders", `{"items":`+Items(items...)+`,"discount":0}`).Expect(http.StatusCreated))
}

// Act sends an action on an order, at the revision that the order has.
func (c Client) Act(order ledger.Order, action, body string, headers ...Header) Response {
	return c.Post("/orders/"+order.ID.String()+"/"+action, body, append([]Header{IfMatch(order.Revision)}, headers...)...)
}

// Advance takes an order through actions that have no body.
func (c Client) Advance(order ledger.Order, actions ...string) ledger.Order {
	c.t.Helper()
	for _, action := range actions {
		order = Decode[ledger.Order](c.Act(order, action, "{}").Expect(http.StatusOK))
	}
	return order
}

// Sell creates, confirms and pays an order.
func (c Client) Sell(items ...Item) ledger.Order {
	c.t.Helper()
	return c.Advance(c.Draft(items...), "confirm", "pay")
}

// Refund refunds some items of an order.
func (c Client) Refund(order ledger.Order, items ...Item) ledger.Order {
	c.t.Helper()
	return Decode[ledger.Order](c.Act(order, "refund", `{"items":`+Items(items...)+`}`).Expect(http.StatusOK))
}

// Hold places a hold.
func (c Client) Hold(quantity int64, sku string) ledger.Hold {
	c.t.Helper()
	return Decode[ledger.Hold](c.Post("/reservations", fmt.Sprintf(`{"sku":%q,"quantity":%d}`, sku, quantity)).Expect(http.StatusCreated))
}

// Sequence reads /state.
func (c Client) Sequence() int64 {
	c.t.Helper()
	return Decode[struct {
		Sequence int64 `json:"sequence"`
	}](c.Get("/state").Expect(http.StatusOK)).Sequence
}

// SetPool sets a pool's members, as the operator.
func (s *Server) SetPool(pool string, tenants ...string) Response {
	members, _ := json.Marshal(tenants) // strings cannot fail
	return s.Operator().Put("/pools/"+pool, `{"tenants":`+string(members)+`}`)
}
