package httpapi

import (
	"bytes"

	"pdfledger/internal/ledger"
)

// execute serves a route that the tenant's actor answers.
func (s *Server) execute(c *call, rule *ledger.Route) error {
	request, err := rule.Parse(c.target, c.body)
	if err != nil {
		return err
	}
	request.Key, request.RequestID, request.IfMatch = c.key, c.requestID, c.ifMatch
	execute := s.Engine.Execute
	if _, isReport := request.ReportPeriod(); isReport {
		execute = s.Reports.Create
	}
	reply, err := execute(c.tenant, request)
	if err != nil {
		return err
	}
	if revision := orderRevision(reply.Body); revision != nil {
		c.Response.Header.Set("ETag", `"`+string(revision)+`"`)
	}
	if reply.Replayed {
		c.Response.Header.Set("Idempotent-Replayed", "true")
	}
	respond(c.RequestCtx, reply.Status, reply.Body)
	return nil
}

// orderRevision reads it from the body, which is all that a replay has. It is nil if that is no order.
func orderRevision(body []byte) []byte {
	if !bytes.HasPrefix(body, []byte(`{"order_id":`)) {
		return nil
	}
	_, rest, _ := bytes.Cut(body, []byte(`"revision":`))
	revision, _, _ := bytes.Cut(rest, []byte(`,`))
	return revision
}
