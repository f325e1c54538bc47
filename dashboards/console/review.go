package console

import "net/http"

func (c *console) routeReview() {
	c.routes.Handle("GET /review/next", http.RedirectHandler("/review", http.StatusSeeOther))
}
