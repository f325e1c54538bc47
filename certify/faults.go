package certify

// faultKeys lists what can have a threshold under faults.
func faultKeys() []string {
	return []string{
		"wrong_tool", "invalid_arguments", "wrong_sequence", "missing_tool",
		"misread_data", "entity_mixup", "missed_field", "unretrieved_data",
		"lost_constraint", "policy_misapplied", "unsupported_inference", "domain_gap",
		"branch_collapse", "unreachable_goal", "tool_misuse", "context_loss",
	}
}
