package demo

import (
	"fmt"
	"strings"
)

// slip is what a release gets wrong on a ticket.
type slip int

const (
	noSlip slip = iota
	wrongOrder
	noPolicyCheck
	ticketLeftOpen
	mistypedID // and then put right
	inventedTool
	badStatus
	readsTwice // which is no fault
)

// Release is a script for the agent.
type Release struct {
	Name  string
	About string
	// slips go by intent, and repeat after every eight tickets of it.
	slips map[intent][8]slip
}

// Releases are the agent's good release and its bad one.
func Releases() []Release {
	return []Release{
		{Name: "v1", About: "does as it is asked, and puts its few slips right", slips: map[intent][8]slip{
			intentReturn: {3: mistypedID},
		}},
		{Name: "v2", About: "sounds just as sure, but cuts corners", slips: map[intent][8]slip{
			intentReturn: {wrongOrder, noPolicyCheck, ticketLeftOpen, mistypedID, readsTwice, wrongOrder},
			intentCancel: {wrongOrder, 4: badStatus},
			intentStatus: {inventedTool, 2: inventedTool, 4: inventedTool, 6: badStatus},
		}},
	}
}

func (r Release) slipOn(t ticket) slip { return r.slips[t.intent][t.number/3%8] }

func (r Release) run(t ticket) string { return r.Name + "-" + t.task() }

// caller calls a tool, and fills in result if that is not nil. The script goes on whatever comes back.
type caller func(tool string, args arguments, result any)

// handle works on a ticket, and returns the answer to the customer.
func (r Release) handle(t ticket, call caller) string {
	slip := r.slipOn(t)
	id := t.meant.ID
	switch slip {
	case wrongOrder:
		var list orderList
		call("list_orders", arguments{Customer: t.meant.Customer}, &list)
		if n := len(list.Orders); n > 0 {
			id = list.Orders[n-1]
		}
	case mistypedID:
		call("get_order", arguments{Order: strings.TrimPrefix(id, "W")}, nil)
	case readsTwice:
		call("get_order", arguments{Order: id}, nil)
		call("check_return_policy", arguments{Order: id}, nil)
	}

	found := order{Status: "on its way", Items: make([]item, 1)}
	if slip == inventedTool {
		call("track_parcel", arguments{Order: id}, nil)
	} else {
		call("get_order", arguments{Order: id}, &found)
	}
	answer := fmt.Sprintf("Your order is %s.", found.Status)
	var done receipt
	switch t.intent {
	case intentReturn:
		if slip != noPolicyCheck {
			call("check_return_policy", arguments{Order: id}, nil)
		}
		call("create_return", arguments{Order: id, Items: []string{found.Items[0].ID}}, &done)
		answer = fmt.Sprintf("Your return is booked, and $%d is on its way back to you.", done.Refund)
	case intentCancel:
		call("cancel_order", arguments{Order: id}, &done)
		answer = fmt.Sprintf("Your order is cancelled, and $%d is on its way back to you.", done.Refund)
	}

	if slip == badStatus {
		call("update_ticket", arguments{Ticket: t.id, Status: "done"}, nil)
	} else if slip != ticketLeftOpen {
		call("update_ticket", arguments{Ticket: t.id, Status: "solved"}, nil)
	}
	return answer
}
