package main

import "github.com/spf13/cobra"

func newTasksCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tasks",
		Short: "Make suites of tasks",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newTasksGenerateCommand(a), newTasksImportCommand(a))
	cmd.AddCommand(newTasksFromRunCommand(a), newTasksCheckCommand(a))
	return cmd
}
