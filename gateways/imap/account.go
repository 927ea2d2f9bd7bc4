package imap

import (
	"sync"

	"example.org/ums/gateways/imap/internal/view"
	"example.org/ums/ua"
)

// accounts has what the sessions of each agent share, while there are any.
type accounts struct {
	mu   sync.Mutex // guards what follows, and each account's sessions
	open map[*ua.Agent]*account
}

type account struct {
	sessions int
	views    *view.Views
}

func (all *accounts) enter(agent *ua.Agent) *account {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.open == nil {
		all.open = map[*ua.Agent]*account{}
	}
	if all.open[agent] == nil {
		all.open[agent] = &account{views: view.New(agent)}
	}
	all.open[agent].sessions++
	return all.open[agent]
}

func (all *accounts) leave(agent *ua.Agent) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.open[agent].sessions--; all.open[agent].sessions == 0 {
		delete(all.open, agent)
	}
}
