package relay

import "runtime"

// thronged reports whether so many exchanges are under way that the rate matters more than one call's microseconds.
func (s *Server) thronged() bool {
	const throng = 4
	return s.active.Load() >= throng
}

// keepInStep lets the other exchanges that are ready catch up. An exchange's code does not fit the processor's caches
// together with the kernel's, so a step costs less when many take it one after another.
func (x *Exchange) keepInStep() {
	if x.server.thronged() {
		runtime.Gosched()
	}
}
