package tree

import (
	"context"
	"errors"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// The refusals of a climb. They pass down the tree, so they name nobody.
var (
	errLoop    = wire.Exists.Errorf("it is below this server in the tree, so joining it would close a loop")
	errTooDeep = wire.TooLarge.Errorf("the tree would be more than %d servers deep; name a parent nearer the root", wire.MaxDepth)
	errAdrift  = wire.Unavailable.Errorf("a server above it is out of reach just now")
)

// Climb serves [wire.Climb].
func (t *Tree) Climb(ctx context.Context, from keys.Domain, request wire.ClimbRequest) (int, error) {
	t.mu.Lock()
	var above keys.Domain
	if t.suit != nil && t.suit.pressed {
		above = t.suit.parent
	} else if t.parent.alive() {
		above = t.parent.neighbour
	}
	own := t.suit != nil && t.suit.branch == request.Branch
	t.mu.Unlock()
	switch err := t.consent(from); {
	case own:
		return 0, errLoop
	case err != nil:
		return 0, err
	case request.Steps >= wire.MaxDepth-1:
		return 0, errTooDeep
	}
	if request.Steps == 0 {
		if err := t.vet(ctx, from); err != nil {
			return 0, err
		}
	}
	if above == "" {
		return 1, nil
	}
	request.Steps++
	depth, err := ask(ctx, t.config.Peers, above, wire.Climb, request)
	switch {
	case err == nil:
		return depth + 1, nil
	case errors.Is(err, errLoop.Kind):
		return 0, errLoop
	case errors.Is(err, errTooDeep.Kind):
		return 0, errTooDeep
	}
	return 0, errAdrift
}

// vet refuses a child for which there is no room, or that frames would not reach.
func (t *Tree) vet(ctx context.Context, child keys.Domain) error {
	t.mu.Lock()
	err := t.roomFor(child)
	t.mu.Unlock()
	if err != nil {
		return err
	}
	if _, err := connect(ctx, t.config.Peers, child); err != nil {
		return wire.Unavailable.Errorf("%s must be able to dial its child: %v", t.config.Domain, err)
	}
	return nil
}

// roomFor is called with t.mu held.
func (t *Tree) roomFor(child keys.Domain) error {
	children := len(t.links)
	if t.parent.alive() {
		children--
	}
	if t.links[child] == nil && children >= MaxChildren {
		return wire.Full.Errorf("%s has %d children, which is the most; name one of those as the parent", t.config.Domain, MaxChildren)
	}
	return nil
}

// Graft serves [wire.Graft]. A new branch takes the place of the child's last.
func (t *Tree) Graft(ctx context.Context, from keys.Domain, branch wire.Branch) (int, error) {
	depth, err := t.Climb(ctx, from, wire.ClimbRequest{Branch: branch})
	if err != nil {
		return 0, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if l := t.links[from]; l.alive() && l.branch == branch {
		return depth, nil
	}
	if err = t.roomFor(from); err == nil {
		_, err = t.open(from, branch, towardsChild)
	}
	return depth, err
}
