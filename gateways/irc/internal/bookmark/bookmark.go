// Package bookmark knows how far a user's IRC clients have read, and so where the
// next one starts. Call [Shelf.Open] for each connection.
//
// What was written to a socket may never be read. So a PING follows posts, and they
// count as read once it is answered. A connection that ends with posts unread is owed
// them, whatever the user's other connections read meanwhile.
package bookmark

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"sync"

	"example.org/ums/keys"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// maxQuestions bounds the PINGs that a place remembers.
const maxQuestions = 256

// Shelf has the bookmarks of all users. The zero one is ready, and safe for concurrent use.
type Shelf struct {
	mu    sync.Mutex
	users map[keys.Address]*bookmark
}

// bookmark is what one user's connections share.
type bookmark struct {
	mu     sync.Mutex // guards what follows, and what each open place says that it guards
	places []*Place
	// latest was the last mark to be read, and owed is the one from which a connection
	// that has ended is to go on.
	latest, owed ua.Mark
	// said is what such connections had said and not yet heard.
	said map[tism.ID]bool
	// leaving is read-locked by places that are about to close.
	leaving sync.RWMutex
}

// Place is one connection's. Its methods are for one goroutine.
type Place struct {
	bookmark *bookmark
	keep     func(ua.Mark)
	said     map[tism.ID]bool

	// passed is the mark after all that was written, and unasked counts the posts
	// before it that no question covers.
	passed    ua.Mark
	unasked   int
	questions []question
	asked     int

	// The bookmark guards these. Relieved says that a later connection began at read.
	read             ua.Mark
	behind, relieved bool
}

type question struct {
	token string
	mark  ua.Mark
}

// Open returns a place that starts at kept, unless the shelf knows better. It gives
// keep each mark that is read.
func (s *Shelf) Open(user keys.Address, kept ua.Mark, keep func(ua.Mark)) *Place {
	b := s.bookmark(user)
	b.leaving.Lock()
	defer b.leaving.Unlock()
	b.mu.Lock()
	defer b.mu.Unlock()
	from := b.owed
	// A client that comes back often does so before its old connection is seen to be dead.
	if i := slices.IndexFunc(b.places, func(p *Place) bool { return p.behind && !p.relieved }); i >= 0 && from == "" {
		from, b.places[i].relieved = b.places[i].read, true
	}
	from = cmp.Or(from, b.latest, kept)
	p := &Place{bookmark: b, keep: keep, said: b.said, passed: from, read: from}
	b.places, b.owed, b.said = append(b.places, p), "", map[tism.ID]bool{}
	return p
}

func (s *Shelf) bookmark(user keys.Address) *bookmark {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.users == nil {
		s.users = map[keys.Address]*bookmark{}
	}
	if s.users[user] == nil {
		s.users[user] = &bookmark{said: map[tism.ID]bool{}}
	}
	return s.users[user]
}

// Apart returns a place that asks nothing and moves no bookmark, for a client that
// fetches its own history.
func Apart() *Place {
	return &Place{bookmark: &bookmark{said: map[tism.ID]bool{}}, said: map[tism.ID]bool{}}
}

// Mark returns the mark after all that has been passed, which at first is where to start.
func (p *Place) Mark() ua.Mark { return p.passed }

// Said notes a post that the client has already, and that the listener will bring.
func (p *Place) Said(id tism.ID) { p.said[id] = true }

// Heard reports whether a post was [Place.Said], and forgets it.
func (p *Place) Heard(id tism.ID) bool {
	said := p.said[id]
	delete(p.said, id)
	return said
}

// Pass says that all before a mark has been dealt with, by writing some posts or none.
func (p *Place) Pass(mark ua.Mark, written int) {
	if p.keep == nil {
		return
	}
	p.passed, p.unasked = mark, p.unasked+written
	p.settle("")
}

// Unasked counts the posts that have been written since the last [Place.Ask].
func (p *Place) Unasked() int { return p.unasked }

// Behind reports whether any post that was written may be unread.
func (p *Place) Behind() bool { return p.unasked > 0 || len(p.questions) > 0 }

// Ask returns the token of a PING whose answer shows that all so far was read.
func (p *Place) Ask() string {
	p.asked++
	token := "ums" + strconv.Itoa(p.asked)
	if p.Behind() {
		p.questions = append(p.questions[:min(len(p.questions), maxQuestions-1)], question{token, p.passed})
	}
	p.unasked = 0
	return token
}

// Answer takes the parameters of a PONG.
func (p *Place) Answer(params []string) {
	if i := slices.IndexFunc(p.questions, func(q question) bool { return slices.Contains(params, q.token) }); i >= 0 {
		read := p.questions[i].mark
		p.questions = slices.Delete(p.questions, 0, i+1)
		p.settle(read)
	}
}

// settle shares how things stand, given the mark that has just been read, if any.
func (p *Place) settle(read ua.Mark) {
	b := p.bookmark
	b.mu.Lock()
	defer b.mu.Unlock()
	if p.behind = p.Behind(); !p.behind {
		read = p.passed
	}
	if read != "" {
		p.read, p.relieved, b.latest = read, false, read
		p.keep(read)
	}
}

// Close gives the place up. If it is [Place.Behind], readAll is asked whether the
// client has read everything after all, and no place is opened meanwhile.
func (p *Place) Close(readAll func() bool) {
	b := p.bookmark
	b.leaving.RLock()
	defer b.leaving.RUnlock()
	if p.Behind() && readAll() {
		p.questions, p.unasked = nil, 0
		p.settle("")
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if p.behind && !p.relieved {
		b.owed = cmp.Or(b.owed, p.read)
	}
	maps.Copy(b.said, p.said)
	b.places = slices.DeleteFunc(b.places, func(other *Place) bool { return other == p })
}
