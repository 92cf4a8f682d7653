package api

import (
	"fmt"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"
)

// Call is a request as typed values. Its JSON encoding is the request's body.
type Call interface {
	// Request returns the method, the path and If-Match.
	Request() Request
}

// Prepare completes a call's request. The key, which a read ignores, is also the request id.
func Prepare(tenant, key string, call Call) Request {
	request := call.Request()
	request.Tenant = tenant
	if request.Method != http.MethodGet {
		request.Key, request.RequestID = key, key
		if request.Body == nil {
			request.Body = Encode(call)
		}
	}
	return request
}

// Encode returns the JSON of one of this package's types, which cannot fail to encode.
func Encode[T any](value T) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("encoding %T: %v", value, err))
	}
	return encoded
}

// OrderRef names an order at a revision. Revision 0 leaves If-Match out.
type OrderRef struct {
	ID       string `json:"-"`
	Revision int64  `json:"-"`
}

func (r OrderRef) request(method, action string) Request {
	request := Request{Method: method, Path: "/orders/" + r.ID + action}
	if r.Revision > 0 {
		request.IfMatch = `"` + strconv.FormatInt(r.Revision, 10) + `"`
	}
	return request
}

// Item is one line of an order or of a refund.
type Item struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"quantity"`
}

// The commands.
type (
	// CreateProduct is POST /products.
	CreateProduct struct {
		SKU       string `json:"sku"`
		UnitPrice int64  `json:"unit_price"`
		TaxBPS    int64  `json:"tax_bps"`
		Stock     int64  `json:"stock"`
		Pool      string `json:"pool,omitzero"`
	}
	// AdjustStock is POST /products/{sku}/adjustments.
	AdjustStock struct {
		SKU    string `json:"-"`
		Delta  int64  `json:"delta"`
		Reason string `json:"reason"`
	}
	// CreateOrder is POST /orders.
	CreateOrder struct {
		Items    []Item `json:"items"`
		Discount int64  `json:"discount"`
	}
	// ReplaceOrder is PUT /orders/{id}.
	ReplaceOrder struct {
		Order    OrderRef `json:"-"`
		Items    []Item   `json:"items"`
		Discount int64    `json:"discount"`
	}
	// ConfirmOrder is POST /orders/{id}/confirm.
	ConfirmOrder struct {
		Order OrderRef `json:"-"`
		Holds []string `json:"reservation_ids,omitempty"`
	}
	// PayOrder is POST /orders/{id}/pay.
	PayOrder struct {
		Order OrderRef `json:"-"`
	}
	// CancelOrder is POST /orders/{id}/cancel.
	CancelOrder struct {
		Order OrderRef `json:"-"`
	}
	// RefundOrder is POST /orders/{id}/refund.
	RefundOrder struct {
		Order OrderRef `json:"-"`
		Items []Item   `json:"items"`
	}
	// CreateHold is POST /reservations. Quantity 0 is left out, and so means 1.
	CreateHold struct {
		SKU      string `json:"sku"`
		Quantity int64  `json:"quantity,omitzero"`
		Key      string `json:"key,omitzero"`
	}
	// ConfirmHold is POST /reservations/{id}/confirm.
	ConfirmHold struct {
		ID string `json:"-"`
	}
	// CancelHold is POST /reservations/{id}/cancel.
	CancelHold struct {
		ID string `json:"-"`
	}
	// PutSettings is PUT /settings.
	PutSettings Settings
	// CreateReport is POST /reports.
	CreateReport struct {
		From string `json:"from,omitzero"`
		To   string `json:"to,omitzero"`
	}
	// Malformed is a request that must be answered with 400, whatever the tenant's state.
	Malformed struct{ Raw Request }
)

// The reads.
type (
	// GetProduct is GET /products/{sku}.
	GetProduct struct{ SKU string }
	// GetOrder is GET /orders/{id}.
	GetOrder struct{ ID string }
	// GetHold is GET /reservations/{id}.
	GetHold struct{ ID string }
	// GetReport is GET /reports/{id}.
	GetReport struct{ ID string }
	// GetSettings is GET /settings.
	GetSettings struct{}
	// GetState is GET /state.
	GetState struct{}
)

func post(path string) Request { return Request{Method: http.MethodPost, Path: path} }

func (CreateProduct) Request() Request { return post("/products") }

func (c AdjustStock) Request() Request { return post("/products/" + c.SKU + "/adjustments") }

func (CreateOrder) Request() Request { return post("/orders") }

func (c ReplaceOrder) Request() Request { return c.Order.request(http.MethodPut, "") }

func (c ConfirmOrder) Request() Request { return c.Order.request(http.MethodPost, "/confirm") }

func (c PayOrder) Request() Request { return c.Order.request(http.MethodPost, "/pay") }

func (c CancelOrder) Request() Request { return c.Order.request(http.MethodPost, "/cancel") }

func (c RefundOrder) Request() Request { return c.Order.request(http.MethodPost, "/refund") }

func (CreateHold) Request() Request { return post("/reservations") }

func (c ConfirmHold) Request() Request { return post("/reservations/" + c.ID + "/confirm") }

func (c CancelHold) Request() Request { return post("/reservations/" + c.ID + "/cancel") }

func (PutSettings) Request() Request { return Request{Method: http.MethodPut, Path: "/settings"} }

func (CreateReport) Request() Request { return post("/reports") }

func (c Malformed) Request() Request { return c.Raw }

func (c GetProduct) Request() Request { return Get("", "/products/"+c.SKU) }

func (c GetOrder) Request() Request { return Get("", "/orders/"+c.ID) }

func (c GetHold) Request() Request { return Get("", "/reservations/"+c.ID) }

func (c GetReport) Request() Request { return Get("", "/reports/"+c.ID) }

func (GetSettings) Request() Request { return Get("", "/settings") }

func (GetState) Request() Request { return Get("", "/state") }
