// Package services lets the agents of a tree offer a service, and find those that do.
//
// A [Namespace] is a ReDiR tree in the directory, whose entries are records that members
// sign for themselves. [PickMirrors] chooses from the one for mirror space.
package services

import (
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"log/slog"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/directory/keeper"
	"example.org/ums/ta/directory/redir"
	"example.org/ums/ta/directory/voices"
	"example.org/ums/ta/wire/record"
)

const (
	space record.Space = "services"
	lease              = time.Hour
	// rejoinGap is the time between a provider's walks. At the start, and after the members
	// have changed, it begins at minGap and doubles.
	rejoinGap = time.Minute
	minGap    = time.Second
)

// Config is what a namespace needs.
type Config struct {
	// Service names it.
	Service string
	Domain  keys.Domain
	Keeper  *keeper.Keeper
	Roll    voices.Roll
	Log     *slog.Logger
}

// Namespace is one agent's way to the providers of a service. It is safe for concurrent use.
type Namespace struct {
	config Config
	seeker redir.Seeker
}

// New returns a namespace.
func New(config Config) *Namespace { return &Namespace{config: config} }

func (n *Namespace) key(node redir.Node) record.Key {
	return space.Key(fmt.Sprintf("%s/%d/%d", n.config.Service, node.Level, node.Index))
}

func (n *Namespace) provider(domain keys.Domain) redir.Provider {
	hash := keys.Sum("service place", []byte(n.config.Service+"/"+string(domain)))
	return redir.Provider{ID: redir.ID(binary.BigEndian.Uint64(hash[:])), Name: string(domain)}
}

// Get makes the namespace a [redir.Getter]. Those who have left the tree have lapsed.
func (n *Namespace) Get(ctx context.Context, node redir.Node) (all []redir.Provider, _ error) {
	statements, err := voices.Reader{Directory: n.config.Keeper, Roll: n.config.Roll}.Read(ctx, n.key(node))
	for _, s := range statements {
		if string(s.Value) == string(s.By.Domain) {
			all = append(all, n.provider(s.By.Domain))
		}
	}
	return all, err
}

// walk gathers the puts of one join. They are published together, so that the keeper
// renews them, and removes those of an earlier join that are no longer needed.
type walk struct {
	*Namespace
	entries map[record.Key][]byte
}

func (w walk) Put(_ context.Context, node redir.Node, p redir.Provider) error {
	w.entries[w.key(node)] = []byte(p.Name)
	return nil
}

// Run keeps the agent in the namespace until ctx ends or, if it does not provide the
// service, withdraws what an earlier run has left.
func (n *Namespace) Run(ctx context.Context, provides bool) {
	topic := "service/" + n.config.Service
	if !provides {
		if err := n.config.Keeper.Publish(topic, nil, lease); err != nil {
			n.config.Log.Error("cannot withdraw an offer", "service", n.config.Service, "error", err)
		}
		return
	}
	joiner := redir.Joiner{Self: n.provider(n.config.Domain)}
	for gap := minGap; ctx.Err() == nil; gap = min(2*gap, rejoinGap) {
		_, changed := n.config.Roll.Members()
		w := walk{n, map[record.Key][]byte{}}
		err := joiner.Join(ctx, w)
		if err == nil {
			err = n.config.Keeper.Publish(topic, w.entries, lease)
		}
		if err != nil {
			n.config.Log.Debug("an offer is not up to date in the directory", "service", n.config.Service, "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(gap):
		case <-changed:
			// Members come in crowds, when trees join.
			gap = minGap
			select {
			case <-ctx.Done():
			case <-time.After(minGap):
			}
		}
	}
}

// From yields each provider once, in order round the circle from a place. An error is the last.
func (n *Namespace) From(ctx context.Context, place redir.ID) iter.Seq2[keys.Domain, error] {
	return func(yield func(keys.Domain, error) bool) {
		for key, seen := place, map[redir.Provider]bool{}; ; {
			p, found, err := n.seeker.Lookup(ctx, n, key)
			if err != nil {
				yield("", err)
			}
			if !found || seen[p] || !yield(keys.Domain(p.Name), nil) {
				return
			}
			key, seen[p] = p.ID+1, true
		}
	}
}
