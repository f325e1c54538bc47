package shipper

// Wake has every destination look for waiting segments now, as is due after a stage was committed.
func (s *Shipper) Wake() {
	for _, lane := range s.lanes {
		select {
		case lane.wake <- struct{}{}:
		default:
		}
	}
}
