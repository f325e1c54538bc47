package access

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestGuard(t *testing.T) {
	for _, c := range []struct {
		token, host, header, value string
		want                       int
	}{
		{"", "127.0.0.1:9", "Accept", "*/*", 200},
		{"", "[::1]:9", "Sec-Fetch-Site", "same-origin", 200},
		{"", "rebound.example:9", "Accept", "*/*", 403},
		{"", "localhost:9", "Origin", "https://other.example", 403},
		{"", "localhost:9", "Sec-Fetch-Site", "cross-site", 403},
		{"s3cret", "proxy.example", "Authorization", "bearer s3cret", 200},
		{"s3cret", "localhost", "Authorization", "Bearer s3cre", 401},
		{"s3cret", "localhost", "Authorization", "s3cret", 401},
	} {
		request, response := httptest.NewRequest(http.MethodPost, "http://"+c.host+"/", nil), httptest.NewRecorder()
		request.Header.Set(c.header, c.value)
		Guard(c.token, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(response, request)
		if response.Code != c.want {
			t.Errorf("%+v: status %d", c, response.Code)
		}
	}
}
