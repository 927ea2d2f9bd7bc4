package desk

import (
	"context"
	"slices"
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// sayPatience bounds a line that goes on being posted after its caller has left.
const sayPatience = 20 * time.Second

// try is one call of [Desk.SayOnce]. Its err is set before done is closed.
type try struct {
	key  keys.Hash
	done chan struct{}
	err  error
}

// Tries has the latest calls of [Desk.SayOnce] that have not failed. The desks that one
// account has in turn should share them. The zero value has none.
type Tries struct {
	mu     sync.Mutex // guards latest, which is oldest first
	latest []*try
}

// SayOnce is [Desk.Say] for a caller that keeps the line until it has heard of success,
// and may never hear. A call with the token and line of one among the last 200 posts
// nothing, unless that failed. A failure leaves no copy.
func (d *Desk) SayOnce(ctx context.Context, place Place, line ua.Line, token string) error {
	key := keys.NewHasher("desk try")
	key.Add([]byte(token + "\n" + place.Name + "\n" + line.Text))
	t, first := d.Tries.begin(key.Sum())
	if !first {
		<-t.done
		return t.err
	}
	defer close(t.done)
	// Were it broken off, nobody would know whether the line had gone.
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), sayPatience)
	defer stop()
	var refused tism.ID
	if refused, t.err = d.say(ctx, place, line); t.err == nil {
		return nil
	}
	if refused != (tism.ID{}) {
		_ = d.Remove(refused) // If it stays, it shows as failed.
	}
	d.Tries.forget(t)
	return t.err
}

// begin returns the try with a key, and whether it has had to make it.
func (all *Tries) begin(key keys.Hash) (_ *try, first bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if at := slices.IndexFunc(all.latest, func(t *try) bool { return t.key == key }); at >= 0 {
		return all.latest[at], false
	}
	t := &try{key: key, done: make(chan struct{})}
	all.latest = append(all.latest[max(len(all.latest)+1-maxSaid, 0):], t)
	return t, true
}

func (all *Tries) forget(t *try) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.latest = slices.DeleteFunc(all.latest, func(other *try) bool { return other == t })
}
