package main

type config struct {
	Store string
}

func loadConfig(string, bool) (*config, error) { return &config{}, nil }
