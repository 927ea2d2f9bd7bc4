package door

// Connections counts those that are open at a door from [Caps.Open].
func (d Door) Connections() int {
	l := d.Listener.(*capped)
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.total
}
