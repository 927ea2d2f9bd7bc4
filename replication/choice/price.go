package choice

// The criteria that make up a price. For each, less is better.
const (
	delay    = iota // the round trip
	transfer        // the time until the bytes asked for would be here
	failures        // the recent share of failed requests
	distrust        // how lately a bad chunk came
	requests        // requests in flight
	backlog         // bytes still owed
	criteria
)

// weights says how much each criterion counts.
type weights [criteria]float64

func (p Preset) weights() weights {
	switch p {
	case Quickest:
		return weights{delay: 1, transfer: 3}
	case Reliable:
		return weights{failures: 1, distrust: 3}
	case Balancing:
		return weights{requests: 1, backlog: 1}
	case Disabled:
		return weights{}
	default:
		return weights{1, 1, 1, 1, 1, 1}
	}
}

// price sets each entrant's cost. Times and loads count relative to the worst in
// the field, so that every criterion runs from 0 to 1 whatever its unit.
func (w weights) price(field []entrant, size int64) {
	worst := [criteria]float64{failures: 1, distrust: 1}
	for i := range field {
		for c, value := range field[i].stats.criteria(size) {
			worst[c] = max(worst[c], value)
		}
	}
	for i := range field {
		for c, value := range field[i].stats.criteria(size) {
			if value > 0 {
				field[i].cost += w[c] * value / worst[c]
			}
		}
	}
}

func (s *Stats) criteria(size int64) [criteria]float64 {
	return [criteria]float64{
		delay:    s.roundTrip().Seconds(),
		transfer: float64(s.Queued+size) / s.throughput(),
		failures: s.FailureRate,
		distrust: s.Distrust,
		requests: float64(s.InFlight),
		backlog:  float64(s.Queued),
	}
}
