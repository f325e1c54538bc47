package demo

import (
	"net/http/httptest"
	"strings"
	"testing"
)

func TestTheShopOverHTTPRefundsTheSameOrderInEveryRound(t *testing.T) {
	shop := httptest.NewServer(ShopHandler(0))
	defer shop.Close()
	for round := range 2 {
		conversations, err := Releases()[0].PlayAt(t.Context(), shop.URL+"/mcp", "", 0)
		if err != nil {
			t.Fatal(err)
		}
		if answer := conversations[0].Answer; len(conversations) != Tasks || !strings.Contains(answer, "$20 ") {
			t.Errorf("round %d had %d tasks, and began with %q", round+1, len(conversations), answer)
		}
	}
}
