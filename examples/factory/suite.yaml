tasks:
  - id: key-account-late
    prompt: Deal with ticket T-310.
    expect:
      - {tool: get_ticket, args: {ticket_id: T-310}}
      - {tool: get_order, args: {order_id: PO-7710}}
      - {tool: escalate, args: {ticket_id: T-310, order_id: PO-7710, to: plant_manager}}
      - {tool: update_ticket, args: {ticket_id: T-310, status: escalated}}

  - id: standard-very-late
    prompt: Deal with ticket T-312.
    expect:
      - {tool: get_ticket, args: {ticket_id: T-312}}
      - {tool: get_order, args: {order_id: PO-7712}}
      - {tool: escalate, args: {ticket_id: T-312, order_id: PO-7712, to: shift_lead}}
      - {tool: update_ticket, args: {ticket_id: T-312, status: escalated}}

  - id: within-tolerance
    prompt: Deal with ticket T-311.
    expect:
      - {tool: get_ticket, args: {ticket_id: T-311}}
      - {tool: get_order, args: {order_id: PO-7711}}
      - {tool: update_ticket, args: {ticket_id: T-311, status: monitoring}}
    forbid: [escalate]
