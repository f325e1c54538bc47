// Package demo is a small shop's MCP server, and two releases of a scripted agent that answers its customers.
package demo

import (
	"fmt"
	"strings"
)

// Tasks is enough for a clean release to prove the default thresholds.
const Tasks = 120

type intent string

const (
	intentReturn intent = "return"
	intentCancel intent = "cancel"
	intentStatus intent = "status"
)

type item struct {
	ID    string `json:"item_id"`
	Name  string `json:"name"`
	Price int    `json:"price"`
}

type order struct {
	ID       string `json:"order_id"`
	Customer string `json:"customer_id"`
	Status   string `json:"status"`
	Items    []item `json:"items"`
}

// ticket is one customer's request. Each customer has two orders of the same product, which a careless agent mixes up.
type ticket struct {
	number       int
	id           string
	intent       intent
	meant, other order
}

func newTicket(number int) ticket {
	products := []string{"boots", "kettle", "lamp", "rucksack", "umbrella", "scarf", "teapot"}
	t := ticket{
		number: number, id: fmt.Sprint("T", 500+number),
		intent: []intent{intentReturn, intentCancel, intentStatus}[number%3],
	}
	status := map[intent]string{intentReturn: "delivered", intentCancel: "pending", intentStatus: "shipped"}[t.intent]
	newOrder := func(n int) order {
		return order{
			ID: fmt.Sprint("W", 1000+n), Customer: fmt.Sprint("C", 200+number), Status: status,
			Items: []item{{ID: fmt.Sprint("I", 7000+n), Name: products[number%len(products)], Price: 20 + n%9*5}},
		}
	}
	t.meant, t.other = newOrder(2*number), newOrder(2*number+1)
	return t
}

func tickets() []ticket {
	all := make([]ticket, Tasks)
	for i := range all {
		all[i] = newTicket(i)
	}
	return all
}

func (t ticket) task() string { return fmt.Sprintf("%s-%02d", t.intent, t.number/3+1) }

func (t ticket) prompt() string {
	wish := map[intent]string{
		intentReturn: "I want to return the %s from order %s.",
		intentCancel: "Please cancel the %s, order %s.",
		intentStatus: "I am waiting for the %s from order %s. Where is it?",
	}[t.intent]
	return fmt.Sprintf("Ticket %s from customer %s. "+wish, t.id, t.meant.Customer, t.meant.Items[0].Name, t.meant.ID)
}

// Suite returns the agent's tasks as a suite file.
func Suite() string {
	var suite strings.Builder
	suite.WriteString("tasks:\n")
	for _, t := range tickets() {
		fmt.Fprintf(&suite, "  - id: %s\n    prompt: %s\n    tags: {intent: %s}\n    expect:\n", t.task(), t.prompt(), t.intent)
		expect := func(tool, args, after string) {
			fmt.Fprintf(&suite, "      - {tool: %s, args: {%s}%s}\n", tool, args, after)
		}
		byOrder := "order_id: " + t.meant.ID
		expect("get_order", byOrder, "")
		switch t.intent {
		case intentReturn:
			expect("check_return_policy", byOrder, "")
			expect("create_return", byOrder+", items: ["+t.meant.Items[0].ID+"]", ", after: [check_return_policy]")
		case intentCancel:
			expect("cancel_order", byOrder, ", after: [get_order]")
		}
		expect("update_ticket", "ticket_id: "+t.id+", status: solved", "")
		if t.intent == intentStatus {
			fmt.Fprintf(&suite, "    answer: {contains: [%s]}\n", t.meant.Status)
		}
	}
	return suite.String()
}
