suite: suite.yaml

rules:
  - name: read-the-order
    call: escalate
    after: get_order
    same: [order_id]

  - name: check-the-policy
    call: escalate
    after: get_escalation_policy
    fault: unretrieved_data

  - name: escalate-by-policy
    message: the policy does not call for this escalation
    call: escalate
    when: calls("get_escalation_policy").size() > 0     # else check-the-policy has it
    require: |
      cel.bind(order, last("get_order", {"order_id": args.order_id}).result,
        cel.bind(policy, last("get_escalation_policy", {"tier": order.tier}).result,
          order.hours_late >= policy.after_hours && args.to == policy.escalate_to))

  - name: update-the-ticket
    call: escalate
    then: update_ticket
    same: [ticket_id]
