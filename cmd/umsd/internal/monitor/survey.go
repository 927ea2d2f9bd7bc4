package monitor

import (
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/store/reports"
)

const (
	// rest is how many times its own duration a survey is used for. However often the
	// queue is scraped, surveys then take a fiftieth of a processor.
	rest = 50
	// maxRest keeps one survey that was held up from freezing the figures for long.
	maxRest = 20 * time.Second
)

// surveyor keeps the latest survey.
type surveyor struct {
	mu     sync.Mutex // guards all below, and is held during a survey
	latest reports.Survey
	err    error
	stale  time.Time
}

func (s *surveyor) survey(agent Agent) (reports.Survey, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if began := time.Now(); !began.Before(s.stale) {
		s.latest, s.err = agent.Survey()
		s.stale = time.Now().Add(min(rest*time.Since(began), maxRest))
	}
	return s.latest, s.err
}

// The labels of what has none of its own. No domain is spelt like them.
const (
	internet = "(internet)"
	others   = "(other)"
)

// maxPeers bounds the linked peers that have a label of their own.
const maxPeers = 200

// byPeer adds up the queues under labels that only the operator can multiply.
func byPeer(survey reports.Survey, own keys.Domain) map[string]reports.Backlog {
	queues := map[string]reports.Backlog{string(own): {}, internet: {}, others: {}}
	for _, peer := range survey.Linked[:min(len(survey.Linked), maxPeers)] {
		queues[string(peer)] = reports.Backlog{}
	}
	for to, backlog := range survey.Queues {
		label := string(to.Domain)
		if _, named := queues[label]; to.Internet {
			label = internet
		} else if !named {
			label = others
		}
		queues[label] = sum(queues[label], backlog)
	}
	return queues
}

func sum(a, b reports.Backlog) reports.Backlog {
	if a.Posts == 0 || b.Posts > 0 && b.Since < a.Since {
		a.Since = b.Since
	}
	a.Posts += b.Posts
	return a
}

// age returns how many seconds the oldest post has waited.
func age(b reports.Backlog) float64 {
	if b.Posts == 0 {
		return 0
	}
	return max(0, time.Since(b.Since.Std()).Seconds())
}
