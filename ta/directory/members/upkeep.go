package members

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"example.org/ums/ta/store"
	"example.org/ums/ta/store/peering"
	"example.org/ums/ta/wire"
)

// renewals is how many cards an agent issues in the time of one lease.
const renewals = 5

// Run keeps the agent's own card fresh and lets lapsed members go, until ctx ends.
// The link is the agent's own, and changes with a cluster's nodes.
func (r *Roll) Run(ctx context.Context, link func() wire.PeerLink) {
	claim := wire.MemberClaim{Started: r.now()}
	ticker := time.NewTicker(min(time.Second, r.config.Lease/(2*renewals)))
	defer ticker.Stop()
	defer r.save()
	for ctx.Err() == nil {
		claim.Link = link()
		claim.Link.Endpoints = claim.Link.Endpoints[:min(len(claim.Link.Endpoints), wire.MaxCardEndpoints)]
		r.update(func() {
			r.issue(claim)
			r.sweep()
		})
		r.save()
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
}

// issue signs a new card if one is due, or if the last bears a date yet to come or other addresses.
func (r *Roll) issue(claim wire.MemberClaim) {
	now := r.now()
	if last := r.own.Card; last == nil || now.Sub(last.Issued).Abs() >= r.config.Lease/renewals ||
		now > last.Issued && !slices.Equal(last.Link.Endpoints, claim.Link.Endpoints) {
		claim.Issued, claim.Expires = now, now.Add(r.config.Lease)
		if !r.isWhole() {
			claim.Awaits = r.config.Parents
		}
		r.own.Card = claim.Sign(r.config.Signer)
		r.touch(&r.own)
	}
}

// sweep settles every seat by the present time. Once the empty ones are many, it
// drops them, and has the neighbours read the roll from the start.
func (r *Roll) sweep() {
	var empty []*seat
	for _, s := range r.seats {
		if r.settle(s); s.Card == nil && len(s.offers) == 0 {
			empty = append(empty, s)
		}
	}
	if len(empty) > MaxMembers {
		for _, s := range empty {
			delete(r.seats, s.domain)
		}
		r.head.Edition = rand.Uint64()
		renew(&r.grown)
	}
}

func (r *Roll) save() {
	r.saving.Lock()
	defer r.saving.Unlock()
	r.mu.Lock()
	changes := r.unsaved
	r.unsaved = peering.SaveMemberships{}
	r.mu.Unlock()
	if len(changes) == 0 {
		return
	}
	if _, err := store.Do(r.config.Store, changes); err != nil {
		r.config.Log.Error("cannot save the roll of members", "error", err)
		r.mu.Lock()
		defer r.mu.Unlock()
		maps.Copy(changes, r.unsaved)
		r.unsaved = changes
	}
}
