// Package listing puts an agent's public targets in the directory, and finds those of
// its whole tree.
//
// A listing is a [wire.PublicTarget] that its agent signs, under a key for the start of
// each word of its name and topic. A [Lister] keeps an agent's own in step with its store.
// A [Finder] reads one key for a query, and filters what it gets.
package listing

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/directory/keeper"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/public"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
)

// maxPerAccount bounds the targets that are listed for one account. Tests lower it.
var maxPerAccount = 250

const (
	topicPrefix = "listing/"
	lease       = 6 * time.Hour
	// sweepGap is the time between looks at every name, which catch what no commit tells
	// of, such as the end of the time for which a name is held.
	sweepGap = 10 * time.Minute
	// patience is how long Await waits.
	patience = 20 * time.Second
)

// Config is what a lister needs.
type Config struct {
	Domain keys.Domain
	Store  *store.Store
	Keeper *keeper.Keeper
	Log    *slog.Logger
}

// Lister is safe for concurrent use.
type Lister struct {
	config Config
	news   chan struct{}

	noting  sync.Mutex // guards touched
	touched map[string]bool

	mu     sync.Mutex // guards what follows, from reading a name until the keeper has it
	listed map[string]entry
	counts map[keys.Name]int
	shares shares
	// partial has the listed names that are missing under some key.
	partial map[string]bool
}

type entry struct {
	account keys.Name
	target  wire.PublicTarget
}

// NewLister returns a lister, which waits for Run.
func NewLister(config Config) *Lister {
	return &Lister{
		config: config, news: make(chan struct{}, 1), touched: map[string]bool{},
		listed: map[string]entry{}, counts: map[keys.Name]int{}, shares: shares{}, partial: map[string]bool{},
	}
}

// Notice has Run look at some names again. It does not block.
func (l *Lister) Notice(names []string) {
	for _, name := range names {
		l.noting.Lock()
		l.touched[name] = true
		l.noting.Unlock()
		select {
		case l.news <- struct{}{}:
		default:
		}
	}
}

// Run keeps the listings in step with the store, until ctx ends.
func (l *Lister) Run(ctx context.Context) {
	sweeps := time.NewTicker(sweepGap)
	defer sweeps.Stop()
	for err := l.sweep(ctx); ctx.Err() == nil; {
		if err != nil {
			l.config.Log.Error("cannot list the public targets", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-sweeps.C:
			err = l.sweep(ctx)
		case <-l.news:
			l.noting.Lock()
			names := slices.Collect(maps.Keys(l.touched))
			clear(l.touched)
			l.noting.Unlock()
			err = l.refreshAll(ctx, names)
		}
	}
}

// sweep takes those that are listed first, so that they keep their places in an account's count.
func (l *Lister) sweep(ctx context.Context) error {
	l.mu.Lock()
	l.shares.tidy(time.Now())
	l.mu.Unlock()
	names, err := l.config.Keeper.Topics(topicPrefix)
	for i := range names {
		names[i] = strings.TrimPrefix(names[i], topicPrefix)
	}
	for after := ""; err == nil; after = names[len(names)-1] {
		var page []string
		page, err = public.OpenNames(l.config.Store, after)
		if names = append(names, page...); len(page) < wire.MaxItems {
			break
		}
	}
	return errors.Join(err, l.refreshAll(ctx, names))
}

func (l *Lister) refreshAll(ctx context.Context, names []string) (failure error) {
	for i := 0; i < len(names) && ctx.Err() == nil; i++ {
		if err := l.refresh(names[i]); err != nil && !errors.Is(err, wire.TooLarge) {
			failure = err
		}
	}
	return failure
}

var (
	errTooMany = wire.TooLarge.Errorf("a server lists %d public targets for an account at most", maxPerAccount)
	errCommon  = wire.TooLarge.Errorf("too many of your public targets have a word that begins like one of its own; its other words still find it")
)

// refresh gives the keeper what the store now has under a name.
func (l *Lister) refresh(name string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	now, err := l.read(name)
	was, listed := l.listed[name]
	if err != nil || listed && now == was && !l.partial[name] {
		return err
	}
	var refusal error
	if now.account != was.account && l.counts[now.account] >= maxPerAccount {
		now, refusal = entry{}, errTooMany
	}
	for _, key := range Keys(was.target) {
		l.shares.remove(share{was.account, key}, name, time.Now())
	}
	values, value := map[record.Key][]byte{}, codec.Encode(now.target)
	delete(l.partial, name)
	for _, key := range Keys(now.target) {
		if l.shares.take(share{now.account, key}, name, value) {
			values[key] = value
		} else {
			l.partial[name], refusal = true, errCommon
		}
	}
	if err := l.config.Keeper.Publish(topicPrefix+name, values, lease); err != nil {
		return err
	}
	if listed {
		delete(l.listed, name)
		l.counts[was.account]--
	}
	if now != (entry{}) {
		l.listed[name] = now
		l.counts[now.account]++
	}
	return refusal
}

// read returns the zero entry unless a public target has the name.
func (l *Lister) read(name string) (entry, error) {
	notice, err := public.Notice(l.config.Store, name)
	if err != nil || notice == nil {
		return entry{}, err
	}
	t := wire.PublicTarget{Domain: l.config.Domain, Name: name, Kind: notice.Title.Kind, Topic: notice.Title.Topic}
	// The title has the owner's spelling, but could also have a colleague's name.
	if spelt := notice.Title.Name; strings.EqualFold(spelt, name) && wire.CheckOpenName(spelt) == nil {
		t.Name = spelt
	}
	return entry{notice.Account, t}, nil
}

// Await answers [wire.AwaitListing].
func (l *Lister) Await(ctx context.Context, name string) error {
	if err := wire.CheckOpenName(name); err != nil {
		return err
	}
	refusal := l.refresh(name)
	if refusal != nil && !errors.Is(refusal, wire.TooLarge) {
		return refusal
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return cmp.Or(l.config.Keeper.Await(ctx, topicPrefix+name), refusal)
}

// Own returns the agent's listings.
func (l *Lister) Own() (all []wire.PublicTarget) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.listed {
		all = append(all, e.target)
	}
	return all
}
