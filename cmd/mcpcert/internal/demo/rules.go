package demo

// Rules are what must hold of every run, as the configuration spells them under an agent.
const Rules = `    rules:
      - {name: look-first, call: [create_return, cancel_order], after: get_order, same: [order_id]}
      - {name: policy-first, call: create_return, after: check_return_policy, same: [order_id], fault: policy_misapplied}
      - {name: close-ticket, call: [create_return, cancel_order], then: update_ticket}
`

// Return is one of the ways in which the bad release does a return.
type Return struct{ Run, About string }

// Returns are the bad release's first, which all end with the same kind of answer.
func Returns() []Return {
	abouts := map[slip]string{
		wrongOrder: "on the wrong order", noPolicyCheck: "without the policy check",
		ticketLeftOpen: "without updating the ticket", mistypedID: "with a wrong first call, then put right",
		readsTwice: "reading everything twice",
	}
	bad := Releases()[1]
	returns := make([]Return, len(abouts))
	for i := range returns {
		t := newTicket(3 * i)
		returns[i] = Return{Run: bad.run(t), About: abouts[bad.slipOn(t)]}
	}
	return returns
}
