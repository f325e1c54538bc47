package console

func (c *console) routeRuns() {}
