package ops

import (
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"pdfledger/httpapi/problem"
	"pdfledger/internal/ledger"
)

func (a api) guard(next http.Handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		err := a.admit(w, r)
		if err == nil {
			next.ServeHTTP(w, r)
		}
		return err
	}
}

func (a api) admit(w http.ResponseWriter, r *http.Request) error {
	if a.Token != "" {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(token), []byte(a.Token)) == 1 {
			return nil
		}
		w.Header().Set("WWW-Authenticate", "Bearer")
		return ledger.Refuse(problem.CodeUnauthorized, "send OPS_TOKEN as Authorization: Bearer")
	}
	// With no token, the danger is a web page in the operator's own browser.
	if !isLoopback(r.Host) {
		return ledger.Refuse(problem.CodeForbidden, "with no OPS_TOKEN set, Host must be localhost or a loopback address")
	}
	if isCrossOrigin(r) {
		return ledger.Refuse(problem.CodeForbidden, "cross-origin requests are refused")
	}
	return nil
}

func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && address.IsLoopback()
}

func isCrossOrigin(r *http.Request) bool {
	origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
	return origin != "" && origin != "http://"+r.Host || site == "cross-site" || site == "same-site"
}
