package demo

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// arguments are those of all the shop's tools.
type arguments struct {
	Customer string   `json:"customer_id,omitempty"`
	Order    string   `json:"order_id,omitempty"`
	Items    []string `json:"items,omitempty"`
	Ticket   string   `json:"ticket_id,omitempty"`
	Status   string   `json:"status,omitempty"`
}

type shop struct {
	mu      sync.Mutex
	orders  []*order
	tickets map[string]string // status by id
	forgets bool              // orders never change, so that the same tasks can be done again and again
}

// ServeShop runs the shop's server over stdio, with fresh data, until its input ends.
func ServeShop(ctx context.Context, in io.Reader, out io.Writer) error {
	return server.NewStdioServer(newShopServer(&shop{})).Listen(ctx, in, out)
}

func newShopServer(s *shop, options ...server.ServerOption) *server.MCPServer {
	s.tickets = map[string]string{}
	for _, t := range tickets() {
		s.orders, s.tickets[t.id] = append(s.orders, &t.meant, &t.other), "open"
	}
	text := func(name, description string, more ...mcp.PropertyOption) mcp.ToolOption {
		return mcp.WithString(name, append(more, mcp.Required(), mcp.Description(description))...)
	}
	orderID := text("order_id", "The order's id, such as W1000")
	reads := func(t *mcp.Tool) { t.Annotations.ReadOnlyHint, t.Annotations.DestructiveHint = new(true), new(false) }

	options = append(options, server.WithInputSchemaValidation(), server.WithStrictInputSchemaDefault())
	mcpServer := server.NewMCPServer("shop", "1.0.0", options...)
	add := func(name, description string, handle func(arguments) (any, error), options ...mcp.ToolOption) {
		mcpServer.AddTool(mcp.NewTool(name, append(options, mcp.WithDescription(description))...), s.handler(handle))
	}
	add("list_orders", "List a customer's orders, oldest first.", s.listOrders,
		reads, text("customer_id", "The customer's id, such as C200"))
	add("get_order", "Get an order's status and items.", s.withOrder(getOrder), reads, orderID)
	add("check_return_policy", "Say whether an order may still be returned.", s.withOrder(checkPolicy), reads, orderID)
	add("create_return", "Take back items of a delivered order, and refund them.", s.withOrder(createReturn), orderID,
		mcp.WithArray("items", mcp.Required(), mcp.WithStringItems(), mcp.Description("The items' ids, such as I7000")))
	add("cancel_order", "Cancel an order that has not been shipped.", s.withOrder(cancelOrder), orderID)
	add("update_ticket", "Set the status of a support ticket.", s.updateTicket, mcp.WithIdempotentHintAnnotation(true),
		text("ticket_id", "The ticket's id, such as T500"), text("status", "The new status", mcp.Enum("open", "solved")))
	return mcpServer
}

func (s *shop) handler(handle func(arguments) (any, error)) server.ToolHandlerFunc {
	return mcp.NewTypedToolHandler(func(_ context.Context, _ mcp.CallToolRequest, args arguments) (*mcp.CallToolResult, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		result, err := handle(args)
		if err != nil {
			return mcp.NewToolResultError(err.Error()), nil
		}
		return mcp.NewToolResultJSON(result)
	})
}

type orderList struct {
	Orders []string `json:"order_ids"`
}

type receipt struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	Refund int    `json:"refund,omitempty"`
}

func (s *shop) listOrders(args arguments) (any, error) {
	var list orderList
	for _, o := range s.orders {
		if o.Customer == args.Customer {
			list.Orders = append(list.Orders, o.ID)
		}
	}
	if list.Orders == nil {
		return nil, fmt.Errorf("there is no customer %s; an id looks like C200", args.Customer)
	}
	return list, nil
}

func (s *shop) withOrder(handle func(*order, arguments) (any, error)) func(arguments) (any, error) {
	return func(args arguments) (any, error) {
		i := slices.IndexFunc(s.orders, func(o *order) bool { return o.ID == args.Order })
		if i < 0 {
			return nil, fmt.Errorf("there is no order %s; list_orders gives a customer's order ids", args.Order)
		}
		if s.forgets {
			return handle(new(*s.orders[i]), args)
		}
		return handle(s.orders[i], args)
	}
}

func getOrder(o *order, _ arguments) (any, error) { return *o, nil }

func checkPolicy(o *order, _ arguments) (any, error) {
	if o.Status != "delivered" {
		return receipt{ID: o.ID, Status: "not returnable"}, nil
	}
	return receipt{ID: o.ID, Status: "returnable"}, nil
}

func createReturn(o *order, args arguments) (any, error) {
	if o.Status != "delivered" {
		return nil, fmt.Errorf("order %s is %s; only a delivered order can be returned", o.ID, o.Status)
	}
	refund := 0
	for _, id := range args.Items {
		i := slices.IndexFunc(o.Items, func(it item) bool { return it.ID == id })
		if i < 0 {
			return nil, fmt.Errorf("item %s is not in order %s; get_order lists its items", id, o.ID)
		}
		refund += o.Items[i].Price
	}
	o.Status = "returned"
	return receipt{ID: o.ID, Status: o.Status, Refund: refund}, nil
}

func cancelOrder(o *order, _ arguments) (any, error) {
	if o.Status != "pending" {
		return nil, fmt.Errorf("order %s is %s; only a pending order can be cancelled", o.ID, o.Status)
	}
	o.Status = "cancelled"
	return receipt{ID: o.ID, Status: o.Status, Refund: o.Items[0].Price}, nil
}

func (s *shop) updateTicket(args arguments) (any, error) {
	if _, known := s.tickets[args.Ticket]; !known {
		return nil, fmt.Errorf("there is no ticket %s; an id looks like T500", args.Ticket)
	}
	s.tickets[args.Ticket] = args.Status
	return receipt{ID: args.Ticket, Status: args.Status}, nil
}
