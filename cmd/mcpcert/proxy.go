package main

import "github.com/spf13/cobra"

func newProxyCommand(*app) *cobra.Command { return &cobra.Command{Use: "proxy"} }
