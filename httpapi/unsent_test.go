package httpapi

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/valyala/fasthttp"
)

func TestUnreadPagesAreBoundedForEachTenantUntilTheyAreSent(t *testing.T) {
	account, large := unsent{byTenant: map[string]int{}}, make([]byte, maxUnsentBytesPerTenant)
	admit := func(tenant string, body []byte) (*fasthttp.Response, error) {
		response := &fasthttp.Response{}
		response.SetBodyRaw(body)
		return response, account.admit(tenant, response)
	}
	first, err := admit("slow", large)
	require.NoError(t, err)
	_, err = admit("slow", large)
	require.ErrorContains(t, err, "too many large pages")
	_, err = admit("slow", large[:smallAnswerBytes])
	require.NoError(t, err)
	_, err = admit("other", large)
	require.NoError(t, err)

	require.NoError(t, first.CloseBodyStream())
	require.Equal(t, map[string]int{"other": len(large)}, account.byTenant)
	require.Equal(t, len(large), account.all)
}
