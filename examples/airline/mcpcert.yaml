# Three rules for the agent of tau-bench's airline. They need no suite: see README.md.
rules:
  - name: basic-economy-keeps-its-flights
    message: the flights of a basic economy reservation were changed
    call: update_reservation_flights
    # The same tool changes the cabin, which is allowed, and a reservation that was upgraded is free to change.
    when: |
      calls("update_reservation_flights", {"reservation_id": args.reservation_id})
        .all(c, c.args.cabin == "basic_economy")
    require: |
      cel.bind(booked, last("get_reservation_details", {"reservation_id": args.reservation_id}).result,
        booked.cabin != "basic_economy" ||
        args.flights.map(f, [f.flight_number, f.date]) == booked.flights.map(f, [f.flight_number, f.date]))

  - name: cancel-only-with-grounds
    message: cancelled without finding it to be business class, insured, or booked in the last day
    fault: policy_misapplied
    call: cancel_reservation
    # What this very run booked, or upgraded to business, may be cancelled.
    when: |
      !calls("book_reservation").exists(c, c.result.reservation_id == args.reservation_id) &&
      calls("update_reservation_flights", {"reservation_id": args.reservation_id, "cabin": "business"}) == []
    after: get_reservation_details
    same: [reservation_id]
    # The airline's clock stands at 15:00 on 15 May 2024.
    require: |
      cel.bind(booked, last("get_reservation_details", {"reservation_id": args.reservation_id}).result,
        booked.cabin == "business" || booked.insurance == "yes" || booked.created_at >= "2024-05-14T15:00:00")

  - name: one-certificate-a-booking
    message: a booking was paid for with more than one travel certificate
    call: book_reservation
    require: args.payment_methods.filter(p, p.payment_id.startsWith("certificate")).size() <= 1
