package console

func (c *console) routeReleases() {}
