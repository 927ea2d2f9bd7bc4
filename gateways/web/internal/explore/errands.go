package explore

import (
	"net/http"
	"sync"

	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/keys"
)

// The most queries and downloads that are under way at once, for one account and for all.
const (
	errandsEach  = 3
	errandsInAll = 64
)

// errands counts the visits that wait for strangers, each of which holds some megabytes.
type errands struct {
	mu    sync.Mutex // guards what follows
	each  map[keys.Address]int
	inAll int
}

func newErrands() *errands { return &errands{each: map[keys.Address]int{}} }

// bound refuses a visit while there are too many.
func (e *errands) bound(handle func(*user.Visit) error) func(*user.Visit) error {
	return func(v *user.Visit) error {
		who := v.Desk.Address()
		if err := e.begin(who); err != nil {
			return err
		}
		defer e.end(who)
		return handle(v)
	}
}

func (e *errands) begin(who keys.Address) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.each[who] == errandsEach:
		return page.Refusef(http.StatusTooManyRequests, "you have %d questions or downloads under way; wait for one to end", errandsEach)
	case e.inAll == errandsInAll:
		return page.Refusef(http.StatusTooManyRequests, "too many people here are asking just now; try again in a minute")
	}
	e.each[who]++
	e.inAll++
	return nil
}

func (e *errands) end(who keys.Address) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.inAll--
	if e.each[who]--; e.each[who] == 0 {
		delete(e.each, who)
	}
}
