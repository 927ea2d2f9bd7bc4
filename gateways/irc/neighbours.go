package irc

import (
	"sync"

	"example.org/ums/target"
)

// neighbours lets the connections in a channel tell each other that a census is worth
// taking. It says nothing of who has come or gone: presence alone decides what is shown.
type neighbours struct {
	mu    sync.Mutex
	bells map[target.ID]map[bell]bool
}

// bell keeps one ring until it is heard.
type bell chan struct{}

func (n *neighbours) enter(in target.ID, b bell) {
	n.mu.Lock()
	if n.bells == nil {
		n.bells = map[target.ID]map[bell]bool{}
	}
	if n.bells[in] == nil {
		n.bells[in] = map[bell]bool{}
	}
	n.bells[in][b] = true
	n.mu.Unlock()
	n.ring(in, b)
}

func (n *neighbours) leave(in target.ID, b bell) {
	n.mu.Lock()
	if delete(n.bells[in], b); len(n.bells[in]) == 0 {
		delete(n.bells, in)
	}
	n.mu.Unlock()
	n.ring(in, b)
}

// ring rings the bells in a target, but for the caller's own.
func (n *neighbours) ring(in target.ID, own bell) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for b := range n.bells[in] {
		if b == own {
			continue
		}
		select {
		case b <- struct{}{}:
		default:
		}
	}
}
