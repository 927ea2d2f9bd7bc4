package user

import (
	"cmp"
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"example.org/ums/gateways/login"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/session"
	"example.org/ums/keys"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

// linger is how long an account stays open after a session's last request. A page that
// is in view always has one under way.
const linger = 3 * time.Minute

var errClosed = errors.New("the server is stopping")

// stay is a session whose account is open.
type stay struct {
	desk      *desk.Desk
	passwords ua.AppPasswords
	notes     page.Notes
	// ctx ends when the password is removed, the user logs out, or the stay is idle.
	ctx  context.Context
	stop context.CancelFunc
	// requests holds the account open until the last has ended.
	requests sync.WaitGroup

	// These are guarded by the mutex of stays.
	visitors int
	idle     *time.Timer
}

// stays has those of a site.
type stays struct {
	gate *login.Gate
	work sync.WaitGroup

	mu sync.Mutex // guards what follows
	// open is nil after close.
	open map[session.ID]*stay
	// tries outlast an account's stays, since a phone may sleep before it tries again.
	tries map[keys.Address]*desk.Tries
}

func newStays(gate *login.Gate) *stays {
	return &stays{gate: gate, open: map[session.ID]*stay{}, tries: map[keys.Address]*desk.Tries{}}
}

// enter returns a session's stay, and logs in again if that has ended. Call leave afterwards.
func (all *stays) enter(ctx context.Context, from net.Addr, s session.Session) (*stay, error) {
	if stay, err := all.join(s.ID, nil); stay != nil || err != nil {
		return stay, err
	}
	account, err := all.gate.Login(ctx, from, s.Account, s.Password)
	if err != nil {
		return nil, err
	}
	return all.join(s.ID, account)
}

// join enters the stay that a session has. With none, it begins one if it is given an
// account, which it takes over in any case.
func (all *stays) join(id session.ID, account *ua.Login) (*stay, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	s := all.open[id]
	switch {
	case all.open == nil || s != nil && s.ctx.Err() == nil:
		if account != nil {
			account.Close()
		}
		if s == nil {
			return nil, errClosed
		}
	case account == nil:
		return nil, nil
	default:
		s = &stay{desk: desk.New(account.Agent), passwords: account.AppPasswords}
		s.desk.Tries = cmp.Or(all.tries[account.Address()], s.desk.Tries)
		all.tries[account.Address()] = s.desk.Tries
		s.ctx, s.stop = context.WithCancel(context.Background())
		s.idle, all.open[id] = time.AfterFunc(linger, func() { all.expire(s) }), s
		all.work.Go(func() { all.keep(id, s, account) })
	}
	s.visitors++
	s.requests.Add(1)
	return s, nil
}

func (all *stays) leave(s *stay) {
	all.mu.Lock()
	defer all.mu.Unlock()
	s.visitors--
	s.idle.Reset(linger)
	s.requests.Done()
}

func (all *stays) expire(s *stay) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if s.visitors == 0 {
		s.stop()
	}
}

// keep holds an account for as long as its stay lasts.
func (all *stays) keep(id session.ID, s *stay, account *ua.Login) {
	var listening sync.WaitGroup
	listening.Go(func() { s.desk.Hear(s.ctx) })
	select {
	case <-account.Revoked:
	case <-s.ctx.Done():
	}
	all.mu.Lock()
	if s.stop(); all.open[id] == s {
		delete(all.open, id)
	}
	all.mu.Unlock()
	listening.Wait()
	s.requests.Wait()
	s.idle.Stop()
	account.Close()
}

// end ends a session's stay, with all of its requests.
func (all *stays) end(id session.ID) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if s := all.open[id]; s != nil {
		s.stop()
	}
}

func (all *stays) close() {
	all.mu.Lock()
	for _, s := range all.open {
		s.stop()
	}
	all.open = nil
	all.mu.Unlock()
	all.work.Wait()
}
